"""Delimited text as a grid of strings in which every line is accounted for."""

import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.limits import check_size
from selfgraph.io.tables import dialects
from selfgraph.io.unpacking import Bytes, decoded, format_of, mapped, parsing, read_text
from selfgraph.wording import counted

COMMENT = r"[#%]+(?:\s|$)"
"""How a comment starts. `#python,#java` is an edge between two hashtags."""

SMILES = (".smi", ".smiles")

_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 200


@dataclass(frozen=True, eq=False)
class Grid:
    """The trimmed cells of a file's lines, indexed by line number."""

    cells: pd.DataFrame
    separator: str
    misfits: dict[int, str]
    """For each line with another number of fields than most, the error to raise if it is data."""
    named: bool = False
    """Whether the columns have their names, and every row is data."""


def read_grid(path: Path) -> Grid:
    return parse_grid(path, mapped(path))


def parse_grid(path: Path, data: Bytes) -> Grid:
    # As signed numbers, the bytes beyond ASCII are below zero.
    if np.frombuffer(data, np.int8).min(initial=1) <= 0 and "\0" in decoded(path, data):
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8, or as Parquet.")
    top = data[:_SAMPLE_BYTES].decode("utf-8-sig", "ignore")
    lines = (line.strip(" \n") for line in io.StringIO(top, newline=None))
    rows = (line for line in lines if line.strip() and not re.match(COMMENT, line))
    sample = list(islice(rows, _SAMPLE_LINES))
    if not sample:
        raise InputError(f"{path} is empty.")
    if all(map(dialects.edge_with_dictionary, sample[:3])):
        return Grid(dialects.spread_dictionaries(path, read_text(path)), " ", {}, named=True)
    separator, width = _layout(sample)
    check_size(path, columns=width)
    widths = [_width(line, separator) for line in sample]
    if format_of(path) in SMILES and "\t" not in top and len({*widths}) > 1:
        data, separator, width = dialects.tab_after_smiles(data[:]), "\t", 2
    elif 1 < widths[0] == width - 1 and dialects.has_row_names(sample, separator):
        data = data[:].replace(sample[0].encode(), f'""{separator}{sample[0]}'.encode(), 1)
    if separator == " " and _has_spare_blanks(data):
        # Columns lined up with blanks. What stands in quotes is left as it is.
        text = decoded(path, data)
        text = re.sub(r'("[^"\n]*")|^[ \t]+|[ \t]+(?=[ \t\r\n]|$)', r"\1", text).replace("\t", " ")
        data = text.replace("\n ", "\n").encode()
    return _parse(path, data, separator, width)


def _has_spare_blanks(data: Bytes) -> bool:
    """Whether it has a tab, or a space beside a space or a line's end. Searching is far slower."""
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), _SAMPLE_BYTES):
        some = codes[start : start + _SAMPLE_BYTES + 1]
        if (np.maximum(some[:-1], some[1:]) == ord(" ")).any():
            return True
    return data.find(b"\t") >= 0


def _layout(lines: list[str]) -> tuple[str, int]:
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
    """How many fields it has. The csv module would refuse a line with a long one."""
    if '"' in line:
        line = re.sub(f'(?<![^{separator}]) *"(?:[^"]|"")*+(?:"|$)', "x", line)
    return len(re.split(" +", line)) if separator == " " else line.count(separator) + 1


def _parse(path: Path, data: Bytes, separator: str, width: int) -> Grid:
    skipped: list[int] = []
    misfits: dict[int, int] = {}

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number)
        if row.text.strip(f'{separator} \t"')[:1] not in ("", "#", "%"):
            misfits[row.number] = row.actual_columns
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        table = _split(data, names, separator, None)
    except pa.ArrowInvalid:
        with parsing(path, "a table"):
            table = _split(data, names, separator, on_misfit)
    padded = [cells for cells in table.columns if _may_have_blanks(cells)]
    quoted = bool(padded) and data.find(b'"') >= 0
    breaks = [pc.count_substring(cells, "\n").to_numpy() for cells in padded if quoted]
    kept, lines = _lines(table.num_rows, skipped, breaks)
    if any(count[-1:].any() for count in breaks) and data[:].count(b'"') % 2:
        raise InputError(f"{path}, line {kept[-1]}, opens a quote that is never closed.")
    if padded:
        table = pa.table([pc.utf8_trim_whitespace(cells) for cells in table.columns], names)
    errors = {
        int(lines[row - 1]): f"{path}, line {lines[row - 1]}, has {counted(fields, 'field')} "
        f"where the other lines have {width}."
        for row, fields in misfits.items()
    }
    return Grid(table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(kept), separator, errors)


def _split(
    data: Bytes, names: list[str], separator: str, on_misfit: Callable[[Any], str] | None
) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)),
        # Only a single thread numbers its rows.
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=not on_misfit, block_size=2**24 if on_misfit else 2**22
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


def _may_have_blanks(cells: pa.ChunkedArray) -> bool:
    """A glance at its bytes, in which blanks, line breaks and all beyond ASCII are 32 or less."""
    texts = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in cells.chunks)
    return any(text.min(initial=127) <= 32 for text in texts)


def _lines(n_rows: int, skipped: list[int], breaks: list[Array]) -> "tuple[pd.Index[int], ...]":
    """The line on which each row starts: of the parsed rows, and with the skipped ones too."""
    lines: pd.Index[int] = pd.RangeIndex(1, n_rows + len(skipped) + 1)
    gone = np.array(skipped, np.int64) - 1
    if any(count.any() for count in breaks):
        extra = np.insert(np.sum(breaks, axis=0), gone - np.arange(len(gone)), 0)
        lines = lines + (extra.cumsum() - extra)
    # Comments at the top are usual, and leave the lines a range that takes no memory.
    on_top = np.array_equal(gone, np.arange(len(gone)))
    return lines[len(gone) :] if on_top else lines.delete(gone), lines
