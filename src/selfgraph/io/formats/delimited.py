"""Delimited text as a grid of strings in which every line is accounted for."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from selfgraph.cells.spelling import as_flags
from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.limits import check_size
from selfgraph.io.unpacking import Bytes, decoded, parsing
from selfgraph.memory import release, require
from selfgraph.schema.comments import COMMENT, marked_rows
from selfgraph.schema.grid import Grid
from selfgraph.spill import is_large, spooled_table
from selfgraph.wording import counted

_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 200
_CELL_BYTES_PER_BYTE = 1.7  # Finding the header takes passes over all cells, even if in a file.
_QUOTED = re.compile(r'(?<![^,;|\s])"((?:[^"]|"")*+)"(?![^,;|\s])')


def parse_grid(path: Path, data: Bytes) -> Grid:
    """`data` is the file's text in UTF-8."""
    require(_CELL_BYTES_PER_BYTE * len(data), ", or save the table as Parquet")
    if np.frombuffer(data, np.int8).min(initial=1) <= 0:  # As are the bytes beyond ASCII.
        decoded(path, data)
    sample = first_lines(data)
    if not sample:
        raise InputError(f"{path} is empty.")
    separator, width = find_separator(sample)
    check_size(path, columns=width)
    if 1 < _width(sample[0], separator) == width - 1 and _has_row_names(sample, separator):
        require(3 * len(data))
        blank = f'""{separator}'.encode()
        data = re.sub(rb"(?m)^(?:\xef\xbb\xbf)?+(?=[^\s#%])", blank, data[:], count=1)
    if separator == " " and _has_spare_blanks(data):
        # Columns lined up with blanks. What stands in quotes is left as it is.
        require(10 * len(data))
        text = decoded(path, data)
        text = re.sub(r'("[^"\n]*")|^[ \t]+|[ \t]+(?=[ \t\r\n]|$)', r"\1", text).replace("\t", " ")
        data = text.replace("\n ", "\n").encode()
    return _parse(path, data, separator, width)


def first_lines(data: Bytes, quotes: bool = True) -> list[str]:
    """The first that are neither blank nor comments. What stands in `quotes` becomes one word."""
    short = data[: 2**15].count(b"\n") > _SAMPLE_LINES
    top = data[: 2**15 if short else _SAMPLE_BYTES].decode("utf-8-sig", "ignore")
    if quotes and '"' in top:
        top = _QUOTED.sub(lambda cell: f'"{cell[1].encode().hex()}"', top)
    lines = (line.strip(" ") for line in re.split(r"\r\n?|\n", top))
    return [*islice((s for s in lines if s.strip() and not re.match(COMMENT, s)), _SAMPLE_LINES)]


def find_separator(lines: list[str]) -> tuple[str, int]:
    """The separator under which most lines agree on a number of fields, and that number.

    Sniffers will not do: given one ragged line, they skip those above it or settle for one column.
    """
    options: list[tuple[int, str, int]] = []
    for separator in "\t;,| ":
        widths = Counter(_width(line, separator) for line in lines)
        splits = len(lines) - widths.pop(1, 0)
        # Names hold spaces, so a space separates only when nothing else does.
        if 2 * splits >= len(lines) and not (separator == " " and options):
            width, agreeing = widths.most_common(1)[0]
            options.append((agreeing, separator, width))
    _, separator, width = max(options, key=lambda option: option[0], default=(0, ",", 1))
    return separator, width


def _width(line: str, separator: str) -> int:
    return len(line.split()) if separator == " " else line.count(separator) + 1


def _has_row_names(lines: list[str], separator: str) -> bool:
    """Whether the lines below the first start as R's `write.table` has them start."""
    names = [line.partition(separator)[0] for line in lines[1:]]
    quoted = all(line.startswith('"') for line in lines) and len({*names}) == len(names)
    counting = names == [str(row) for row in range(1, len(lines))]
    return quoted or (counting and not re.match(r"\d", lines[0]))


def _has_spare_blanks(data: Bytes) -> bool:
    """Whether it has a tab, or a space beside a space or a line's end. Searching is far slower."""
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), _SAMPLE_BYTES):
        some = codes[start : start + _SAMPLE_BYTES + 1]
        if (np.maximum(some[:-1], some[1:]) == ord(" ")).any():
            return True
    return data.find(b"\t") >= 0


def _parse(path: Path, data: Bytes, separator: str, width: int) -> Grid:
    skipped: list[int] = []
    comments: list[int] = []
    misfits: dict[int, int] = {}

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number)
        if (start := row.text.strip(f'{separator} \t"')[:1]) in ("#", "%"):
            comments.append(row.number)
        elif start:
            misfits[row.number] = row.actual_columns
        return "skip"

    names = [str(position) for position in range(width)]
    release()
    try:
        table = _split(data, names, separator, None)
    except pa.ArrowInvalid:
        with parsing(path, "a table"):
            table = _split(data, names, separator, on_misfit)
    padded = [cells for cells in table.columns if _may_have_blanks(cells)]
    require(2 * table.nbytes * bool(padded))
    quoted = bool(padded) and data.find(b'"') >= 0
    breaks = [pc.count_substring(cells, "\n").to_numpy() for cells in padded if quoted]
    kept, lines = _lines(table.num_rows, skipped, breaks)
    if any(count[-1:].any() for count in breaks) and data[:].count(b'"') % 2:
        raise InputError(f"{path}, line {kept[-1]}, opens a quote that is never closed.")
    prose = _prose(table, kept) if padded else []
    if padded:
        table = pa.table([pc.utf8_trim_whitespace(cells) for cells in table.columns], names)
    errors = {
        int(lines[row - 1]): f"{path}, line {lines[row - 1]}, has {counted(fields, 'field')} "
        f"where the other lines have {width}."
        for row, fields in misfits.items()
    }
    return Grid(str(path), table, kept, separator, errors, len(comments), prose)


def _split(
    data: Bytes, names: list[str], separator: str, on_misfit: Callable[[Any], str] | None
) -> pa.Table:
    # Each block gives a chunk of every column, so a wide table needs large blocks.
    block_size = max(2**24 if on_misfit else 2**22, min(2**12 * len(names), 2**30))
    arguments = (
        pa.BufferReader(pa.py_buffer(data)),
        # Only a single thread numbers its rows.
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=not on_misfit, block_size=block_size
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_misfit,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    if not is_large(len(data), 4):
        return pyarrow.csv.read_csv(*arguments)
    with pyarrow.csv.open_csv(*arguments) as batches:
        return spooled_table(batches, batches.schema)


def _may_have_blanks(cells: pa.ChunkedArray) -> bool:
    """A glance at its bytes, in which blanks, line breaks and all beyond ASCII are 32 or less."""
    texts = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in cells.chunks)
    return any(text.min(initial=127) <= 32 for text in texts)


def _prose(table: pa.Table, lines: pd.Index[int]) -> list[int]:
    """The lines that start like a comment, and have a space after their first separator."""
    if table.num_columns < 2:
        return []
    spaced = as_flags(pc.starts_with(table[1], " "))
    return [*lines[spaced & marked_rows(table)]] if spaced.any() else []


def _lines(n_rows: int, skipped: list[int], breaks: list[Array]) -> tuple[pd.Index[int], ...]:
    """The line on which each row starts: of the parsed rows, and with the skipped ones too."""
    lines: pd.Index[int] = pd.RangeIndex(1, n_rows + len(skipped) + 1)
    gone = np.array(skipped, np.int64) - 1
    if any(count.any() for count in breaks):
        extra = np.insert(np.sum(breaks, axis=0), gone - np.arange(len(gone)), 0)
        lines = lines + (extra.cumsum() - extra)
    # Comments at the top are usual, and leave the lines a range that takes no memory.
    on_top = np.array_equal(gone, np.arange(len(gone)))
    return lines[len(gone) :] if on_top else lines.delete(gone), lines
