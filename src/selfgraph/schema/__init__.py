"""What each column of the input means. This is the only package that guesses.

`model` is the schema as plain data. `edges`, `nodes` and `column_types` infer what neither the
format, nor a saved schema, nor the user has said; where two readings are possible they raise an
error that names both. `values` then parses the columns as the schema says.
"""

from selfgraph.schema.model import Schema, TableSchema
from selfgraph.schema.options import Options
from selfgraph.schema.table import Column, Table

__all__ = ["Column", "Options", "Schema", "Table", "TableSchema"]
