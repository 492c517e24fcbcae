"""Delimited text as a grid of strings in which every line is accounted for."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from selfgraph.errors import InputError
from selfgraph.wording import counted

COMMENT = r"[#%]+(?:\s|$)"
"""How a comment starts. `#python,#java` is an edge between two hashtags."""

_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 200


@dataclass(frozen=True, eq=False)
class Grid:
    """The trimmed cells of a file's lines, indexed by line number."""

    cells: pd.DataFrame
    separator: str
    misfits: dict[int, str]
    """For each line with another number of fields than most, the error to raise if it is data."""


def read_grid(path: Path) -> Grid:
    try:
        with pa.input_stream(path) as stream:
            data = stream.read()
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}, is not UTF-8 text: save the file as UTF-8."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8, or as Parquet.")
    lines = (line.strip(" ") for line in re.split("\r\n?|\n", text[:_SAMPLE_BYTES]))
    sample = [line for line in lines if line.strip() and not re.match(COMMENT, line)]
    if not sample:
        raise InputError(f"{path} is empty.")
    separator, width = _layout(sample[:_SAMPLE_LINES])
    if separator == " " and any(gap in text for gap in ("  ", "\t", " \n", " \r", "\n ")):
        # Columns lined up with blanks. What stands in quotes is left as it is.
        text = re.sub(r'("[^"\n]*")|^[ \t]+|[ \t]+(?=[ \t\r\n]|$)', r"\1", text).replace("\t", " ")
        data = text.replace("\n ", "\n").encode()
    del text
    return _parse(path, data, separator, width)


def _layout(lines: list[str]) -> tuple[str, int]:
    """The separator under which most lines agree on a number of fields, and that number.

    Sniffers will not do: given one ragged line, they skip those above it or settle for one column.
    """
    options: list[tuple[int, str, int]] = []
    for separator in "\t;,| ":
        rows = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
        )
        widths = Counter(len(row) for row in rows)
        splits = len(lines) - widths.pop(1, 0)
        # Names hold spaces, so a space separates only when nothing else does.
        if 2 * splits >= len(lines) and not (separator == " " and options):
            width, agreeing = widths.most_common(1)[0]
            options.append((agreeing, separator, width))
    _, separator, width = max(options, key=lambda option: option[0], default=(0, ",", 1))
    return separator, width


def _parse(path: Path, data: bytes, separator: str, width: int) -> Grid:
    skipped: list[int] = []
    misfits: dict[int, int] = {}

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number)
        if row.text.strip(f'{separator} \t"')[:1] not in ("", "#", "%"):
            misfits[row.number] = row.actual_columns
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # Only a single thread numbers its rows.
        read_options=pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=2**24
        ),
        parse_options=pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_misfit,
        ),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    heights = np.ones(table.num_rows + len(skipped), np.int64)
    kept = np.delete(np.arange(len(heights)), np.array(skipped, np.int64) - 1)
    if b'"' in data:
        heights[kept] += sum(pc.count_substring(cells, "\n").to_numpy() for cells in table.columns)
    lines = heights.cumsum() - heights + 1
    if heights[-1] > 1 and data.count(b'"') % 2:
        raise InputError(f"{path}, line {lines[-1]}, opens a quote that is never closed.")
    trimmed = pa.table([pc.utf8_trim_whitespace(cells) for cells in table.columns], names)
    errors = {
        int(lines[row - 1]): f"{path}, line {lines[row - 1]}, has {counted(fields, 'field')} "
        f"where the other lines have {width}."
        for row, fields in misfits.items()
    }
    return Grid(
        trimmed.to_pandas(types_mapper=pd.ArrowDtype).set_axis(lines[kept]), separator, errors
    )
