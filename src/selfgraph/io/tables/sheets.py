"""A spreadsheet as a grid of strings, so that its titles and header are found as in text."""

import re
import warnings
from pathlib import Path

import pandas as pd
import pyarrow as pa

from selfgraph.io.limits import check_unpacked
from selfgraph.io.tables.delimited import Grid
from selfgraph.io.tables.headers import plain
from selfgraph.io.unpacking import open_zip, parsing
from selfgraph.wording import listed

SHEETS = (".xlsx", ".xlsm")


def read_sheet(path: Path, title: str) -> tuple[Grid, list[str]]:
    """The sheet named for its role, such as "Edges" for the edge table, or else the first table."""
    with parsing(path, "a workbook"), warnings.catch_warnings():
        # It is about how pandas calls calamine, which is no concern of the user's.
        warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
        _check_extent(path)
        with pd.ExcelFile(path, engine="calamine") as book:
            names, words = list(map(str, book.sheet_names)), title.lower().split()
            sheets = {}
            for name in sorted(names, key=lambda name: plain(name).removesuffix("s") not in words):
                sheets[name] = pd.read_excel(book, name, header=None, dtype=str, na_filter=False)
                if sheets[name].shape[1] > 1:  # A single column is most likely a page of notes.
                    break
            else:
                name = max(sheets, key=lambda name: len(sheets[name]))
    cells = sheets[name].astype(pd.ArrowDtype(pa.string())).fillna("").rename(columns=str)
    cells = cells.apply(lambda column: column.str.strip()).set_axis(range(1, len(cells) + 1))
    others = [other for other in names if other != name]
    notes = [f"{path}: read the sheet {name!r}, and not {listed(others)}."] if others else []
    return Grid(cells, ",", {}), notes


def _check_extent(path: Path) -> None:
    """One cell in the far corner makes a sheet of billions of empty ones."""
    with open_zip(path) as archive:
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                width = sum((code - 64) * 26**place for place, code in enumerate(corner[1][::-1]))
                check_unpacked(path, 8 * width * int(corner[2]))
