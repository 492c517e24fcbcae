"""Encode a data frame's columns, each according to its type."""

from selfgraph.features.columns.table import TableEncoder

__all__ = ["TableEncoder"]
