"""Dates and times, however they are spelled."""

from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.numbers import as_numbers, is_text
from selfgraph.cells.text import CellError, as_text, fraction_matching, is_nested, without_missing
from selfgraph.memory import require

type Order = Literal["day first", "month first"] | None

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_ZONE = r"\s*(?:z|utc|gmt)?\s*(?:[+-][\d:]+)?"
_TIME = rf"(?:(?:t|,?\s+)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?{_ZONE})?"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:[12]\d)?\d\d"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_SPELLINGS = [
    r"[12]\d{3}[-/.][01]?\d[-/.][0-3]?\d|[12]\d{3}-(?:0\d|1[012])",
    r"[12]\d{3}年\d\d?月\d\d?日",
    rf"[0-3]?\d[-/][0-3]?\d[-/]{_YEAR}|[0-3]?\d\. ?[0-3]?\d\. ?[12]\d{{3}}|[0-3]\d\.[01]\d\.\d\d",
    rf"{_DAY}[-./ ]*(?:{_MONTH})[-.,/ ]*{_YEAR}|(?:{_MONTH})[-./ ]+{_DAY}{_TIME}[-,/ ]+{_YEAR}",
    rf"(?:{_MONTH})[-., ]+[12]\d{{3}}",
]
DATE = rf"(?i)^{_WEEKDAY}(?:{'|'.join(_SPELLINGS)}){_TIME}$"

_MAX_WORDS = 5

UNIX_TIMES = 10**8
"""A time that is a number is in seconds since 1970 from here on, which is 1973."""
_YEAR_LAST = (
    r"^(?:[A-Za-z]+,? )?(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)"
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")
_FORMS = [
    *(day + clock for day in ("%b %d %Y", "%d %b %Y", "%Y %m %d") for clock in _CLOCKS),
    *(f"%b %d %H:%M:%S{zone} %Y" for zone in ("", " %z")),
]


def as_times(column: pd.Series) -> Array:
    """Dates and Unix times as UTC timestamps. Smaller numbers, such as years, stay numbers."""
    require(40 * len(column), ", or leave the times out with `types=`")
    if is_text(column) and column.count():
        column = _iso_timestamps(column)
    try:
        numbers = None if column.dtype.kind == "M" else as_numbers(column)
    except CellError:
        numbers = None
    known = np.empty(0) if numbers is None else numbers[~np.isnan(numbers)]
    if numbers is None or (len(known) and are_compact_dates(known)):
        microseconds = as_days(column)[0] * 86_400e6
    elif len(known) and (middle := np.median(known[:: 1 + len(known) // 1000])) >= UNIX_TIMES:
        # Seconds since 1970 have up to 11 digits; each finer unit adds three.
        microseconds = numbers * 1e6 / 1000 ** (int(np.log10(middle / UNIX_TIMES)) // 3)
    else:
        return numbers
    # Days in a float are exact to well under a millisecond.
    return np.asarray((microseconds / 1000).round().astype("datetime64[ms]"))


def without_words(column: pd.Series) -> pd.Series | None:
    """A column of dates, with blanks for a few words such as "never". None if it is no such."""
    if column.dtype.kind in "biufM" or is_nested(column):
        return None
    cells = as_text(column)
    is_date = np.asarray(pc.match_substring_regex(cells.values, DATE).fill_null(False))
    if not is_date.any() or (~is_date).sum() > _MAX_WORDS:
        return None
    return column.where(cells.per_row(is_date) == 1)


def are_compact_dates(numbers: Array) -> bool:
    """Whether they are dates such as 20240131."""
    if not ((numbers > 1900_00_00) & (numbers < 2100_00_00) & (numbers % 1 == 0)).all():
        return False
    text = pd.unique(numbers).astype(int).astype(str)
    return not pd.to_datetime(text, format="%Y%m%d", errors="coerce").hasnans


def as_days(column: pd.Series, order: Order = None) -> tuple[Array, Order]:
    """Days since 1970 in UTC, and the order of day and month, which is found if it is not given."""
    if column.dtype.kind == "M":
        return _days(pa.array(column, from_pandas=True)), order
    cells = as_text(column)
    text = without_missing(cells.values)
    order = order or _order(column, text)
    iso = _as_iso(text, order)
    days = _parse(iso, "ISO8601")
    if len(rest := np.flatnonzero(np.isnan(days))):
        worded = pc.and_(
            *(pc.match_substring_regex(text.take(rest), p) for p in (DATE, "[A-Za-z]"))
        )
        rest = rest[np.asarray(worded.fill_null(False))]
        days[rest] = _parse_worded(iso.take(rest))
    if len(strays := text.filter(np.isnan(days)).drop_null()):
        which = f", which have the {order}" if order else ""
        raise CellError(strays[0], f"among the dates of {column.name!r}{which}")
    return cells.per_row(days), order


def _iso_timestamps(column: pd.Series) -> pd.Series:
    """The fast path: timestamps if Arrow can cast every cell, and otherwise the text as it is."""
    text = pa.array(column)
    try:
        text[:100].cast(pa.timestamp("us"))  # A cast that fails is slow, so it is tried on a few.
        return pd.Series(np.asarray(text.cast(pa.timestamp("us"))))
    except pa.ArrowInvalid:
        return column


def _order(column: pd.Series, text: pa.Array) -> Order:
    parts = pc.extract_regex(text, _YEAR_LAST).drop_null()
    first, second = (np.asarray(parts.field(name).cast(pa.int8())) for name in "ab")
    if (first == second).all():
        return None
    if (first > 12).any() or (second > 12).any():
        return "day first" if (first > 12).sum() >= (second > 12).sum() else "month first"
    if (
        fraction_matching(parts.field("mark"), r"\.") == 1
    ):  # No country puts the month first with full stops.
        return "day first"
    cell = text.filter(pc.match_substring_regex(text, _YEAR_LAST))[int((first != second).argmax())]
    complaint = f"in {column.name!r}, which may have the day or the month first"
    raise CellError(cell, complaint, "write its dates as 2024-01-31")


def _as_iso(text: pa.Array, order: Order) -> pa.Array:
    """Dates in digits, put in the order year, month, day. Two-digit years run from 1969."""
    if fraction_matching(text, r"^\d{4}-") == 1:
        return text
    rewrites = {
        _YEAR_LAST: r"\4-\1-\3" if order == "month first" else r"\4-\3-\1",
        r"^((?:69|[7-9]\d)-\d)": r"19\1",
        r"^(\d\d-\d)": r"20\1",
        r"^(\d{4})[/.年](\d\d?)[/.月](\d\d?)日?": r"\1-\2-\3",
        r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$": r"\1-\2-\3",
    }
    return _rewritten(text, rewrites)


def _parse_worded(text: pa.Array) -> Array:
    """Month names and twelve-hour clocks. Told no format, pandas is thirty times as slow."""
    rewrites = {
        f"^{_WEEKDAY}| (?:gmt|utc)$": "",
        r"([a-z]{3})[a-z]+": r"\1",
        r"\b(?:[,./ ]+|-)\b": " ",
        r"(\d)(?:st|nd|rd|th)": r"\1",
    }
    tidy, days = _rewritten(pc.utf8_lower(text), rewrites), np.full(len(text), np.nan)
    for form in _FORMS:
        rest = np.flatnonzero(np.isnan(days))
        if np.isfinite(_parse(tidy.take(rest[:20]), form)).any():
            days[rest] = _parse(tidy.take(rest), form)
    rest = np.flatnonzero(np.isnan(days))
    days[rest] = _parse(text.take(rest), "mixed")
    return days


def _rewritten(text: pa.Array, rewrites: dict[str, str]) -> pa.Array:
    for pattern, replacement in rewrites.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _parse(text: pa.Array, form: str) -> Array:
    cells = text.to_numpy(zero_copy_only=False)
    times = pd.to_datetime(cells, format=form, errors="coerce", utc=True, cache=False)
    return _days(pa.array(times))


def _days(times: pa.Array) -> Array:
    microseconds = times.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    days: Array = np.asarray(microseconds.cast(pa.float64(), safe=False)) / 86_400e6
    return days
