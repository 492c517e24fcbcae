"""The user's own numeric features, scaled so that training needs no tuning."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap, as_dense, features_of, is_sparse, named_columns
from selfgraph.graph import Array, Features, Graph, Matrix
from selfgraph.wording import counted, listed

Scaling: TypeAlias = Literal["auto", "standard", "l2", "l1", "l1-clipped", "none"]


@dataclass(frozen=True, eq=False)
class GivenFeatures(FeatureMap):
    """Columns become (x − center) / scale, gaps become zero, and then rows may be normalised."""

    scaling: Scaling
    names: list[str] | None
    center: Array
    scale: Array

    @classmethod
    def fit(cls, graph: Graph, scaling: Scaling = "auto", names: list[str] | None = None) -> Self:
        """`names` are the columns to take from a data frame."""
        features = named_columns(graph, names) if names else features_of(graph)
        matrix = _as_numbers(features)
        width = matrix.shape[1]
        center, scale = np.zeros(width), np.ones(width)
        if scaling == "auto":
            scaling = "l2" if is_sparse(matrix) else "standard"
        if scaling == "standard":
            center, spread = _moments(as_dense(matrix))
            # Rows get a mean squared length of one, as under "l2", so one rate suits both.
            scale = spread * np.sqrt(max(1, np.isfinite(spread).sum()))
        elif scaling == "l2":
            largest = abs(_without_gaps(sparse.csr_array(matrix))).max(axis=0).toarray().ravel()
            scale = np.where(largest > 0, largest, np.inf)
        return cls(scaling, names or None, center, scale)

    def transform(self, graph: Graph) -> Matrix:
        matrix = _as_numbers(self._columns_of(graph))
        if self.scaling == "standard":
            scaled = (as_dense(matrix) - self.center) / self.scale
            return np.asarray(np.nan_to_num(scaled, copy=False), np.float32)
        rows = _without_gaps(sparse.csr_array(matrix))
        rows.data /= self.scale[rows.indices]
        if self.scaling in ("l1", "l2"):
            rows = sparse.csr_array(normalize(rows, self.scaling, copy=False))
        elif self.scaling == "l1-clipped":
            rows.data /= np.repeat(np.maximum(rows.sum(axis=1), 1), np.diff(rows.indptr))
        rows = rows.astype(np.float32)
        return rows if is_sparse(rows) else as_dense(rows)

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
        if features.shape[1] != len(self.scale):
            raise InputError(
                f"The model was fitted with {counted(len(self.scale), 'feature')}, "
                f"but this graph has {features.shape[1]:,}."
            )
        return features


def _as_numbers(features: Features) -> Matrix:
    """A float64 matrix that the caller may change, with NaN for gaps."""
    matrix: Matrix
    if isinstance(features, pd.DataFrame):
        if others := [
            str(name) for name, kind in features.dtypes.items() if kind.kind not in "biuf"
        ]:
            raise InputError(
                f"Numbers are needed in {listed(others)}: convert it, or leave it out."
            )
        matrix = features.to_numpy(np.float64, na_value=np.nan, copy=True)
    else:
        matrix = features.astype(np.float64)
    if np.isinf(matrix if isinstance(matrix, np.ndarray) else matrix.data).any():
        row, column = (int(axis[0]) for axis in np.isinf(as_dense(matrix)).nonzero())
        name = features.columns[column] if isinstance(features, pd.DataFrame) else column
        raise InputError(f"Features must be finite, but row {row} of column {name!r} is infinite.")
    return matrix


def _without_gaps(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.sum_duplicates()
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    return matrix


def _moments(matrix: Array) -> tuple[Array, Array]:
    """Each column's mean and spread. A constant column's spread is infinite, which mutes it."""
    known = ~np.isnan(matrix)
    count = np.maximum(known.sum(axis=0), 1)
    mean = matrix.sum(axis=0, where=known) / count
    spread = np.sqrt(np.square(matrix - mean).sum(axis=0, where=known) / count)
    varies = np.fmax.reduce(matrix) > np.fmin.reduce(matrix)
    return mean, np.where(varies, spread, np.inf)
