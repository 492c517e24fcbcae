"""Encode columns of numbers, and flags."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from selfgraph.cells.numbers import as_numbers
from selfgraph.cells.text import sample_rows
from selfgraph.features.columns.encoding import COLUMNS_AT_ONCE, Encoding
from selfgraph.features.given import FAR
from selfgraph.features.matrices import (
    FEW_ROWS,
    column_blocks,
    frame_matrix,
    map_rows,
    refuse_infinities,
    spaced_rows,
)
from selfgraph.features.state import saved_as
from selfgraph.graph import Array
from selfgraph.memory import release
from selfgraph.spill import Spool, slices

_MAX_SCORE = 5  # Standard deviations.
_MIN_STD = 0.05  # Scores that vary less than this suggest a smaller unit than at fit.
_SKEWED = np.e  # How much longer the upper tail is than the lower. No ratio of counts ties with it.
_BLOCK_CELLS = 2**16
_SAMPLE_ROWS, _MAX_SAMPLED_CELLS = 20_000, 2**24  # More cells than this go to a file.


def fit_curves(samples: Array) -> tuple[Array, list[str]]:
    """A curve for each row of finite numbers, which must vary, and the summary's word for it.

    A curve is (asinh((x − pivot) / unit) − mean) / std, which is linear near the pivot and
    logarithmic beyond. It is a row of those four parameters. They come from quantiles, so neither
    the column's unit nor an outlier matters.
    """
    samples, size = np.sort(samples), samples.shape[1]
    floor, low = (samples[:, [math.ceil(share * (size - 1))]] for share in (0.01, 0.1))
    median, high = _quantile(samples, 0.5), _quantile(samples, 0.9)
    binary = ((samples == samples[:, :1]) | (samples == samples[:, -1:])).all(1, keepdims=True)
    skewed = ~binary & (size >= FEW_ROWS) & (high - median > _SKEWED * (median - low))
    pivot = np.where(skewed, floor, median)
    distances = np.sort(abs(samples - pivot))
    zeros = np.count_nonzero(distances == 0, axis=1, keepdims=True)
    unit = np.where(skewed, _quantile(distances, 0.1, zeros), 4 * _quantile(distances, 0.5, zeros))
    curved = np.arcsinh((samples - pivot) / unit)
    tail = math.ceil(size / 100) if size >= FEW_ROWS else 0
    bottom, top = curved[:, [tail]], curved[:, [-1 - tail]]
    curved = np.where(bottom < top, curved.clip(bottom, top), curved)
    words = np.select([binary & (samples[:, :1] == 0), skewed], ["flag", "skewed number"], "number")
    return np.column_stack([pivot, unit, curved.mean(1), curved.std(1)]), words.ravel().tolist()


def _quantile(rows: Array, share: float, skip: Array | int = 0) -> Array:
    """A quantile of each sorted row, without its first `skip` values."""
    offset = np.broadcast_to(share * (rows.shape[1] - 1 - skip), (len(rows), 1))
    below = np.take_along_axis(rows, skip + np.floor(offset).astype(int), 1)
    above = np.take_along_axis(rows, skip + np.ceil(offset).astype(int), 1)
    return np.asarray(below + (above - below) * (offset % 1))


def apply_curves(matrix: Array, curves: Array) -> Array:
    """The standard score of each column under its curve. A gap takes the mean."""
    pivot, unit, mean, std = np.ascontiguousarray(curves.T, matrix.dtype)

    def scale(rows: Array) -> Array:
        with np.errstate(over="ignore"):
            scores: Array = (np.arcsinh((rows - pivot) / unit) - mean) / std
        scores[np.isnan(scores)] = 0
        return scores.clip(-_MAX_SCORE, _MAX_SCORE, out=scores)

    return map_rows(matrix, scale)


@dataclass(frozen=True, eq=False)
class Numbers(Encoding, kind="numbers"):
    """Any number of numeric columns, each with a curve of its own."""

    curves: Array = saved_as("curves")

    @classmethod
    def fit(cls, samples: dict[str, Array]) -> Self:
        """Columns whose samples are equally long are fitted together, a block at a time."""
        arrays, by_size = list(samples.values()), defaultdict(list)
        for index, sample in enumerate(arrays):
            by_size[len(sample)].append(index)
        curves, words = np.empty((len(arrays), 4)), np.empty(len(arrays), object)
        for size, indices in by_size.items():
            step = math.ceil(_BLOCK_CELLS / size)
            for start in range(0, len(indices), step):
                block = indices[start : start + step]
                curves[block], words[block] = fit_curves(np.array([arrays[i] for i in block]))
                release()
        return cls(dict(zip(samples, words, strict=True)), curves)

    @property
    def weight(self) -> int:
        return len(self.curves)

    def encode(self, frame: pd.DataFrame) -> Array:
        matrix = self._matrix(frame)
        refuse_infinities(matrix, list(self.columns))
        return apply_curves(matrix, self.curves)

    def changed_units(self, frame: pd.DataFrame) -> list[str]:
        """The columns whose scores lie far out, or bunch together although they differ."""
        if len(frame) < FEW_ROWS:
            return []
        matrix = self._matrix(frame, spaced_rows(len(frame)))
        scores = np.ascontiguousarray(apply_curves(matrix, self.curves).T)
        changed = abs(np.median(scores, axis=1)) > FAR
        scores[np.isnan(matrix.T)] = np.nan
        varied = 1 + (np.diff(np.sort(scores)) > 0).sum(axis=1) >= FEW_ROWS
        changed[varied] |= np.nanstd(scores[varied], axis=1, ddof=1) < _MIN_STD
        return [name for name, is_changed in zip(self.columns, changed, strict=True) if is_changed]

    def _matrix(self, frame: pd.DataFrame, rows: slice = slice(None)) -> Array:
        parts = (frame_matrix(numeric(part).iloc[rows]) for part in self.parts_of(frame))
        if len(self.columns) <= COLUMNS_AT_ONCE:
            return next(parts)
        return np.hstack([np.array(part) for part in parts])


def number_samples(frame: pd.DataFrame) -> dict[str, Array]:
    """Each column's numbers: those of some rows, or all if those are too few or all alike."""
    if min(len(frame), _SAMPLE_ROWS) * frame.shape[1] <= _MAX_SAMPLED_CELLS:
        return dict(zip(frame.columns, _samples(frame), strict=True))
    spool, sizes = Spool(), []
    for sample in _samples(frame):
        spool.append(sample)
        sizes.append(len(sample))
    return dict(zip(frame.columns, np.split(spool.finish(), np.cumsum(sizes)[:-1]), strict=True))


def each_sample(samples: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    """The items. Samples that are in a file do not stay in memory."""
    items = [*samples.items()]
    for some in slices(len(items), COLUMNS_AT_ONCE):
        yield from items[some]


def _samples(frame: pd.DataFrame) -> Iterator[Array]:
    rows = sample_rows(len(frame), _SAMPLE_ROWS)
    for block in column_blocks(frame):
        values = np.ascontiguousarray(frame_matrix(numeric(block)).T)
        refuse_infinities(values.T, list(block.columns))
        for column in values:
            sample = column if len(rows) == len(column) else column[rows]
            sample = sample[~np.isnan(sample)]
            if len(rows) < len(column) and (len(sample) < 100 or not np.ptp(sample)):
                sample = column[~np.isnan(column)]
            yield sample.astype(float, copy=False)
        release()


def numeric(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with any numbers that came as text parsed."""
    others = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    parsed = {str(name): as_numbers(frame[name]) for name in others}
    return frame.assign(**parsed) if parsed else frame
