"""How numbers, flags and dates are spelled in text: one rule for features, labels and weights."""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
UNIT = r"(?:(?:\b[A-Za-z]{1,2})?\$|[\p{Sc}%])"
"""A sign of money, such as € or US$, or of a percentage."""

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_ZONE = r"\s*(?:z|utc|gmt)?\s*(?:[+-][\d:]+)?"
_TIME = rf"(?:(?:t|,?\s+)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?{_ZONE})?"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:[12]\d)?\d\d"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_SPELLINGS = [
    r"[12]\d{3}[-/.][01]?\d[-/.][0-3]?\d|[12]\d{3}-(?:0\d|1[012])",
    r"[12]\d{3}年\d\d?月\d\d?日",
    rf"[0-3]?\d[-/][0-3]?\d[-/]{_YEAR}|[0-3]?\d\. ?[0-3]?\d\. ?[12]\d{{3}}|[0-3]\d\.[01]\d\.\d\d",
    rf"{_DAY}[-./ ]*(?:{_MONTH})[-.,/ ]*{_YEAR}|(?:{_MONTH})[-./ ]+{_DAY}{_TIME}[-,/ ]+{_YEAR}",
    rf"(?:{_MONTH})[-., ]+[12]\d{{3}}",
]
DATE = rf"(?i)^{WEEKDAY}(?:{'|'.join(_SPELLINGS)}){_TIME}$"

_SPACE = r"[\s\p{Zs}]*"
_CODE = re.compile(r"[a-z].*\d.*|\d+(?:[a-z][a-z\d]*|[-/][a-z\d/-]+)", re.IGNORECASE)


class Reading(NamedTuple):
    """For each cell of a column, its number, or null."""

    numbers: pa.Array
    with_comma: pa.Array
    """The cell's other number, if the column's commas may as well be decimal marks."""
    as_percent: pa.Array
    """Its other number, if it is above 1 and lacks the % sign of other cells."""


def parse_numbers(text: pa.Array, comma_is_usual: bool = False) -> Reading:
    """Trimmed cells such as `1,234.5`, `1.234,5 €`, `($12)` or `12%`, which is 0.12."""
    nothing = pa.nulls(len(text), pa.float64())
    if not comma_is_usual and share(text, f"^{NUMBER}$") == 1:
        return Reading(text.cast(pa.float64()), nothing, nothing)
    bare, percent = _undressed(text), pc.match_substring(text, "%")
    unit = pc.if_else(percent, 100.0, 1.0)
    point = pc.divide(_read_with(bare, ".", ","), unit)
    comma = pc.divide(_read_with(bare, ",", "."), unit)
    # Where these signs come first, a comma before three digits marks thousands.
    comma = pc.if_else(pc.match_substring_regex(text, r"[$£¥₹][\s(-]*\d+,\d{3}\)?$"), None, comma)
    numbers = comma if comma.null_count < point.null_count else point
    # Only files from places that write 1,5 give reason to doubt that 1.234 is a fraction.
    doubt = comma.null_count == point.null_count and (comma_is_usual or share(text, ","))
    unsigned = pc.and_not(pc.greater(pc.abs(numbers), 1), percent)
    return Reading(
        numbers,
        pc.if_else(pc.not_equal(point, comma), comma, None) if doubt else nothing,
        pc.if_else(unsigned, pc.divide(numbers, 100), None) if percent.true_count else nothing,
    )


def are_codes(text: pa.Array, numbers: pa.Array) -> bool:
    """Whether plain digits stand beside the likes of 12A, B7 or 12345-6789."""
    others = text.filter(numbers.is_null()).drop_null().unique().to_pylist()
    return any(map(_CODE.fullmatch, others)) and share(text.filter(numbers.is_valid()), r"\D") == 0


def flags_as_digits(text: pa.Array, initials: bool = False) -> pa.Array:
    """True and yes as 1, false and no as 0; with `initials`, also T, Y, F and N."""
    text = pc.replace_substring_regex(text, f"(?i)^(?:true|yes{'|t|y' * initials})$", "1")
    return pc.replace_substring_regex(text, f"(?i)^(?:false|no{'|f|n' * initials})$", "0")


def share(text: pa.Array, pattern: str) -> float:
    """The share of these values in which the pattern is found."""
    return float(pc.mean(pc.match_substring_regex(text, pattern)).as_py() or 0)


def _undressed(text: pa.Array) -> pa.Array:
    """Without units, and with accountants' brackets as a minus and their lone dash as zero."""
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    if share(text, UNIT):
        text = pc.replace_substring_regex(text, f"^(?:{UNIT}{_SPACE}-|-{_SPACE}{UNIT})$", "0")
        text = pc.replace_substring_regex(text, f"{_SPACE}{UNIT}{_SPACE}", "")
    elif share(text, r"^\(") in (0, 1):  # If every cell has brackets, (1,2) is a pair.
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
