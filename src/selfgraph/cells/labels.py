"""Labels to score: numbers or classes, however they are spelled."""

import re

import pandas as pd
import pyarrow as pa

from selfgraph.cells.dates import DATE
from selfgraph.cells.numbers import NUMBER, as_numbers, has_leading_zeros
from selfgraph.cells.text import MISSING, CellError, fraction_matching

_MAX_CLASSES = 20
_CODE = re.compile(r"(?i)[a-z].*\d.*|\d[a-z\d/:.-]+")


def as_labels(column: pd.Series, from_text: bool = False, decimal_comma: bool = False) -> pd.Series:
    """Numbers if all are, and otherwise the cells. NaN is a missing label."""
    if column.dtype.kind in "biu" and not column.hasnans:
        return pd.Series(column.to_numpy(), column.index)
    if column.dtype.kind in "biuf":
        return pd.Series(as_numbers(column), column.index)
    if not from_text and pd.api.types.infer_dtype(column) != "string":
        return column.astype(object).where(column.notna())
    text = column.astype("string[pyarrow]").fillna("").str.strip()
    values = pd.Series(text.unique())
    # "None" and "-" may well be classes. Among codes, NA is a place and not R's missing value.
    missing = MISSING - {"none", "-", "nat"}
    if values.str.fullmatch("[A-Z]{0,4}").all():
        missing -= {"na"}
    # Lists of numbers, such as 1,5 beside 2,3,7, must not be taken for decimals.
    are_lists = values.str.contains(r"\d,\d{1,2},\d|\d\s*[|;]\s*\d").any()
    numeric = (
        values.str.match(r"(?i)[^\pL\d]*(?:[A-Z]{0,2}\$)?\d[^\pL]*(?:e[-+]?\d+)?$").mean() > 0.5
    )
    flags = values[~values.str.lower().isin(MISSING)].str.fullmatch("(?i)true|false|yes|no").all()
    if (numeric or flags) and not are_lists and not has_leading_zeros(pa.array(values)):
        try:
            return pd.Series(as_numbers(text, decimal_comma), column.index)
        except CellError as error:  # A word among a few numbers is a class; among many, a slip.
            is_code = _CODE.fullmatch(error.cell) and not re.fullmatch(NUMBER, error.cell)
            are_dates = fraction_matching(pa.array(values), DATE) > 0.5
            if len(values) > min(_MAX_CLASSES, len(text) / 2) and not (is_code or are_dates):
                raise
    return _one_spelling(text).astype(object).mask(text.str.lower().isin(missing))


def _one_spelling(text: pd.Series[str]) -> pd.Series[str]:
    """Words that differ only in letter case are one class, but Co and CO are two."""
    usual: dict[str, str] = {}
    spelling = {
        word: usual.setdefault(word.casefold(), word) if len(word) > 2 else word
        for word in map(str, text.value_counts().index)
    }
    return text.map(spelling)
