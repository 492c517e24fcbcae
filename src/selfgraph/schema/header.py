"""Which line of a text file or sheet, if any, names its columns, and which lines are data."""

from collections.abc import Callable, Sequence
from itertools import batched

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.numbers import plain_numbers
from selfgraph.cells.spelling import are_values, as_flags, is_number, is_value, is_word
from selfgraph.errors import InputError, NoRowsError, warn
from selfgraph.memory import require
from selfgraph.schema.comments import find_comments, marked_rows
from selfgraph.schema.grid import Grid, top_rows
from selfgraph.schema.table import Table
from selfgraph.wording import counted, listed

_WIDE = 32  # Columns. In a wider table the numbers are parsed at once, into one matrix.
_CELLS_AT_ONCE = 2**16


def with_header(
    grid: Grid,
    header: bool | None,
    are_usual: Callable[[list[str]], bool],
    stands_out: Callable[[list[str], pa.Table], bool],
) -> Table:
    """The grid's rows of data: what is left without blank lines, titles, comments and header.

    If `header` is None, a row is the header if its names `are_usual`, or it has words above
    numbers, or it `stands_out` from the rows below for some other reason.
    """
    cells, lines = _without_blanks(grid)
    marked, skipped = marked_rows(cells), np.zeros(len(cells), bool)
    row = None
    if header is not False:
        row = _find_header(cells, marked, grid.separator, header, are_usual, stands_out)
    for line, error in grid.misfits.items():
        if row is None or line > lines[row]:
            raise InputError(error)
    names = cells.column_names
    if row is not None:
        words = [column[row].as_py() for column in cells.columns]
        skipped[: row + 1] = True
        # Files that were joined repeat their header.
        skipped[row + 1 :] |= _rows_equal_to(cells[row + 1 :], words)
        names = [word or f"Unnamed: {name}" for word, name in zip(words, names, strict=True)]
    doubts: list[str] = []
    if (marked & ~skipped).any():
        comments, doubts = find_comments(grid, cells, lines, marked, skipped)
        skipped |= comments
    body, kept = _without(cells, lines, skipped)
    if not len(body):
        raise NoRowsError(f"{grid.title} has no rows of data.")
    if row is None:
        note = f"no header, so its first row ({listed(top_rows(body[:1])[0], 3)}) is data"
    else:
        note = f"line {lines[row]} is the header"
    notes = [*grid.notes, f"{grid.title}: {note}.", *map(warn, doubts)]
    if count := skipped.sum() - (row is not None) + len(grid.misfits) + grid.n_comments:
        notes.append(f"{grid.title}: skipped {counted(count, 'line')} of titles and comments.")
    frame = _as_frame(body, grid.separator == ";")
    frame.columns, frame.index, grid.schema.header = pd.Index(names), kept, row is not None
    return Table(grid.title, frame, grid.schema, grid.separator, row is not None, notes=notes)


def _rows_equal_to(cells: pa.Table, words: list[str]) -> Array:
    found = np.ones(len(cells), bool)
    for place, word in enumerate(words):
        if not (found := found & as_flags(pc.equal(cells[place], word))).any():
            break
    return found


def _without(cells: pa.Table, lines: pd.Index[int], gone: Array) -> tuple[pa.Table, pd.Index[int]]:
    """Usually only rows at the top or the bottom go, and then nothing need be copied."""
    start, stop = int(gone.argmin()), len(gone) - int(gone[::-1].argmin())
    if not gone[start:stop].any():
        return cells[start:stop], lines[start:stop]
    require(2 * cells.nbytes + 16 * len(cells))
    return cells.filter(~gone), lines[~gone]


def _without_blanks(grid: Grid) -> tuple[pa.Table, pd.Index[int]]:
    filled = [
        place
        for place, column in enumerate(grid.cells.columns)
        if len(column) and (column[-1].as_py() or pc.any(pc.not_equal(column, "")).as_py())
    ]
    if not filled:
        raise InputError(f"{grid.title} is empty.")
    cells = grid.cells.select(filled)
    return _without(cells, grid.lines, _rows_equal_to(cells, [""] * len(filled)))


def _find_header(
    cells: pa.Table,
    comments: Array,
    separator: str,
    header: bool | None,
    are_usual: Callable[[list[str]], bool],
    stands_out: Callable[[list[str], pa.Table], bool],
) -> int | None:
    top = top_rows(cells)
    filled, is_data = top != "", ~comments[: len(top)]
    for row, complete in enumerate((filled.all(axis=1) & is_data).cumsum()):
        if are_usual(list(top[row])):
            return row
        if is_number(top[row, 0]) or complete > 2:  # Titles are a few rows of words.
            break
    # A spreadsheet pads a title with empty cells, but one name may follow an index's blank corner.
    start = int(((filled.sum(axis=1) > 1) | filled[:, -1]).argmax())
    rows = start + np.flatnonzero(is_data[start:])
    if not len(rows):
        return None
    first = int(rows[0])
    if " " in top[first, 0] and _has_words_above_values(top[rows[1:]]):
        return int(rows[1])  # A title with a comma in it can be as wide as the table.
    if _has_words_above_values(top[rows]) or _is_pandas_default(top[rows]):
        return first
    # Commas and spaces are in sentences too, so two such fields prove nothing.
    if first and comments[first - 1] and (separator == "\t" or top.shape[1] > 2):
        names = [name.lstrip("#% ") for name in top[first - 1]]
        has_ids = np.isin(names[:2], top[rows, :2]).any()
        if separator != " " and not has_ids and all(name and not is_value(name) for name in names):
            return first - 1
    return first if header or stands_out(list(top[first]), cells[first + 1 :]) else None


def _has_words_above_values(rows: Array) -> bool:
    """Whether some column is a word in the first row, and numbers or dates below it."""
    return len(rows) > 0 and any(is_word(first) and are_values(rest) for first, *rest in rows.T)


def _is_pandas_default(rows: Array) -> bool:
    """Whether the first row has a blank corner above an index, or is 0, 1, … above words."""
    first, *rest = rows
    if len(first) > 2 and not first[0] and all(first[1:]):
        return all(row[0] for row in rest)
    counting = list(first) == [str(position) for position in range(len(first))]
    return counting and bool(rest) and not any(is_number(row[0]) for row in rest)


def _number_columns(cells: pa.Table, names: Sequence[str], decimal_comma: bool) -> dict[str, Array]:
    """Those of these columns that hold plain numbers. They are tried together, and then singly."""
    chunks = [chunk for name in names for chunk in cells[name].chunks]
    values = plain_numbers(pa.chunked_array(chunks, pa.string()).combine_chunks(), decimal_comma)
    if values is not None and not (abs(values) >= 2**53).any():
        return dict(zip(names, values.reshape(len(names), -1), strict=True))
    numbers: dict[str, Array] = {}
    for name in names if len(names) > 1 else ():
        numbers |= _number_columns(cells, [name], decimal_comma)
    return numbers


def _as_frame(cells: pa.Table, decimal_comma: bool) -> pd.DataFrame:
    """Text, but for the plain numbers of a wide table, on which pandas is slow column by column."""
    # Many short columns at once are far faster. A decimal comma is judged column by column.
    size = 1 if decimal_comma else 1 + _CELLS_AT_ONCE // (1 + len(cells))
    candidates = cells.column_names[1:] if cells.num_columns > _WIDE else []
    require(16 * len(cells) * len(candidates) + cells.nbytes * bool(candidates))
    numbers: dict[str, Array] = {}
    for names in batched(candidates, size, strict=False):
        numbers |= _number_columns(cells, names, decimal_comma)
    text = cells.select(
        [place for place, name in enumerate(cells.column_names) if name not in numbers]
    )
    frame: pd.DataFrame = text.to_pandas(types_mapper=pd.ArrowDtype)
    if not numbers:
        return frame
    matrix = pd.DataFrame(np.array([*numbers.values()]).T, columns=[*numbers], copy=False)
    return pd.concat([frame, matrix], axis=1).reindex(columns=cells.column_names)
