"""Encode dates and times."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from selfgraph.cells.dates import Order, as_days
from selfgraph.cells.text import sample_rows
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Unusable
from selfgraph.features.columns.numbers import apply_curves, fit_curves
from selfgraph.features.state import saved_as
from selfgraph.graph import Array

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
        days, order = as_days(column, None)
        days = days[~np.isnan(days)]
        if not len(days) or not np.ptp(days):
            raise Unusable(CONSTANT)
        sample = days[sample_rows(len(days))]
        # A cycle that the dates do not go round would only repeat how late they are.
        cycles = [cycle for cycle in _CYCLES if np.ptp(days) > cycle and np.ptp(days % cycle) > 0]
        curve, _ = fit_curves((sample if np.ptp(sample) else days)[None])
        return cls({str(column.name): f"date ({order})" if order else "date"}, order, curve, cycles)

    def encode(self, frame: pd.DataFrame) -> Array:
        return self.encode_days(as_days(self.column(frame), self.order)[0][:, None])

    def encode_days(self, days: Array) -> Array:
        if not self.cycles:
            return apply_curves(days, self.curve)
        angles = 2 * np.pi * (days / self.cycles % 1)
        turns = np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)]))
        trend = apply_curves(days, self.curve) * np.sqrt(1 - _CYCLES_SHARE)
        return np.hstack(
            [trend, turns * np.sqrt(_CYCLES_SHARE / len(self.cycles))], dtype=np.float32
        )
