"""A table from a file or a data frame, with its header found and its rows numbered."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.io.delimited import COMMENT, read_grid
from selfgraph.io.files import existing_file
from selfgraph.io.headers import HeaderRule, find_header, plain
from selfgraph.wording import counted, listed

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
Column: TypeAlias = str | int

UNNAMED = "Unnamed: 0"
"""A first column without a name, which is how pandas and R write an index."""

_OTHER_FORMATS = {
    ".gexf",
    ".gml",
    ".graphml",
    ".json",
    ".jsonl",
    ".mat",
    ".mtx",
    ".net",
    ".npz",
    ".xlsx",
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

    def column(self, wanted: Column) -> str:
        """The column with this name, in any letter case, or at this position, counted from 0."""
        if isinstance(wanted, str):
            same = [name for name in self.names if name == wanted]
            same = same or [name for name in self.names if name.casefold() == wanted.casefold()]
            if len(same) == 1:
                return same[0]
        columns = self.names[self.n_index :]
        if re.fullmatch(r"-?\d+", str(wanted)) and -len(columns) <= int(wanted) < len(columns):
            return columns[int(wanted)]
        raise InputError(f"{self.title} has no column {wanted!r}, only {listed(columns, 10)}.")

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
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, title)
    else:
        path = existing_file(source)
        if path.suffix.lower() in (".parquet", ".pq", ".parq"):
            table = _from_frame(_read_parquet(path), str(path))
        elif path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"{path} is in a format that is not read: save it as CSV or Parquet.")
        else:
            table = _from_text(path, rule, header)
    if (repeated := table.frame.columns[table.frame.columns.duplicated()]).size:
        raise InputError(f"{table.title} has more than one column named {listed(repeated)}.")
    if not len(table.frame):
        raise InputError(f"{table.title} has no rows of data.")
    return table


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, dtype_backend="pyarrow")
    except (pa.ArrowException, OSError):
        raise InputError(f"{path} is not a Parquet file, or it was cut short.") from None


def _from_frame(frame: pd.DataFrame, title: str) -> Table:
    """Its index comes first, as a column, for it may hold the ids."""
    named, width = not frame.columns.equals(pd.RangeIndex(frame.shape[1])), frame.shape[1]
    names = [name or UNNAMED for name in frame.index.names]
    if not frame.columns.isin(names).any() and len(set(names)) == len(names):
        frame = frame.rename_axis(names).reset_index()
    frame = frame.rename(columns=str).set_axis(range(1, len(frame) + 1))
    return Table(title, frame, named, n_index=frame.shape[1] - width)


def _from_text(path: Path, rule: HeaderRule, header: bool | None) -> Table:
    grid = read_grid(path)
    filled = grid.cells != ""
    cells = grid.cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        raise InputError(f"{path} is empty.")
    skipped = _comments(cells)
    line = None if header is False else find_header(cells, skipped, rule, bool(header))
    for misfit, error in grid.misfits.items():
        if line is None or misfit > line:
            raise InputError(error)
    if line is not None:
        # Files that were joined end to end repeat their header.
        skipped |= (cells.index < line) | (cells == cells.loc[line].to_numpy(object)).all(axis=1)
    body = cells.loc[~skipped]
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


def _comments(cells: pd.DataFrame) -> "pd.Series[bool]":
    """Lines that start with "# "; and with just "#" at the top, unless hashtags are ids below."""
    first = cells.iloc[:, 0]
    comments = first.str.match(COMMENT).astype(bool)
    if first.iloc[0].startswith("#"):
        top = first.str.startswith("#").astype(bool).cummin()
        below = (column[~top & ~comments] for _, column in cells.iloc[:, :2].items())
        if not top.all() and not any(column.str.startswith("#").any() for column in below):
            return comments | top
    return comments
