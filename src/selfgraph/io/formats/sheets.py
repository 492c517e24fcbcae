"""A spreadsheet as a grid of strings, so that its titles and header are found as in text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import SheetVisibleEnum

from selfgraph.io.files import existing_file
from selfgraph.io.limits import check_unpacked
from selfgraph.io.unpacking import open_zip, parsing
from selfgraph.schema.grid import Grid
from selfgraph.schema.names import plain
from selfgraph.wording import listed

SHEETS = (".xlsx", ".xlsm")


def read_sheet(path: Path, title: str) -> Grid:
    """The visible sheet named for its role, such as "Edges", or else the first with a table."""
    with _opened(path) as (book, names):
        words, sheets = title.lower().split(), {}
        for name in sorted(names, key=lambda name: plain(name).removesuffix("s") not in words):
            sheets[name] = _grid(book, name, str(path))
            if (
                sheets[name].cells.num_columns > 1
            ):  # A single column is most likely a page of notes.
                break
        else:
            name = max(sheets, key=lambda name: len(sheets[name].cells))
    if others := [other for other in names if other != name]:
        sheets[name].notes.append(f"{path}: read the sheet {name!r}, and not {listed(others)}.")
    return sheets[name]


def read_sheets(path: Path) -> dict[str, Grid]:
    """Every visible sheet, if there are several."""
    with _opened(path) as (book, names):
        return {name: _grid(book, name, f"{path}, sheet {name!r}") for name in names if names[1:]}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[pd.ExcelFile, list[str]]]:
    """The workbook, and the names of its visible sheets."""
    with parsing(existing_file(path), "a workbook"), warnings.catch_warnings():
        # It is about how pandas calls calamine, which is no concern of the user's.
        warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
        _check_extent(path)
        with pd.ExcelFile(path, engine="calamine") as book:
            about = book.book.sheets_metadata
            yield book, [each.name for each in about if each.visible == SheetVisibleEnum.Visible]


def _grid(book: pd.ExcelFile, name: str, title: str) -> Grid:
    sheet = pd.read_excel(book, name, header=None, dtype=str, na_filter=False)
    cells = {
        str(place): pc.utf8_trim_whitespace(pa.array(column.fillna(""), pa.string()))
        for place, column in sheet.items()
    }
    return Grid(title, pa.table(cells), pd.RangeIndex(1, len(sheet) + 1), ",")


def _check_extent(path: Path) -> None:
    """One cell in the far corner makes a sheet of billions of empty ones."""
    with open_zip(path) as archive:
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                width = sum((code - 64) * 26**place for place, code in enumerate(corner[1][::-1]))
                check_unpacked(path, 8 * width * int(corner[2]))
