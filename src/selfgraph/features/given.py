"""The user's own matrix of features, scaled so that training needs no tuning."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap, features_of, named_columns
from selfgraph.features.matrices import (
    by_blocks,
    frame_matrix,
    is_sparse,
    refuse_infinities,
    row_blocks,
)
from selfgraph.graph import Array, Features, Graph, Matrix
from selfgraph.wording import counted, listed

Scaling: TypeAlias = Literal["auto", "standard", "l2", "l1", "l1-clipped", "none"]


@dataclass(frozen=True, eq=False)
class GivenFeatures(FeatureMap):
    """Columns become (x − center) / scale, gaps become zero, and then rows may be normalised."""

    by_row = True

    scaling: Scaling
    names: list[str] | None
    """The frame's columns, in models of format 1."""
    center: Array
    scale: Array

    @classmethod
    def fit(cls, graph: Graph, scaling: Scaling = "auto") -> Self:
        return cls.of(_as_matrix(features_of(graph)), scaling)

    @classmethod
    def of(cls, matrix: Matrix, scaling: Scaling) -> Self:
        width = matrix.shape[1]
        center, scale = np.zeros(width), np.ones(width)
        if scaling == "auto":
            scaling = "l2" if is_sparse(matrix) else "standard"
        if scaling == "standard":
            center, spread = _moments(matrix)
            # Rows get a mean squared length of one, as under "l2", so one rate suits both.
            scale = spread * np.sqrt(max(1, np.isfinite(spread).sum()))
        elif scaling == "l2":
            largest = _largest(matrix)
            scale = np.where(largest > 0, largest, np.inf)
        return cls(scaling, None, center, scale)

    @property
    def columns(self) -> list[str]:
        return self.names or []

    def transform(self, graph: Graph) -> Matrix:
        return self.apply(_as_matrix(self._columns_of(graph)))

    def apply(self, matrix: Matrix) -> Matrix:
        """A scaled copy."""
        if self.scaling == "standard" or not is_sparse(matrix):
            return by_blocks(matrix, self._dense_rows)
        rows = _without_gaps(matrix)
        rows.data /= self.scale[rows.indices]
        rows.eliminate_zeros()
        rows.data /= np.repeat(self._lengths(rows), np.diff(rows.indptr))
        rows.data = rows.data.astype(np.float32)
        return rows

    def _dense_rows(self, rows: Array) -> Array:
        rows = rows - self.center
        rows /= self.scale
        rows[np.isnan(rows)] = 0
        return rows if self.scaling in ("standard", "none") else rows / self._lengths(rows)[:, None]

    def _lengths(self, rows: Any) -> Array:
        """What to divide each row by."""
        lengths: Array = np.ones(rows.shape[0])
        if self.scaling == "l2":
            lengths = row_norms(rows)
        elif self.scaling == "l1":
            lengths = abs(rows).sum(axis=1)
        elif self.scaling == "l1-clipped":
            lengths = np.maximum(rows.sum(axis=1), 1)
        return np.where(lengths > 0, lengths, 1)

    def describe(self, graph: Graph) -> str:
        names = f" ({listed(self.names, most=10)})" if self.names else ""
        columns = self._columns_of(graph)
        values: Any = columns.data if isinstance(columns, sparse.csr_array) else columns
        count = np.asarray(pd.isna(values)).sum()
        gaps = f", {counted(count, 'gap')}" if count else ""
        return f"{counted(len(self.scale), 'column')}{names}{gaps}, {self.scaling} scaling"

    def _columns_of(self, graph: Graph) -> Features:
        features = features_of(graph)
        if self.names is not None and isinstance(features, pd.DataFrame):
            return named_columns(graph, self.names)
        check_width(features, len(self.scale))
        return features


def check_width(features: Features, width: int) -> None:
    if features.shape[1] != width:
        raise InputError(
            f"The model was fitted with {counted(width, 'feature')}, "
            f"but this graph has {features.shape[1]:,}."
        )


def _as_matrix(features: Features) -> Matrix:
    """It may be the user's own, so nothing may change it."""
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


def _largest(matrix: Matrix) -> Array:
    """Each column's largest magnitude."""
    if not isinstance(matrix, np.ndarray):
        return abs(_without_gaps(matrix)).max(axis=0).toarray().ravel()
    largest: Array = abs(np.array([np.fmax.reduce(matrix), np.fmin.reduce(matrix)], float)).max(0)
    return largest


def _moments(matrix: Matrix) -> tuple[Array, Array]:
    """Each column's mean and spread. A constant column's spread is infinite, which mutes it."""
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
    spread = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
    return np.nan_to_num(origin) + mean, np.where(spread > 0, spread, np.inf)
