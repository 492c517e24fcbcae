"""Columns of numbers, and flags."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from selfgraph.features.columns.cells import as_numbers
from selfgraph.features.columns.encoding import FEW_ROWS, Encoding
from selfgraph.features.matrices import by_blocks, frame_matrix, refuse_infinities
from selfgraph.graph import Array

_FURTHEST = 5  # Standard deviations.
_BUNCHED = 0.05  # Likewise.
_SKEWED = np.e  # How much longer the upper tail is than the lower. No ratio of counts ties with it.
_UNLIKELY = 8  # Values that do not repeat, where chance would give this many pairs, were assigned.
_SERIAL_NAME = re.compile(r"(?i:(.*[_ ])?(id|key|index|serial([_ ]?(no|number))?))|.*[a-z]I[dD]")


class Curve(NamedTuple):
    """(asinh((x − pivot) / unit) − mean) / spread: linear near the pivot, and logarithmic beyond.

    All four come from quantiles, so neither the column's unit nor an outlier matters.
    """

    pivot: float
    unit: float
    mean: float
    spread: float

    @classmethod
    def fit(cls, sample: Array) -> tuple[Self, str]:
        """The curve for some finite numbers, which must vary, and what to call them."""
        sample = np.sort(sample)
        floor, low = np.quantile(sample, [0.01, 0.1], method="higher")
        median, high = np.quantile(sample, [0.5, 0.9])
        flag = bool(np.isin(sample, sample[[0, -1]]).all())
        skewed = not flag and len(sample) >= FEW_ROWS and high - median > _SKEWED * (median - low)
        pivot = floor if skewed else median
        distances = abs(sample[sample != pivot] - pivot)
        unit = np.quantile(distances, 0.1) if skewed else 4 * np.quantile(distances, 0.5)
        bent = np.arcsinh((sample - pivot) / unit)
        tail = -(-len(bent) // 100) * (len(bent) >= FEW_ROWS)
        if bent[tail] < bent[-1 - tail]:
            bent = bent.clip(bent[tail], bent[-1 - tail])
        kind = "flag" if flag and sample[0] == 0 else "skewed number" if skewed else "number"
        return cls(*map(float, (pivot, unit, bent.mean(), bent.std()))), kind


def bend(matrix: Array, curves: list[Curve]) -> Array:
    """Each column through its curve. A gap takes the mean."""
    pivot, unit, mean, spread = np.array(curves, matrix.dtype).T

    def scaled(rows: Array) -> Array:
        with np.errstate(over="ignore"):
            bent: Array = (np.arcsinh((rows - pivot) / unit) - mean) / spread
        bent[np.isnan(bent)] = 0
        return bent.clip(-_FURTHEST, _FURTHEST, out=bent)

    return by_blocks(matrix, scaled)


@dataclass(frozen=True)
class Numbers(Encoding):
    curves: list[Curve]

    @classmethod
    def fit(cls, samples: dict[str, Array]) -> Self:
        fitted = {name: Curve.fit(sample) for name, sample in samples.items()}
        kinds = {name: kind for name, (_, kind) in fitted.items()}
        return cls(kinds, [curve for curve, _ in fitted.values()])

    @property
    def shares(self) -> int:
        return len(self.curves)

    def encode(self, frame: pd.DataFrame) -> Array:
        matrix = frame_matrix(numeric(frame[list(self.kinds)]))
        refuse_infinities(matrix, list(self.kinds))
        return bend(matrix, self.curves)

    def moved(self, frame: pd.DataFrame) -> list[str]:
        """The columns whose rows lie far out or bunch together, as after a change of unit."""
        if len(frame) < FEW_ROWS:
            return []
        numbers = numeric(frame[list(self.kinds)]).iloc[:1000]
        scores = pd.DataFrame(self.encode(numbers)).mask(numbers.isna().to_numpy())
        far = scores.fillna(0).median().abs() > _FURTHEST - 1
        bunched = (scores.std() < _BUNCHED) & (scores.nunique() >= FEW_ROWS)
        return [name for name, is_off in zip(self.kinds, far | bunched, strict=True) if is_off]


def numeric(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with any numbers that came as text parsed."""
    others = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    return frame.assign(**{str(name): as_numbers(frame[name]) for name in others})


def is_serial(column: pd.Series, sample: Array) -> bool:
    """Whether it holds whole numbers that name rows rather than measure them."""
    if not _whole_and_distinct(sample) or not _whole_and_distinct(values := _known(column)):
        return False
    count, span = len(values), np.ptp(values) + 1
    packed = span == count or count**2 / (2 * span) >= _UNLIKELY
    return bool(count >= FEW_ROWS and packed) or bool(_SERIAL_NAME.fullmatch(str(column.name)))


def sample_of(column: pd.Series, rows: Array) -> Array:
    """The numbers in these rows, or in all rows if those are too few or all alike."""
    if len(rows) < len(column):
        # Text is read whole, as any cell may show which mark is the decimal one.
        is_text = column.dtype.kind in "OU"
        sample = as_numbers(column)[rows] if is_text else as_numbers(column.iloc[rows])
        if len(sample := sample[np.isfinite(sample)]) >= 100 and np.ptp(sample) > 0:
            return sample
    return _known(column)


def _known(column: pd.Series) -> Array:
    values = as_numbers(column)
    refuse_infinities(values[:, None], [str(column.name)])
    return np.compress(~np.isnan(values), values)


def _whole_and_distinct(values: Array) -> bool:
    whole = len(values) > 1 and (values == values.round()).all()
    return bool(whole and len(pd.unique(values)) == len(values))
