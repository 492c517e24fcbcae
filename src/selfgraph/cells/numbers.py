"""Numbers, money, percentages and flags, however they are spelled."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.text import CellError, as_text, fraction_matching, without_missing
from selfgraph.memory import require
from selfgraph.spill import by_blocks

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
UNIT = r"(?:(?:\b[A-Za-z]{1,2})?\$|[\p{Sc}%])"
"""A sign of money, such as € or US$, or of a percentage."""
_SPACE = r"[\s\p{Zs}]*"
_FLAG = "(?i)^(?:true|false|yes|no|[tfyn])$"


class ParsedNumbers(NamedTuple):
    """For each cell, its number or null; and the other numbers that it may mean."""

    numbers: pa.Array
    with_comma: pa.Array
    """Its number if the column's commas are decimal marks, where that is as likely."""
    as_percent: pa.Array
    """Its number as a percentage, if it is above 1 and lacks the % sign of other cells."""


def as_numbers(column: pd.Series, decimal_comma: bool = False, remedy: str = "correct it") -> Array:
    """Floats, with NaN for a missing value. They may share memory with the column.

    `decimal_comma` says that the file is from a place that writes 1,5.
    """
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype == np.float64:
        return column.to_numpy()
    if column.dtype.kind in "biuf":
        return by_blocks(
            len(column), lambda rows: column.iloc[rows].to_numpy(np.float64, na_value=np.nan)
        )
    require(column.nbytes + 16 * len(column))
    if is_text(column) and (plain := plain_numbers(pa.array(column), decimal_comma)) is not None:
        return plain
    cells = as_text(column)
    text = without_missing(cells.values)
    digits = flags_as_digits(text, initials=fraction_matching(text, _FLAG) > 0.5)
    numbers, with_comma, as_percent = parse_numbers(digits, decimal_comma)
    for stray in text.filter(numbers.is_null()).drop_null()[:1]:
        raise CellError(stray, f"among the numbers of {column.name!r}", remedy)
    for other, form in (
        (with_comma, "like 1234.5, in a file separated by commas"),
        (as_percent, "with % in every cell, or in none"),
    ):
        if (at := pc.index(other.is_valid(), True).as_py()) >= 0:
            doubt = (
                f"in {column.name!r}, which may be {numbers[at].as_py():g} or {other[at].as_py():g}"
            )
            raise CellError(text[at], doubt, f"write that column {form}")
    return cells.per_row(np.asarray(numbers))


def is_text(column: pd.Series) -> bool:
    """Whether its type says that every cell is a string."""
    return column.dtype.kind == "U" or isinstance(column.dtype, pd.StringDtype)


def plain_numbers(text: pa.Array, decimal_comma: bool = False) -> Array | None:
    """The fast path: the numbers if Arrow can cast every cell and none looks like a code."""
    if decimal_comma:
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        if fraction_matching(text[:1000], r",(?:\d\d?|\d{4,})$"):  # So it marks no thousands.
            text = pc.replace_substring(text, ",", ".")
    try:
        _cast(text[:100])  # A cast that fails is slow, so it is tried on a few cells first.
        numbers = _cast(text)
    except pa.ArrowInvalid:
        return None
    return None if has_leading_zeros(text) else np.asarray(numbers)


def has_leading_zeros(text: pa.Array) -> bool:
    """Whether a cell is like the postcode 01067. Comparing is cheaper than matching."""
    suspects = text.filter(pc.and_(pc.greater_equal(text, "00"), pc.less(text, "0:")))
    return len(suspects) > 0 and fraction_matching(suspects, r"^0\d+$") > 0


def parse_numbers(text: pa.Array, decimal_comma: bool = False) -> ParsedNumbers:
    """Trimmed cells such as `1,234.5`, `1.234,5 €`, `($12)` or `12%`, which is 0.12."""
    nothing = pa.nulls(len(text), pa.float64())
    if not decimal_comma and fraction_matching(text, f"^{NUMBER}$") == 1:
        return ParsedNumbers(text.cast(pa.float64()), nothing, nothing)
    bare, percent = _without_units(text), pc.match_substring(text, "%")
    unit = pc.if_else(percent, 100.0, 1.0)
    point = pc.divide(_read_with(bare, ".", ","), unit)
    comma = pc.divide(_read_with(bare, ",", "."), unit)
    # Where these signs come first, a comma before three digits marks thousands.
    comma = pc.if_else(pc.match_substring_regex(text, r"[$£¥₹][\s(-]*\d+,\d{3}\)?$"), None, comma)
    numbers = comma if comma.null_count < point.null_count else point
    # Only files from places that write 1,5 give reason to doubt that 1.234 is a fraction.
    has_commas = decimal_comma or fraction_matching(text, ",")
    ambiguous = has_commas and comma.null_count == point.null_count
    unsigned = pc.and_not(pc.greater(pc.abs(numbers), 1), percent)
    return ParsedNumbers(
        numbers,
        pc.if_else(pc.not_equal(point, comma), comma, None) if ambiguous else nothing,
        pc.if_else(unsigned, pc.divide(numbers, 100), None) if percent.true_count else nothing,
    )


def flags_as_digits(text: pa.Array, initials: bool = False) -> pa.Array:
    """True and yes as 1, false and no as 0; with `initials`, also T, Y, F and N."""
    text = pc.replace_substring_regex(text, f"(?i)^(?:true|yes{'|t|y' * initials})$", "1")
    return pc.replace_substring_regex(text, f"(?i)^(?:false|no{'|f|n' * initials})$", "0")


def _cast(text: pa.Array) -> pa.Array:
    empty = pc.equal(text, "")
    return (pc.if_else(empty, None, text) if pc.any(empty).as_py() else text).cast(pa.float64())


def _without_units(text: pa.Array) -> pa.Array:
    """Accountants' brackets become a minus, and their lone dash a zero."""
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    if fraction_matching(text, UNIT):
        text = pc.replace_substring_regex(text, f"^(?:{UNIT}{_SPACE}-|-{_SPACE}{UNIT})$", "0")
        text = pc.replace_substring_regex(text, f"{_SPACE}{UNIT}{_SPACE}", "")
    elif fraction_matching(text, r"^\(") in (0, 1):  # If every cell has brackets, (1,2) is a pair.
        return text
    return pc.replace_substring_regex(text, r"^\((.+)\)$", r"-\1")


def _read_with(text: pa.Array, decimal: str, thousands: str) -> pa.Array:
    """The cells that are numbers under one convention, and null for the others."""
    group = (
        f"[{thousands} '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
    )
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    number = rf"[+-]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?|inf|infinity)"
    cells = pc.if_else(pc.match_substring_regex(text, f"(?i)^{number}$"), text, None)
    cells = pc.replace_substring_regex(cells, group, "")
    return pc.replace_substring(cells, decimal, ".").cast(pa.float64())
