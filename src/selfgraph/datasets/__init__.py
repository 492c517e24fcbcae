"""The published sets that the papers are measured on."""

from selfgraph.datasets.catalog import NAMES, WHOLE_GRAPHS, canonical_name, load
from selfgraph.datasets.dataset import Dataset

__all__ = ["NAMES", "WHOLE_GRAPHS", "Dataset", "canonical_name", "load"]
