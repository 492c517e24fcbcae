"""Quick tests of what cells look like, for use before their columns are known."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.text import MISSING

_NUMBER = re.compile(r"[+-]?\d[\d.,]*(e[+-]?\d+)?|[+-]?\.\d+", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/]\d{1,2}[-/]\d{1,4}([ T][\d:.+Z-]+)?")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def are_values(cells: Iterable[str]) -> bool:
    """Whether some are not missing, and all of those are numbers or dates."""
    filled = [cell for cell in cells if cell.casefold() not in MISSING]
    return bool(filled) and all(map(is_value, filled))


def is_word(cell: str) -> bool:
    """Whether it could not stand among numbers or dates."""
    return not is_value(cell) and cell.casefold() not in MISSING | {"inf", "-inf"}


def recurs(words: list[str], below: pa.Table) -> bool:
    """Whether any of these words is a cell of these columns."""
    wanted = pa.array(words, pa.string())
    return any(
        pc.any(pc.is_in(column, wanted)).as_py()
        for rows in (below[:1000], below[1000:])
        for column in rows.columns
    )


def as_flags(found: pa.ChunkedArray) -> Array:
    """Arrow's bits as NumPy's flags. Mostly none is set, and then none need be unpacked."""
    return np.array(found) if pc.any(found).as_py() else np.zeros(len(found), bool)
