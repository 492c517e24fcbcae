"""What all sources of features have in common."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Features, Graph, Matrix
from selfgraph.wording import listed

_SPARSE_BELOW = 0.15  # The density under which the sparse product is the faster one.
_NARROW = 32  # Fewer columns than this are measurements, however many zeros they hold.


class FeatureMap(ABC):
    """A fitted map from a graph to its float32 feature matrix.

    Each is a dataclass whose fields are arrays or JSON values, and is saved field by field.
    """

    @abstractmethod
    def transform(self, graph: Graph) -> Matrix: ...

    @abstractmethod
    def describe(self, graph: Graph) -> str:
        """A phrase for the summary: where this graph's features come from."""


def features_of(graph: Graph) -> Features:
    if graph.features is None:
        raise InputError(
            "The model needs node features, but this graph has none: add its node table."
        )
    return graph.features


def named_columns(graph: Graph, names: list[str]) -> pd.DataFrame:
    features = features_of(graph)
    frame = features if isinstance(features, pd.DataFrame) else pd.DataFrame()
    if missing := [name for name in names if name not in frame.columns]:
        raise InputError(f"The model needs the columns {listed(missing)}, which this graph lacks.")
    return frame[names]


def one_hot(places: Array, width: int) -> sparse.csr_array:
    """A one in each row, at its place; a negative place leaves the row empty."""
    rows = np.flatnonzero(places >= 0)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, places[rows])), (len(places), width))


def as_dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def is_sparse(matrix: Matrix) -> bool:
    """Judged by the values, so that a CSV file and a SciPy matrix of them are treated alike."""
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    known = matrix.shape[0] * matrix.shape[1] - (gaps := np.isnan(values).sum())
    few = np.count_nonzero(values) - gaps < _SPARSE_BELOW * known
    return matrix.shape[1] >= _NARROW and bool(few)
