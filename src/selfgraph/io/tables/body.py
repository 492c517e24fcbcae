"""The rows of data in a grid: what is left without blank lines, titles, comments and header."""

from pathlib import Path

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.tables.delimited import COMMENT, Grid
from selfgraph.io.tables.headers import TITLE_LINES, HeaderRule, find_header
from selfgraph.wording import counted, listed


def body_of(
    path: Path, grid: Grid, rule: HeaderRule, header: bool | None
) -> tuple[pd.DataFrame, bool, list[str]]:
    """The rows, whether a header has named their columns, and notes."""
    if grid.named:
        return grid.cells, True, []
    blank, columns = np.ones(len(grid.cells), bool), []
    for name, column in grid.cells.items():
        empty = _flags(column == "")
        blank &= empty
        columns += [] if empty.all() else [name]
    cells = _without(grid.cells[columns], blank)
    if cells.empty:
        raise InputError(f"{path} is empty.")
    skipped = _comments(cells)
    line = None
    if header is not False:
        line = find_header(cells.head(TITLE_LINES), _without(cells, skipped), rule, bool(header))
    for misfit, error in grid.misfits.items():
        if line is None or misfit > line:
            raise InputError(error)
    if line is None:
        body = _without(cells, skipped)
        first = listed(body.head(1).to_numpy().ravel(), 3)
        notes = [f"{path}: no header, so its first row ({first}) is data."]
    else:
        words = cells.loc[line]
        skipped[: len(cells.loc[:line])] = True
        # Files that were joined end to end repeat their header.
        repeats = ~skipped
        for name, word in words.items():
            if repeats.any():
                repeats &= _flags(cells[name] == word)
        names = [word or f"Unnamed: {position}" for position, word in words.items()]
        body = _without(cells, skipped | repeats).set_axis(names, axis=1)
        notes = [f"{path}: line {line} is the header."]
    if count := len(cells) - len(body) - (line is not None) + len(grid.misfits):
        notes.append(f"{path}: skipped {counted(count, 'line')} of titles and comments.")
    return body, line is not None, notes


def _comments(cells: pd.DataFrame) -> Array:
    """Lines that start with "# "; and with just "#" at the top, unless hashtags are ids below."""
    first = cells.iloc[:, 0]
    comments, hashes = _flags(first < "&"), np.zeros(len(first), bool)  # As "#" and "%" are.
    if comments.any():
        marked = pd.Series(first.array[comments])
        hashes[comments] = _flags(marked.str.startswith("#"))
        comments[comments] = _flags(marked.str.match(COMMENT))
    if hashes[0] and not hashes.all():
        top = np.arange(len(hashes)) < hashes.argmin()
        tags = (_flags(column.str.startswith("#")) for _, column in cells.iloc[:, :2].items())
        if not any((found & ~top & ~comments).any() for found in tags):
            comments |= top
    return comments


def _flags(found: "pd.Series[bool]") -> Array:
    """Arrow's bits as NumPy's flags. Mostly none is set, and then none need be unpacked."""
    return found.to_numpy(bool, copy=True) if found.any() else np.zeros(len(found), bool)


def _without(cells: pd.DataFrame, gone: Array) -> pd.DataFrame:
    """Usually only rows at the top or the bottom go, and then nothing need be copied."""
    if gone.all():
        return cells.iloc[:0]
    start, stop = int(gone.argmin()), len(gone) - int(gone[::-1].argmin())
    if not gone[start:stop].any():
        return cells.iloc[start:stop]
    kept = ~gone
    return pd.DataFrame(
        {name: column.array[kept] for name, column in cells.items()}, cells.index[kept]
    )
