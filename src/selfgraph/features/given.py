"""The user's own numeric features, scaled so that training needs no tuning."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap
from selfgraph.graph import Array, Features, Graph, Matrix
from selfgraph.wording import counted, listed

Scaling: TypeAlias = Literal["auto", "standard", "l2", "l1", "l1-clipped", "none"]

_SPARSE_BELOW = 0.15  # The density under which the sparse product is the faster one.
_NARROW = 32  # Fewer columns than this are measurements, however many zeros they hold.


@dataclass(frozen=True, eq=False)
class GivenFeatures(FeatureMap):
    """Columns become (x − center) / scale, gaps become zero, and then rows may be normalised."""

    scaling: Scaling
    names: list[str] | None
    center: Array
    scale: Array

    @classmethod
    def fit(cls, graph: Graph, scaling: Scaling = "auto") -> Self:
        features = _features_of(graph)
        names = list(features.columns) if isinstance(features, pd.DataFrame) else None
        matrix = _as_numbers(features)
        width = matrix.shape[1]
        center, scale = np.zeros(width), np.ones(width)
        if scaling == "auto":
            scaling = "l2" if _is_sparse(matrix) else "standard"
        if scaling == "standard":
            center, spread = _moments(_as_dense(matrix))
            # Rows get a mean squared length of one, as under "l2", so one rate suits both.
            scale = spread * np.sqrt(max(1, np.isfinite(spread).sum()))
        elif scaling == "l2":
            largest = abs(_without_gaps(sparse.csr_array(matrix))).max(axis=0).toarray().ravel()
            scale = np.where(largest > 0, largest, np.inf)
        return cls(scaling, names, center, scale)

    def transform(self, graph: Graph) -> Matrix:
        matrix = _as_numbers(self._columns_of(graph))
        if self.scaling == "standard":
            scaled = (_as_dense(matrix) - self.center) / self.scale
            return np.asarray(np.nan_to_num(scaled, copy=False), np.float32)
        rows = _without_gaps(sparse.csr_array(matrix))
        rows.data /= self.scale[rows.indices]
        if self.scaling in ("l1", "l2"):
            rows = sparse.csr_array(normalize(rows, self.scaling, copy=False))
        elif self.scaling == "l1-clipped":
            rows.data /= np.repeat(np.maximum(abs(rows).sum(axis=1), 1), np.diff(rows.indptr))
        rows = rows.astype(np.float32)
        return rows if _is_sparse(rows) else _as_dense(rows)

    def describe(self, graph: Graph) -> str:
        names = f" ({listed(self.names, most=10)})" if self.names else ""
        return f"Features: {counted(len(self.scale), 'column')}{names}, {self.scaling} scaling."

    def _columns_of(self, graph: Graph) -> Features:
        features = _features_of(graph)
        if self.names is not None and isinstance(features, pd.DataFrame):
            if missing := [name for name in self.names if name not in features.columns]:
                raise InputError(
                    f"The model was fitted with the numeric columns {listed(missing)}, "
                    "which this graph lacks."
                )
            return features[self.names]
        if features.shape[1] != len(self.scale):
            raise InputError(
                f"The model was fitted with {counted(len(self.scale), 'feature')}, "
                f"but this graph has {features.shape[1]:,}."
            )
        return features


def _features_of(graph: Graph) -> Features:
    if graph.features is None:
        raise InputError(
            "The model needs node features, but this graph has none: add its node table."
        )
    return graph.features


def _as_numbers(features: Features) -> Matrix:
    """A float64 matrix that the caller may change, with NaN for gaps."""
    matrix: Matrix
    if isinstance(features, pd.DataFrame):
        if others := [
            str(name) for name, kind in features.dtypes.items() if kind.kind not in "biuf"
        ]:
            raise InputError(f"Features must be numbers, so drop or encode {listed(others)}.")
        matrix = features.to_numpy(np.float64, na_value=np.nan, copy=True)
    else:
        matrix = features.astype(np.float64)
    if np.isinf(matrix if isinstance(matrix, np.ndarray) else matrix.data).any():
        row, column = (int(axis[0]) for axis in np.isinf(_as_dense(matrix)).nonzero())
        name = features.columns[column] if isinstance(features, pd.DataFrame) else column
        raise InputError(f"Features must be finite, but row {row} of column {name!r} is infinite.")
    return matrix


def _as_dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _without_gaps(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.sum_duplicates()
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    return matrix


def _is_sparse(matrix: Matrix) -> bool:
    """Judged by the values, so that a CSV file and a SciPy matrix of them are treated alike."""
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    known = matrix.shape[0] * matrix.shape[1] - (gaps := np.isnan(values).sum())
    few = np.count_nonzero(values) - gaps < _SPARSE_BELOW * known
    return matrix.shape[1] >= _NARROW and bool(few)


def _moments(matrix: Array) -> tuple[Array, Array]:
    """Each column's mean and spread. A constant column's spread is infinite, which mutes it."""
    known = ~np.isnan(matrix)
    count = np.maximum(known.sum(axis=0), 1)
    mean = matrix.sum(axis=0, where=known) / count
    spread = np.sqrt(np.square(matrix - mean).sum(axis=0, where=known) / count)
    varies = np.fmax.reduce(matrix) > np.fmin.reduce(matrix)
    return mean, np.where(varies, spread, np.inf)
