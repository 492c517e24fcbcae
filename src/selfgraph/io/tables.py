"""A table from a file or a data frame, with its header found and its rows numbered."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.delimited import COMMENT, Grid, read_grid
from selfgraph.io.files import existing_file
from selfgraph.io.headers import HeaderRule, find_header, plain
from selfgraph.io.limits import check_size
from selfgraph.io.sheets import SHEETS, read_sheet
from selfgraph.io.typed import (
    PARQUET,
    as_frame,
    is_frame,
    is_parquet_folder,
    read_json_lines,
    read_json_rows,
    read_parquet,
)
from selfgraph.io.unpacking import format_of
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
}
_OTHER_FORMATS = {
    ".gexf",
    ".gml",
    ".graphml",
    ".mat",
    ".mtx",
    ".net",
    ".npy",
    ".npz",
    ".ods",
    ".xls",
}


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
        if re.fullmatch(r"-?\d+", str(wanted)) and -len(columns) <= int(wanted) < len(columns):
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
        return replace(self, frame=self.frame[names], n_index=0)

    def find(self, usual: Collection[str]) -> str | None:
        """The column with the earliest of these usual names."""
        found = {plain(name): name for name in reversed(self.names)}
        return next((found[name] for name in usual if name in found), None)

    def refuse(self, bad: "pd.Series[bool]", complaint: Callable[[Any], str]) -> None:
        """Raise for the first row where `bad` holds. `complaint` gets that row's index."""
        if bad.any():
            row = bad.index[int(bad.to_numpy(bool, na_value=False).argmax())]
            unit = "row" if self.separator is None else "line"
            raise InputError(f"{self.title}, {unit} {row}, {complaint(row)}.")


def read_table(source: Source, title: str, rule: HeaderRule, header: bool | None) -> Table:
    """Read `source`. `title` names a data frame in messages; a file goes by its path."""
    if is_frame(source):
        table = _from_frame(as_frame(source), title)
    elif not isinstance(source, str | PathLike):
        raise InputError(f"{title} must be a path or a data frame, not {type(source).__name__}.")
    elif is_parquet_folder(folder := Path(source).expanduser()):
        table = _from_frame(read_parquet(folder), str(folder))
    else:
        table = _from_file(existing_file(source), title, rule, header)
    check_size(table.title, rows=len(table.frame), columns=len(table.names))
    if (repeated := table.frame.columns[table.frame.columns.duplicated()]).size:
        raise InputError(f"{table.title} has more than one column named {listed(repeated)}.")
    if not len(table.frame):
        raise InputError(f"{table.title} has no rows of data.")
    return table


def _from_file(path: Path, title: str, rule: HeaderRule, header: bool | None) -> Table:
    kind = format_of(path)
    if kind in _TYPED:
        return _from_frame(_TYPED[kind](path), str(path))
    if kind in _OTHER_FORMATS:
        raise InputError(f"{path} is not read as a table: save it as CSV, Parquet or xlsx.")
    grid, notes = read_sheet(path, title) if kind in SHEETS else (read_grid(path), [])
    table = _from_grid(path, grid, rule, header)
    return replace(table, notes=notes + table.notes)


def _from_frame(frame: pd.DataFrame, title: str) -> Table:
    """Its index comes first, as a column, for it may hold the ids."""
    named, width = not frame.columns.equals(pd.RangeIndex(frame.shape[1])), frame.shape[1]
    names = [name or UNNAMED for name in frame.index.names]
    if not frame.columns.isin(names).any() and len(set(names)) == len(names):
        frame = frame.rename_axis(names).reset_index()
    frame = frame.rename(columns=str).set_axis(range(1, len(frame) + 1))
    return Table(title, frame, named, n_index=frame.shape[1] - width)


def _from_grid(path: Path, grid: Grid, rule: HeaderRule, header: bool | None) -> Table:
    rows, columns = np.zeros(len(grid.cells), bool), []
    for name, column in grid.cells.items():
        filled = (column != "").to_numpy(bool)
        rows |= filled
        columns += [name] if filled.any() else []
    cells = _rows(grid.cells, rows)[columns]
    if cells.empty:
        raise InputError(f"{path} is empty.")
    skipped = _comments(cells)
    line = None if header is False else find_header(cells, skipped, rule, bool(header))
    for misfit, error in grid.misfits.items():
        if line is None or misfit > line:
            raise InputError(error)
    if line is not None:
        skipped.iloc[: cells.index.searchsorted(line)] = True
        # Files that were joined end to end repeat their header.
        words = cells.loc[line].to_numpy(object)
        alike = (cells.iloc[:, 0] == words[0]).to_numpy(bool, copy=True)
        alike[alike] = (cells.loc[alike].to_numpy(object) == words).all(axis=1)
        skipped |= alike
    body = _rows(cells, ~skipped.to_numpy())
    notes = [f"{path}: line {line} is the header."]
    if line is None:
        first = listed(body.head(1).to_numpy().ravel(), 3)
        notes = [f"{path}: no header, so its first row ({first}) is data."]
    else:
        names = [name or f"Unnamed: {position}" for position, name in cells.loc[line].items()]
        body = body.set_axis(names, axis=1)
    if count := len(cells) - len(body) - (line is not None) + len(grid.misfits):
        notes.append(f"{path}: skipped {counted(count, 'line')} of titles and comments.")
    return Table(str(path), body, line is not None, grid.separator, notes)


def _rows(cells: pd.DataFrame, kept: Array) -> pd.DataFrame:
    """Usually only a header is left out, and then nothing need be copied."""
    start = int(kept.argmax()) if kept.any() else len(kept)
    return cells.iloc[start:] if kept[start:].all() else cells.loc[kept]


def _comments(cells: pd.DataFrame) -> "pd.Series[bool]":
    """Lines that start with "# "; and with just "#" at the top, unless hashtags are ids below."""
    first = cells.iloc[:, 0]
    comments = (first.str.startswith("#") | first.str.startswith("%")).astype(bool)
    if comments.any():
        comments[comments] = first[comments].str.match(COMMENT).astype(bool)
    if first.iloc[0].startswith("#"):
        top = first.str.startswith("#").astype(bool).cummin()
        below = (column[~top & ~comments] for _, column in cells.iloc[:, :2].items())
        if not top.all() and not any(column.str.startswith("#").any() for column in below):
            return comments | top
    return comments
