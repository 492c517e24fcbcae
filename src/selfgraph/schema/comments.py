"""Which lines that start like a comment, but have as many fields as the table, are comments."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.spelling import are_values, as_flags, is_word
from selfgraph.errors import InputError
from selfgraph.schema.grid import Grid, top_rows
from selfgraph.wording import listed

COMMENT = r"[#%]+(?:\s|$)"
"""How a comment starts. `#python,#java` is an edge between two hashtags."""
_MARKS = "#% "
_COMMENTED_ID = re.compile(r"#+\s+\S+")
_MAX_COLUMNS = 20


def marked_rows(cells: pa.Table) -> Array:
    """Rows that start with "# " or "% "; and with "#" at the top, unless hashtags are ids below."""
    marked = as_flags(pc.less(cells[0], "&"))  # As "#" and "%" are.
    if not marked.any():
        return marked
    hashes = as_flags(pc.starts_with(cells[0], "#"))
    marked[marked] = as_flags(pc.match_substring_regex(cells[0].filter(marked), f"^{COMMENT}"))
    top = np.arange(len(hashes)) < hashes.argmin()
    tags = (as_flags(pc.starts_with(column, "#")) for column in cells.columns[:2])
    return marked if any((found & ~top & ~marked).any() for found in tags) else marked | top


def find_comments(
    grid: Grid, cells: pa.Table, lines: pd.Index[int], marked: Array, header: Array
) -> tuple[Array, list[str]]:
    """A mask of the `marked` rows that are comments, and warnings of those that may be either.

    `header` is a mask of the header's rows and of those above it.
    """
    cells = cells.select(range(min(cells.num_columns, _MAX_COLUMNS)))
    comments, is_plain = marked & ~header, ~marked & ~header
    first_plain = int(is_plain.argmax())
    start = 0 if header.any() else first_plain  # Above the table, comments are the rule.
    sample = top_rows(cells[first_plain:][:1000].filter(is_plain[first_plain:][:1000]))
    numeric = [*map(are_values, sample.T)]
    texts = zip(*(column.filter(comments).to_pylist() for column in cells.columns), strict=True)
    rows = {
        row: text
        for row, text in zip(np.flatnonzero(comments).tolist(), texts, strict=True)
        if _may_be_data(text, numeric)
    }
    words = {word for text in rows.values() for word in (*text, text[0].lstrip(_MARKS))}
    known = _found(words, cells, is_plain)
    prose, doubtful = {*grid.prose}, []
    for row, (first, *rest) in rows.items():
        bare = first.lstrip(_MARKS)
        if first in known:
            comments[row] = False
        elif not bare and grid.separator == " ":  # Any remark of as many words has the fields.
            if row >= start and known & {*rest[:1]}:
                raise InputError(
                    f"{grid.title}, line {lines[row]}, may be a comment or a row of the id "
                    f"{first!r}: delete the line, or rename that id."
                )
        elif known & {*rest} or any(numeric[1:]) or (row >= start and lines[row] not in prose):
            is_commented_out = bare in known or _COMMENTED_ID.fullmatch(first)
            is_remark = not rest or lines[row] in prose or (row < start and not known & {*rest})
            comments[row] = bool(is_commented_out or is_remark)
            doubtful.append(row)
    warnings = []
    for is_comment, outcome in {True: "skipped", False: "read as data"}.items():
        if some := [row for row in doubtful if comments[row] == is_comment]:
            places = listed([f"line {lines[row]}: {rows[row][0]}" for row in some], 3)
            warnings.append(f"{grid.title}: {outcome} what may be a row or a comment ({places}).")
    return comments, warnings


def _may_be_data(row: tuple[str, ...], numeric: list[bool]) -> bool:
    """Whether its cells suit their columns. No id that starts with a mark is among numbers."""
    rest = row[1:]
    if numeric[0]:
        return False
    misfits = (is_word(cell) for cell, wanted in zip(rest, numeric[1:], strict=True) if wanted)
    return (any(rest) or not rest) and not any(misfits)


def _found(words: set[str], cells: pa.Table, rows: Array) -> set[str]:
    """Those of these words that are cells of these rows."""
    wanted = pa.array(words - {""}, pa.string())
    return {
        word
        for column in (cells.columns if words else ())
        for word in column.filter(as_flags(pc.is_in(column, wanted)) & rows).unique().to_pylist()
    }
