"""Tables from text, sheets, Parquet, JSON and data frames."""

from selfgraph.io.tables.table import UNNAMED, Column, Source, Table, is_position, read_table

__all__ = ["UNNAMED", "Column", "Source", "Table", "is_position", "read_table"]
