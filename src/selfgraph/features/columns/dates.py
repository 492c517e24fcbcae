"""Dates and times, however they are spelled."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.errors import InputError
from selfgraph.features.columns.cells import as_text, refuse, sample_rows, without_gaps
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Unusable
from selfgraph.features.columns.numbers import apply_curves, fit_curves
from selfgraph.features.state import saved_as
from selfgraph.graph import Array
from selfgraph.spelling import DATE, WEEKDAY, share

Order: TypeAlias = Literal["day first", "month first"] | None

_YEAR_LAST = (
    r"^(?:[A-Za-z]+,? )?(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)"
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")
_FORMS = [
    *(day + clock for day in ("%b %d %Y", "%d %b %Y", "%Y %m %d") for clock in _CLOCKS),
    *(f"%b %d %H:%M:%S{zone} %Y" for zone in ("", " %z")),
]
_CYCLES = (365.2425, 7.0, 1.0)  # In days.
_CYCLES_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class Dates(Encoding, kind="dates"):
    """How early or late a date is, and where it falls in the year, the week and the day."""

    order: Order = saved_as("order")
    curve: Array = saved_as("curve")
    cycles: list[float] = saved_as("cycles")

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        days, order = _as_days(column, None)
        days = days[~np.isnan(days)]
        if not np.ptp(days):
            raise Unusable(CONSTANT)
        sample = days[sample_rows(len(days))]
        # A cycle that the dates do not go round would only repeat how late they are.
        cycles = [cycle for cycle in _CYCLES if np.ptp(days) > cycle and np.ptp(days % cycle) > 0]
        curve, _ = fit_curves((sample if np.ptp(sample) else days)[None])
        return cls({str(column.name): f"date ({order})" if order else "date"}, order, curve, cycles)

    def encode(self, frame: pd.DataFrame) -> Array:
        days = _as_days(self.column(frame), self.order)[0][:, None]
        if not self.cycles:
            return apply_curves(days, self.curve)
        angles = 2 * np.pi * (days / self.cycles % 1)
        turns = np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)]))
        trend = apply_curves(days, self.curve) * np.sqrt(1 - _CYCLES_SHARE)
        return np.hstack(
            [trend, turns * np.sqrt(_CYCLES_SHARE / len(self.cycles))], dtype=np.float32
        )


def are_compact_dates(numbers: Array) -> bool:
    """Whether they are dates such as 20240131."""
    if not ((numbers > 1900_00_00) & (numbers < 2100_00_00) & (numbers % 1 == 0)).all():
        return False
    text = pd.unique(numbers).astype(int).astype(str)
    return not pd.to_datetime(text, format="%Y%m%d", errors="coerce").hasnans


def _as_days(column: pd.Series, order: Order) -> tuple[Array, Order]:
    """Days since 1970 in UTC, and the order of day and month, which is found if it is not given."""
    if column.dtype.kind == "M":
        return _days(pa.array(column, from_pandas=True)), order
    cells = as_text(column)
    text = without_gaps(cells.values)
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
        refuse(column, strays[0], f"among its dates{f', which have the {order}' if order else ''}")
    return cells.spread(days), order


def _order(column: pd.Series, text: pa.Array) -> Order:
    parts = pc.extract_regex(text, _YEAR_LAST).drop_null()
    first, second = (np.asarray(parts.field(name).cast(pa.int8())) for name in "ab")
    if (first == second).all():
        return None
    if (first > 12).any() or (second > 12).any():
        return "day first" if (first > 12).sum() >= (second > 12).sum() else "month first"
    if share(parts.field("mark"), r"\.") == 1:  # No country puts the month first with full stops.
        return "day first"
    cell = text.filter(pc.match_substring_regex(text, _YEAR_LAST))[int((first != second).argmax())]
    raise InputError(
        f"The column {column.name!r} has dates such as {str(cell)!r}, which may have the day or "
        "the month first: write them as 2024-01-31, or leave the column out."
    )


def _as_iso(text: pa.Array, order: Order) -> pa.Array:
    """Dates in digits, put in the order year, month, day. Two-digit years run from 1969."""
    if share(text, r"^\d{4}-") == 1:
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
        f"^{WEEKDAY}| (?:gmt|utc)$": "",
        r"([a-z]{3})[a-z]+": r"\1",
        r"\b(?:[,./ ]+|-)\b": " ",
        r"(\d)(?:st|nd|rd|th)": r"\1",
    }
    tidy, days = _rewritten(pc.ascii_lower(text), rewrites), np.full(len(text), np.nan)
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
