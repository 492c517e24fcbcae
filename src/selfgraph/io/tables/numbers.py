"""A column's numbers, however they were spelled."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.io.tables import Table
from selfgraph.io.tables.headers import GAPS
from selfgraph.spelling import UNIT, are_codes, parse_numbers, share

Numbers: TypeAlias = "pd.Series[float]"

_TEXT, _FLOAT = pd.ArrowDtype(pa.string()), pd.ArrowDtype(pa.float64())
_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_START = rf"(?:[\s(+-]|{UNIT})*(?:[.,]?\d|inf)|(?:{UNIT}\s*-|-\s*{UNIT})$"
DROP = ": correct it, or leave the column out with --drop"


def read_numbers(
    table: Table, name: str, *, required: bool, units: bool = True
) -> "Numbers | None":
    """The column as floats, with NaN for gaps; or None if it is codes or mostly something else.

    A stray word among numbers is an error, as is any word when numbers are `required`.
    Without `units`, money and percentages are checked, but give None.
    """
    column = table.frame[name]
    if column.dtype.kind in "biuf":
        return _floats(column)
    if isinstance(column.dtype, pd.StringDtype):
        column = column.astype(pd.ArrowDtype(pa.large_string()))
    elif column.dtype.kind != "U":
        column = column.astype(object).map(str, na_action="ignore").astype(_TEXT)
    # Comparing is cheaper than matching, and ":" follows "9".
    if not required and column[column.between("00", "0:")].str.match(r"0\d+$").any():
        return None  # Leading zeros mark codes, such as postcodes.
    plain = _with_points(column) if table.separator == ";" else column
    if table.separator is not None and plain is not None:
        try:
            plain.head(100).replace("", None).astype(_FLOAT)  # Failing is slow, so try a few.
            return _floats(plain.mask(plain == "").astype(_FLOAT))
        except ValueError:
            pass  # Something other than plain numbers, which takes the slower look below.
    text = column.str.strip().str.lower()
    text = text.str.replace("\N{MINUS SIGN}", "-").mask(text.isin(GAPS)).dropna()
    if text.isin(_FLAGS).all():
        return _floats(text.map(_FLAGS).astype(float).reindex(column.index))
    cells = pa.array(text, pa.large_string())
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if not required and share(cells, f"^(?:{_START})") <= 0.5:
        return None
    reading = parse_numbers(cells, comma_is_usual=table.separator == ";")
    best, with_comma, as_percent = (pd.Series(np.asarray(each), text.index) for each in reading)
    if not required and (2 * best.count() <= len(text) or are_codes(cells, reading.numbers)):
        return None
    remedy = "" if required else DROP
    table.refuse(
        best.isna(), lambda row: f"has {column[row]!r} among the numbers of {name!r}{remedy}"
    )

    def doubt(other: Numbers, remedy: str) -> None:
        table.refuse(
            other.notna(),
            lambda row: (
                f"has {column[row]!r} in {name!r}, which may be {best[row]:g} or {other[row]:g}: "
                f"write that column {remedy}"
            ),
        )

    doubt(with_comma, "like 1234.5, in a file separated by commas")
    if not units and share(cells, UNIT):
        return None
    doubt(as_percent, "with % in every cell, or in none")
    return best.reindex(column.index)


def _with_points(text: "pd.Series[str]") -> "pd.Series[str] | None":
    """Decimal commas as points, unless a point or a comma may mark thousands."""
    if text.str.contains(".", regex=False).any():
        return None
    if text.head(1000).str.contains(r",(?:\d\d?|\d{4,})$").any():
        return text.str.replace(",", ".")
    return None if text.str.contains(",", regex=False).any() else text


def _floats(column: pd.Series) -> Numbers:
    narrow = getattr(column.dtype, "numpy_dtype", column.dtype) == np.float32
    values = column.to_numpy(np.float32 if narrow else np.float64, na_value=np.nan)
    return pd.Series(values, column.index, copy=False)
