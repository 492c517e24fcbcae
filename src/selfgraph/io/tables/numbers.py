"""A column's numbers, however they were spelled."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.io.tables import Table
from selfgraph.io.tables.headers import GAPS

Numbers: TypeAlias = "pd.Series[float]"

_TEXT, _FLOAT = pd.ArrowDtype(pa.string()), pd.ArrowDtype(pa.float64())
_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_CODE = re.compile(r"[a-z].*\d.*|\d+(?:[a-z][a-z\d]*|[-/][a-z\d/-]+)")


def read_numbers(table: Table, name: str, *, required: bool) -> "Numbers | None":
    """The column as floats, with NaN for gaps; or None if it is codes or mostly something else.

    A stray word among numbers is an error, as is any word when numbers are `required`.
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
    if not required and 2 * text.str.match(r"[+-]?(?:[.,]?\d|inf)").sum() <= len(text):
        return None
    point, comma = _read_with(text, ".", ","), _read_with(text, ",", ".")
    best = comma if comma.count() > point.count() else point
    if not required and (2 * best.count() <= len(text) or _are_codes(text, best)):
        return None
    remedy = "" if required else ": correct it, or leave the column out with --drop"
    table.refuse(
        best.isna(), lambda row: f"has {column[row]!r} among the numbers of {name!r}{remedy}"
    )
    # Only files from places that write 1,5 give reason to doubt that 1.234 is a fraction.
    if comma.count() == point.count() and (table.separator == ";" or text.str.contains(",").any()):
        table.refuse(
            point != comma,
            lambda row: (
                f"has {column[row]!r} in {name!r}, which may be {point[row]:g} or {comma[row]:g}: "
                "write that column like 1234.5, in a file separated by commas"
            ),
        )
    return best.reindex(column.index)


def _with_points(text: "pd.Series[str]") -> "pd.Series[str] | None":
    """Decimal commas as points, unless a point or a comma may mark thousands."""
    if text.str.contains(".", regex=False).any():
        return None
    if text.head(1000).str.contains(r",(?:\d\d?|\d{4,})$").any():
        return text.str.replace(",", ".")
    return None if text.str.contains(",", regex=False).any() else text


def _are_codes(text: "pd.Series[str]", numbers: Numbers) -> bool:
    """Whether plain digits stand beside the likes of 12A, B7 or 12345-6789."""
    others = text[numbers.isna()].unique()
    return any(map(_CODE.fullmatch, others)) and bool(text[numbers.notna()].str.isdigit().all())


def _read_with(text: "pd.Series[str]", decimal: str, thousands: str) -> Numbers:
    """The cells that are numbers under one convention, and NaN for the others."""
    group = (
        f"[{thousands} '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
    )
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    number = rf"[+-]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?|inf|infinity)"
    cells = text.where(text.str.fullmatch(number)).str.replace(group, "", regex=True)
    return _floats(cells.str.replace(decimal, ".").astype(_FLOAT))


def _floats(column: pd.Series) -> Numbers:
    narrow = getattr(column.dtype, "numpy_dtype", column.dtype) == np.float32
    values = column.to_numpy(np.float32 if narrow else np.float64, na_value=np.nan)
    return pd.Series(values, column.index, copy=False)
