"""Finding groups among vectors, and saying what sets each one apart."""

from selfgraph.evaluation.groups.clustering import cluster
from selfgraph.evaluation.groups.names import display_names

__all__ = ["cluster", "display_names"]
