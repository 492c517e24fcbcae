"""A text file or a sheet as cells, before its header is known."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.arrays import Array
from selfgraph.schema.model import TableSchema

_TOP_ROWS = 100


@dataclass(eq=False)
class Grid:
    """The trimmed cells of a text file or sheet, before its header is known."""

    title: str
    cells: pa.Table
    """Its columns are named by position."""
    lines: pd.Index[int]
    separator: str
    misfits: dict[int, str] = field(default_factory=dict)
    """For each line with another number of fields than most, the error to raise if it is data."""
    n_comments: int = 0
    """How many comments were skipped for having another number of fields."""
    prose: Sequence[int] = ()
    """The lines like `# one, two`: with a space after a separator, where most rows have none."""
    schema: TableSchema = field(default_factory=TableSchema)
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """What its columns may turn out to be called."""
        return [*self.cells.column_names, *top_rows(self.cells[:10]).ravel()]


def top_rows(cells: pa.Table) -> Array:
    """The first rows as strings. Of a very wide table, only the first and the last columns."""
    width = cells.num_columns
    some = cells.select([*range(min(width, 200)), *range(max(200, width - 50), width)])
    return np.array([column.to_pylist() for column in some[:_TOP_ROWS].columns], object).T
