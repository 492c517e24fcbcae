"""A spreadsheet as a grid of strings, so that its titles and header are found as in text."""

import re
import warnings
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import SheetVisibleEnum

from selfgraph.io.limits import check_unpacked
from selfgraph.io.unpacking import open_zip, parsing
from selfgraph.schema.header import Grid
from selfgraph.schema.names import plain
from selfgraph.wording import listed

SHEETS = (".xlsx", ".xlsm")


def read_sheet(path: Path, title: str) -> Grid:
    """The visible sheet named for its role, such as "Edges", or else the first with a table."""
    with parsing(path, "a workbook"), warnings.catch_warnings():
        # It is about how pandas calls calamine, which is no concern of the user's.
        warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
        _check_extent(path)
        with pd.ExcelFile(path, engine="calamine") as book:
            about, words = book.book.sheets_metadata, title.lower().split()
            names = [each.name for each in about if each.visible == SheetVisibleEnum.Visible]
            sheets = {}
            for name in sorted(names, key=lambda name: plain(name).removesuffix("s") not in words):
                sheets[name] = pd.read_excel(book, name, header=None, dtype=str, na_filter=False)
                if sheets[name].shape[1] > 1:  # A single column is most likely a page of notes.
                    break
            else:
                name = max(sheets, key=lambda name: len(sheets[name]))
    cells = {
        str(place): pc.utf8_trim_whitespace(pa.array(column.fillna(""), pa.string()))
        for place, column in sheets[name].items()
    }
    others = [other for other in names if other != name]
    notes = [f"{path}: read the sheet {name!r}, and not {listed(others)}."] if others else []
    return Grid(
        str(path), pa.table(cells), pd.RangeIndex(1, len(sheets[name]) + 1), ",", notes=notes
    )


def _check_extent(path: Path) -> None:
    """One cell in the far corner makes a sheet of billions of empty ones."""
    with open_zip(path) as archive:
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                width = sum((code - 64) * 26**place for place, code in enumerate(corner[1][::-1]))
                check_unpacked(path, 8 * width * int(corner[2]))
