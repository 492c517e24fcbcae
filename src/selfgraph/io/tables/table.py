"""A table from a file or a data frame, with its header found and its rows numbered."""

import re
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from selfgraph.errors import InputError
from selfgraph.io.files import existing_file
from selfgraph.io.limits import check_size
from selfgraph.io.tables.body import body_of
from selfgraph.io.tables.delimited import read_grid
from selfgraph.io.tables.headers import HeaderRule, plain
from selfgraph.io.tables.sheets import SHEETS, read_sheet
from selfgraph.io.tables.typed import (
    PARQUET,
    as_frame,
    is_frame,
    is_parquet_folder,
    read_feather,
    read_json_lines,
    read_json_rows,
    read_parquet,
)
from selfgraph.io.unpacking import format_of, parts_of
from selfgraph.wording import counted, listed

Source: TypeAlias = str | PathLike[str] | pd.DataFrame | Any
"""A path, or a table of pandas, polars or Arrow."""
Column: TypeAlias = str | int

UNNAMED = "Unnamed: 0"
"""A first column without a name, which is how pandas and R write an index."""

_TYPED = {
    **dict.fromkeys(PARQUET, read_parquet),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    ".json": read_json_rows,
    **dict.fromkeys((".feather", ".arrow"), read_feather),
}
_OTHER_FORMATS = {
    *(".adjlist", ".dot", ".gexf", ".gml", ".graphml", ".gv", ".net"),
    *(".h5ad", ".mat", ".mtx", ".npy", ".npz", ".ods", ".pickle", ".pkl", ".pt", ".rds", ".xls"),
}
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of values. The index is each row's line in a text file, or else its number."""

    title: str
    frame: pd.DataFrame
    named: bool = True
    separator: str | None = None
    """None unless the cells are text from a delimited file, whose types are yet to be decided."""
    notes: list[str] = field(default_factory=list)
    n_index: int = 0
    """How many leading columns were a data frame's index, which positions do not count."""

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def get(self, wanted: Column) -> str | None:
        """The column with this name, in any letter case, or at this position, counted from 0."""
        if isinstance(wanted, str):
            if wanted in self.frame.columns:
                return wanted
            same = [name for name in self.names if name.casefold() == wanted.casefold()]
            if len(same) == 1:
                return same[0]
        columns = self.names[self.n_index :]
        if is_position(wanted) and -len(columns) <= int(wanted) < len(columns):
            return columns[int(wanted)]
        return None

    def column(self, wanted: Column) -> str:
        """As `get`, for a column that must be there."""
        if (name := self.get(wanted)) is None:
            others = listed(self.names[self.n_index :], 10)
            only = f", only {others}" if others else ""
            raise InputError(f"{self.title} has no column {wanted!r}{only}.")
        return name

    def only(self, names: list[str]) -> "Table":
        frame = self.frame[names] if names else self.frame.iloc[:, :0]  # The slice is quicker.
        return replace(self, frame=frame, n_index=0)

    def find(self, usual: Collection[str]) -> str | None:
        """The column with the earliest of these usual names, in its plainest spelling."""
        found = {plain(name): name for name in sorted(self.names, key=len)[::-1]}
        return next((found[name] for name in usual if name in found), None)

    def without_total(self, is_data: Callable[[pd.Series], bool]) -> "Table":
        """Less a last row that starts with "Total", as under a sheet, unless it `is_data`."""
        cells = self.frame.iloc[-1:, self.n_index :]
        if len(self.frame) < 2 or cells.empty or not _TOTAL.fullmatch(str(cells.iat[0, 0])):
            return self
        if is_data(self.frame.iloc[-1]):
            return self
        note = f"{self.title}: left out its last row, {cells.iat[0, 0]!r}."
        return replace(self, frame=self.frame.iloc[:-1], notes=[*self.notes, note])

    def refuse(self, bad: "pd.Series[bool]", complaint: Callable[[Any], str]) -> None:
        """Raise for the first row where `bad` holds. `complaint` gets that row's index."""
        if bad.any():
            row = bad.index[int(bad.to_numpy(bool, na_value=False).argmax())]
            unit = "row" if self.separator is None else "line"
            raise InputError(f"{self.title}, {unit} {row}, {complaint(row)}.")


def is_position(column: Column) -> bool:
    return re.fullmatch(r"-?\d+", str(column)) is not None


def read_table(source: Source, title: str, rule: HeaderRule, header: bool | None) -> Table:
    """Read `source`. `title` names a data frame in messages; a file goes by its path."""
    if is_frame(source):
        table = _from_frame(as_frame(source), title)
    elif not isinstance(source, str | PathLike):
        raise InputError(f"{title} must be a path or a data frame, not {type(source).__name__}.")
    elif is_parquet_folder(folder := Path(source).expanduser()):
        table = _from_frame(read_parquet(folder), str(folder))
    elif parts := parts_of(folder):
        kind = ".jsonl" if format_of(parts[0]).startswith(".json") else ".csv"
        table = _from_file(folder, kind, title, rule, header)
        table.notes.insert(0, f"{folder}: read {counted(len(parts), 'part')} as one file.")
    else:
        path = existing_file(source)
        table = _from_file(path, format_of(path), title, rule, header)
    check_size(table.title, rows=len(table.frame), columns=len(table.names))
    if (repeated := table.frame.columns[table.frame.columns.duplicated()]).size:
        raise InputError(f"{table.title} has more than one column named {listed(repeated)}.")
    if not len(table.frame):
        raise InputError(f"{table.title} has no rows of data.")
    return table


def _from_file(path: Path, kind: str, title: str, rule: HeaderRule, header: bool | None) -> Table:
    if kind in _TYPED:
        return _from_frame(_TYPED[kind](path), str(path))
    if kind in _OTHER_FORMATS:
        raise InputError(f"{path} is not read as a table: save it as CSV, Parquet or xlsx.")
    grid, notes = read_sheet(path, title) if kind in SHEETS else (read_grid(path), [])
    frame, named, found = body_of(path, grid, rule, header)
    return Table(str(path), frame, named, grid.separator, notes + found)


def _from_frame(frame: pd.DataFrame, title: str) -> Table:
    """Its index comes first, as a column, for it may hold the ids."""
    named, width = not frame.columns.equals(pd.RangeIndex(frame.shape[1])), frame.shape[1]
    names = [name or UNNAMED for name in frame.index.names]
    if not frame.columns.isin(names).any() and len(set(names)) == len(names):
        # Pandas would have us join columns that were kept apart to spare a copy.
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            frame = frame.rename_axis(names).reset_index()
    frame = frame.rename(columns=str).set_axis(range(1, len(frame) + 1))
    return Table(title, frame, named, n_index=frame.shape[1] - width)
