"""A table from a file or a data frame, with its header found and its rows numbered."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.io.delimited import COMMENT, TITLE_LINES, read_grid
from selfgraph.io.files import existing_file
from selfgraph.wording import counted, listed

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
Column: TypeAlias = str | int

GAPS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\\n"})
"""How a missing number is spelled. An id is never a gap: `NA` is Namibia."""

_NUMBER = re.compile(r"[+-]?\d[\d.,]*(e[+-]?\d+)?|[+-]?\.\d+", re.IGNORECASE)


class HeaderRule(Protocol):
    """What a header looks like in one kind of table."""

    def knows(self, names: list[str]) -> bool:
        """Whether these are the usual names, which mark a header even below a title."""

    def suspects(self, cells: pd.DataFrame) -> bool:
        """Whether the first row stands out from the rest for a reason other than its types."""


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of values. The index is each row's line in a text file, or else its number."""

    title: str
    frame: pd.DataFrame
    named: bool = True
    separator: str | None = None
    """None unless the cells are text from a delimited file, whose types are yet to be decided."""
    notes: list[str] = field(default_factory=list)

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
        if re.fullmatch(r"-?\d+", str(wanted)) and -len(self.names) <= int(wanted) < len(
            self.names
        ):
            return self.names[int(wanted)]
        raise InputError(f"{self.title} has no column {wanted!r}, only {listed(self.names, 10)}.")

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


def plain(name: str) -> str:
    """A column's name without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def read_table(source: Source, title: str, rule: HeaderRule, header: bool | None) -> Table:
    """Read `source`. `title` names a data frame in messages; a file goes by its path."""
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, title)
    else:
        path = existing_file(source)
        if path.suffix.lower() in (".parquet", ".pq", ".parq"):
            table = _from_frame(_read_parquet(path), str(path))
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
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    named = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    return Table(title, frame.rename(columns=str).set_axis(range(1, len(frame) + 1)), named)


def _from_text(path: Path, rule: HeaderRule, header: bool | None) -> Table:
    grid = read_grid(path)
    filled = grid.cells != ""
    cells = grid.cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        raise InputError(f"{path} is empty.")
    comments = cells.iloc[:, 0].str.match(COMMENT).astype(bool)
    line = None if header is False else _header_line(cells, comments, rule, header)
    for misfit, error in grid.misfits.items():
        if line is None or misfit > line:
            raise InputError(error)
    notes = []
    body = cells.loc[~comments & (cells.index > (line or 0))]
    if skipped := len(cells) - len(body) - (line is not None) + len(grid.misfits):
        notes.append(f"{path}: skipped {counted(skipped, 'line')} of titles and comments.")
    if line is None:
        return Table(str(path), body, named=False, separator=grid.separator, notes=notes)
    names = [name or f"Unnamed: {position}" for position, name in cells.loc[line].items()]
    notes.append(f"{path}: line {line} is the header.")
    return Table(str(path), body.set_axis(names, axis=1), separator=grid.separator, notes=notes)


def _header_line(
    cells: pd.DataFrame, comments: "pd.Series[bool]", rule: HeaderRule, forced: bool | None
) -> int | None:
    top = cells.head(TITLE_LINES).to_numpy(object)
    for line, row in zip(cells.index, top, strict=False):
        if rule.knows(list(row)):
            return int(line)
        if is_number(row[0]):  # Titles are words, so the data has begun.
            break
    # A spreadsheet pads a title with empty cells.
    titles = int(((top != "").sum(axis=1) > 1).argmax())
    rows = cells.iloc[titles:].loc[~comments]
    if len(rows) and (forced or _types_differ(rows.head(100)) or rule.suspects(rows)):
        return int(rows.index[0])
    return None


def _types_differ(rows: pd.DataFrame) -> bool:
    """Whether some column is a word in the first row and numbers below it."""
    for first, *rest in rows.to_numpy(object).T:
        values = [cell for cell in rest if cell.casefold() not in GAPS]
        word = not is_number(first) and first.casefold() not in GAPS | {"inf", "-inf"}
        if word and values and all(map(is_number, values)):
            return True
    return False
