"""A data frame's columns, each encoded as its kind requires."""

from selfgraph.features.columns.table import Table

__all__ = ["Table"]
