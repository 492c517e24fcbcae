"""A table of the input, with what is known so far of its columns."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from selfgraph.arrays import Array, Matrix
from selfgraph.cells.text import CellError
from selfgraph.errors import InputError, warn
from selfgraph.schema.model import TableSchema
from selfgraph.schema.names import UNNAMED, plain
from selfgraph.spill import by_blocks, is_large
from selfgraph.wording import listed

type Column = str | int
"""A column's name, in any letter case, or its position from 0."""

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(eq=False)
class Table:
    """A reader fills `schema` with what the format states, and inference adds the rest."""

    title: str
    frame: pd.DataFrame
    """Its index is each row's line in a text file, or else its number from 1."""
    schema: TableSchema = field(default_factory=TableSchema)
    separator: str | None = None
    """None unless the cells are the text of a delimited file."""
    named: bool = True
    """Whether the columns have names, rather than only positions."""
    in_database: bool = False
    """If so, words among numbers are codes, such as R for retired, unless they look like slips."""
    n_index: int = 0
    """How many leading columns were a data frame's index, which positions do not count."""
    matrices: dict[str, Matrix] = field(default_factory=dict)
    """Columns that are whole matrices."""
    groups: dict[str, list[str]] = field(default_factory=dict)
    """Names that stand for several columns."""
    nodes: Array | None = None
    """Each row's node number, with shape (n,); or for edges its two ends', with shape (2, n).

    A format that numbers its nodes sets it. Otherwise it is found from the columns of ids.
    """
    locate: Callable[[Any], str] | None = None
    """Where a row is, for messages, if that is not simply a line or row of `title`."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.frame.columns.is_unique:
            repeated = self.frame.columns[self.frame.columns.duplicated()]
            raise InputError(f"{self.title} has more than one column named {listed(repeated)}.")

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame, index: bool = True) -> Self:
        """From a data frame. Its `index` becomes the first column, for it may hold the ids."""
        named, width = not frame.columns.equals(pd.RangeIndex(frame.shape[1])), frame.shape[1]
        names = [name or UNNAMED for name in frame.index.names]
        if index and not frame.columns.isin(names).any() and len(set(names)) == len(names):
            # Pandas would have us join columns that were kept apart to spare a copy.
            with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
                frame = _with_index_as_columns(frame.rename_axis(names))
        frame = frame.copy(deep=False)
        frame.columns, frame.index = frame.columns.map(str), pd.RangeIndex(1, len(frame) + 1)
        return cls(title, frame, named=named, n_index=frame.shape[1] - width)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def names(self) -> list[str]:
        return [*self.frame.columns.tolist(), *self.matrices]

    @property
    def free(self) -> list[str]:
        """The columns that have no role yet."""
        return [name for name in self.names if name not in self.schema.columns]

    @property
    def decimal_comma(self) -> bool:
        """Whether it is from a place that writes 1,5, as semicolons suggest."""
        return self.separator == ";"

    def get(self, wanted: Column) -> str | None:
        """The column with this name or position, if there is one."""
        if isinstance(wanted, str):
            if wanted in self.frame.columns or wanted in self.matrices:
                return wanted
            same = [n for n in self.names if n.lstrip("# ").casefold() == wanted.casefold()]
            if len(same) == 1:
                return same[0]
        columns = self.frame.columns[self.n_index :]
        if is_position(wanted) and -len(columns) <= int(wanted) < len(columns):
            return str(columns[int(wanted)])
        return None

    def column(self, wanted: Column) -> str:
        """As `get`, for a column that must be there."""
        if (name := self.get(wanted)) is None:
            others = listed([*self.groups] or self.names[self.n_index :], 10)
            only = f", only {others}" if others else ""
            raise InputError(f"{self.title} has no column {wanted!r}{only}.")
        return name

    def find(self, usual: Iterable[str]) -> str | None:
        """The free column with the earliest of these usual names, in its plainest spelling."""
        found = {plain(name): name for name in sorted(self.free, key=len, reverse=True)}
        return next((found[name] for name in usual if name in found), None)

    def role(self, role: str) -> pd.Series | None:
        """The cells of the column with this role, if there is one."""
        name = self.schema.column(role)
        return self.frame[name] if name in self.frame.columns else None

    def take(self, rows: Any) -> Self:
        """Some of its rows."""
        nodes = None if self.nodes is None else self.nodes[..., rows]
        matrices = {name: matrix[rows] for name, matrix in self.matrices.items()}
        return replace(self, frame=self.frame.iloc[rows], nodes=nodes, matrices=matrices)

    def drop_total(self, is_data: Callable[[pd.Series], bool]) -> None:
        """Leave out a last row that starts with "Total", as under a sheet, unless it `is_data`."""
        if len(self) < 2 or self.frame.shape[1] == self.n_index or self.nodes is not None:
            return
        word = str(self.frame.iat[-1, self.n_index])
        if _TOTAL.fullmatch(word) and not self.matrices and not is_data(self.frame.iloc[-1]):
            self.frame = self.frame.iloc[:-1]
            self.notes.append(warn(f"{self.title}: left out its last row, {word!r}."))

    def place(self, row: Any) -> str:
        unit = "row" if self.separator is None else "line"
        return self.locate(row) if self.locate else f"{self.title}, {unit} {row}"

    def refuse(self, bad: Any, complaint: str | Callable[[int], str]) -> None:
        """Raise for the first row where `bad` holds. A function is given that row's position."""
        if bad.any():
            first = int(np.asarray(bad, bool).argmax())
            text = complaint if isinstance(complaint, str) else complaint(first)
            raise InputError(f"{self.place(self.frame.index[first])}, {text}.")

    @contextmanager
    def locating_errors(self, name: str) -> Iterator[None]:
        """Add the file and the line to an error about one of this column's cells."""
        try:
            yield
        except CellError as error:
            self.refuse(self.frame[name].astype(str).str.strip() == error.cell, error.complaint)
            raise


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    if not (isinstance(index := frame.index, pd.RangeIndex) and is_large(len(frame))):
        return frame.reset_index()
    numbers = by_blocks(len(index), lambda rows: index[rows].to_numpy())
    return pd.concat([pd.Series(numbers, index, name=index.name, copy=False), frame], axis=1)


def is_position(column: Column) -> bool:
    return re.fullmatch(r"-?\d+", str(column)) is not None
