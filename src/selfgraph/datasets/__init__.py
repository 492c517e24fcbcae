"""Loaders for the public data sets that the papers report results on."""

from selfgraph.datasets.catalog import NAMES, canonical_name, load
from selfgraph.datasets.dataset import Dataset

__all__ = ["NAMES", "Dataset", "canonical_name", "load"]
