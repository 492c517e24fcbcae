"""The user's own matrix of features, scaled so that training needs no tuning."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap, features_of
from selfgraph.features.groups import MIN_MATRIX_WIDTH, ColumnGroup
from selfgraph.features.matrices import (
    FEW_ROWS,
    as_dense,
    frame_matrix,
    is_sparse,
    map_rows,
    refuse_infinities,
    row_blocks,
    spaced_rows,
)
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Features, Graph, Matrix
from selfgraph.graph.features import MATRIX_COLUMN
from selfgraph.wording import counted, listed

type Scaling = Literal["auto", "standard", "l2", "l1", "l1-clipped", "none"]

FAR = 4
"""A column whose median moves by this many standard deviations has probably changed its unit."""

_MAX_EMPTY_COLUMNS = 4096  # More are dropped if they are the majority, as each costs weights.


@dataclass(frozen=True, eq=False)
class GivenFeatures(FeatureMap, kind="given"):
    """Columns become (x − center) / scale, gaps become zero, and then rows may be normalised."""

    row_wise = True

    scaling: Scaling = saved_as("scaling")
    width: int = saved_as("width")
    """The number of columns in the input."""
    used: Array | None = saved_as("used")
    """The columns to keep, if most were empty at fit, as hashed features are. None keeps all."""
    center: Array = saved_as("center")
    scale: Array = saved_as("scale")

    @classmethod
    def fit(cls, graph: Graph, scaling: Scaling = "auto") -> Self:
        return cls.of(_as_matrix(features_of(graph)), scaling)

    @classmethod
    def of(cls, matrix: Matrix, scaling: Scaling) -> Self:
        """Fit to a bare matrix."""
        if scaling == "auto":
            scaling = "l2" if is_sparse(matrix) else "standard"
        width, used = matrix.shape[1], _used_columns(matrix)
        matrix = matrix if used is None else matrix[:, used]
        center, scale = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
        if scaling == "standard":
            center, std = _mean_and_std(matrix)
            # Rows get a mean squared length of one, as under "l2", so one learning rate suits both.
            scale = std * np.sqrt(max(1, int(np.isfinite(std).sum())))
        elif scaling == "l2":
            largest = _max_abs(matrix)
            scale = np.where(largest > 0, largest, np.inf)
        return cls(scaling, width, used, center, scale)

    def transform(self, graph: Graph) -> Matrix:
        check_width(features := features_of(graph), self.width)
        return self.apply(_as_matrix(features))

    def apply(self, matrix: Matrix) -> Matrix:
        """A scaled copy of a bare matrix."""
        stays_sparse = self.scaling != "standard" and is_sparse(matrix)
        matrix = matrix if self.used is None else matrix[:, self.used]
        if not stays_sparse:
            return map_rows(matrix, self._scale_dense)
        rows = _without_gaps(matrix)
        rows.data /= self.scale[rows.indices]
        rows.eliminate_zeros()
        rows.data /= np.repeat(self._row_norms(rows), np.diff(rows.indptr))
        rows.data = rows.data.astype(np.float32)
        return rows

    def apply_to_dense(self, rows: Array) -> Array:
        """The same for a few dense rows, which stay dense."""
        return self._scale_dense(rows if self.used is None else rows[:, self.used])

    def describe(self, graph: Graph) -> str:
        features = features_of(graph)
        values: Any = features.data if isinstance(features, sparse.csr_array) else features
        phrases = [counted(self.width, "column")]
        if self.used is not None:
            phrases.append(f"of which {len(self.used):,} had values at fit")
        if gaps := np.asarray(pd.isna(values)).sum():
            phrases.append(counted(gaps, "gap"))
        phrases.append(f"{self.scaling} scaling")
        if far := self._far_columns(features):
            phrases.append(f"columns {listed(far)} far from the fitted values: check the unit")
        return ", ".join(phrases)

    def groups(self, graph: Graph) -> list[ColumnGroup]:
        width = len(self.scale)
        if self.scaling == "l2" or width >= MIN_MATRIX_WIDTH:
            return [ColumnGroup(MATRIX_COLUMN, width, is_matrix=True)]
        return [ColumnGroup(f"column {index}", 1) for index in range(width)]

    def problems(self, graph: Graph) -> list[str]:
        return unit_warnings(self._far_columns(features_of(graph)))

    def _scale_dense(self, rows: Array) -> Array:
        rows = rows - self.center
        rows /= self.scale
        rows[np.isnan(rows)] = 0
        if self.scaling in ("standard", "none"):
            return rows
        return rows / self._row_norms(rows)[:, None]

    def _row_norms(self, rows: Any) -> Array:
        """What to divide each row by."""
        norms: Array = np.ones(rows.shape[0])
        if self.scaling == "l2":
            norms = row_norms(rows)
        elif self.scaling == "l1":
            norms = abs(rows).sum(axis=1)
        elif self.scaling == "l1-clipped":
            norms = np.maximum(rows.sum(axis=1), 1)
        return np.where(norms > 0, norms, 1)

    def _far_columns(self, features: Any) -> list[int]:
        """The standardised columns whose median is far from the fitted mean."""
        if self.scaling != "standard" or features.shape[0] < FEW_ROWS:
            return []
        sample = getattr(features, "iloc", features)[spaced_rows(features.shape[0], 100)]
        medians = np.median(as_dense(self.apply(_as_matrix(sample))), axis=0)
        far = np.flatnonzero(abs(medians) * np.sqrt(np.isfinite(self.scale).sum()) > FAR)
        return list(far if self.used is None else self.used[far])


def unit_warnings(columns: list[Any]) -> list[str]:
    warning = f"The values in the columns {listed(columns)} are far from the fitted ones"
    return [f"{warning}: check their unit."] if columns else []


def check_width(features: Features, width: int) -> None:
    if features.shape[1] != width:
        raise InputError(
            f"The model was fitted with {counted(width, 'feature')}, "
            f"but this graph has {features.shape[1]:,}."
        )


def _as_matrix(features: Features) -> Matrix:
    """The result may be the user's own array, so it must not be changed."""
    if isinstance(features, pd.DataFrame):
        refuse_infinities(matrix := frame_matrix(features), list(features.columns))
        return matrix
    refuse_infinities(features, range(features.shape[1]))
    return features


def _without_gaps(matrix: Matrix) -> sparse.csr_array:
    if matrix.dtype == np.float16:  # SciPy has no sparse form of it.
        matrix = matrix.astype(np.float32)
    rows: sparse.csr_array = sparse.csr_array(matrix).astype(np.float64)
    rows.sum_duplicates()
    rows.data[np.isnan(rows.data)] = 0
    return rows


def _used_columns(matrix: Matrix) -> Array | None:
    """The columns that are not empty, or None if dropping the others would save little."""
    if matrix.shape[1] <= _MAX_EMPTY_COLUMNS:
        return None
    if isinstance(matrix, np.ndarray):
        used = np.flatnonzero(_max_abs(matrix) > 0)
    else:
        used = np.flatnonzero(np.bincount(matrix.indices[abs(matrix.data) > 0]))
    if matrix.shape[1] - len(used) <= max(len(used), _MAX_EMPTY_COLUMNS):
        return None
    return used if len(used) else np.array([0])


def _max_abs(matrix: Matrix) -> Array:
    """Each column's largest magnitude."""
    if not isinstance(matrix, np.ndarray):
        return abs(_without_gaps(matrix)).max(axis=0).toarray().ravel()
    largest: Array = abs(np.array([np.fmax.reduce(matrix), np.fmin.reduce(matrix)], float)).max(0)
    return largest


def _mean_and_std(matrix: Matrix) -> tuple[Array, Array]:
    """Of each column. A constant column gets an infinite deviation, which scales it to zero."""
    count, total, squares = np.zeros((3, matrix.shape[1]))
    origin = np.full(matrix.shape[1], np.nan)
    for _, block in row_blocks(matrix):
        # Sums about one of the column's own values lose no precision, and are zero for a constant.
        if np.isnan(origin).any():
            origin = np.where(np.isnan(origin), np.fmin.reduce(block), origin)
        gaps = np.isnan(shifted := block - origin)
        shifted[gaps] = 0
        count += len(block) - (gaps.sum(axis=0) if gaps.any() else 0)
        total += shifted.sum(axis=0)
        squares += np.einsum("ij,ij->j", shifted, shifted)
    mean = total / np.maximum(count, 1)
    std = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
    return np.nan_to_num(origin) + mean, np.where(std > 0, std, np.inf)
