"""What all sources of features have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Array, Features, Graph, Matrix
from selfgraph.wording import listed

_SPARSE_BELOW = 0.15  # The density under which the sparse product is the faster one.
_NARROW = 32  # Fewer columns than this are measurements, however many zeros they hold.
_BLOCK = 2**17  # Numbers at a time, few enough to stay in the cache.


class FeatureMap(ABC):
    """A fitted map from a graph to its float32 feature matrix.

    Each is a dataclass whose fields are arrays or JSON values, and is saved field by field.
    """

    by_row: ClassVar[bool] = False
    """Whether it reads nothing but each node's own features, and so can go block by block."""

    @abstractmethod
    def transform(self, graph: Graph) -> Matrix: ...

    @abstractmethod
    def describe(self, graph: Graph) -> str:
        """A phrase for the summary: where this graph's features come from."""

    @property
    def columns(self) -> list[str]:
        """The names of the node columns that it reads."""
        return []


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
    gaps = np.count_nonzero(np.isnan(values))
    known = max(1, matrix.shape[0] * matrix.shape[1] - gaps)
    return sparse_enough(matrix.shape[1], float((np.count_nonzero(values != 0) - gaps) / known))


def sparse_enough(width: int, density: float) -> bool:
    return width >= _NARROW and density < _SPARSE_BELOW


def varies(matrix: Matrix) -> bool:
    """Whether some rows differ from others, gaps aside."""
    if not isinstance(matrix, np.ndarray):
        return bool((matrix.nanmax(axis=0).toarray() > matrix.nanmin(axis=0).toarray()).any())
    # The first rows nearly always settle it.
    parts = (matrix[:100], matrix)
    return any((np.fmax.reduce(rows) > np.fmin.reduce(rows)).any() for rows in parts)


def joined(blocks: list[Matrix]) -> Matrix:
    """Blocks side by side: sparse if the whole is, and otherwise dense."""
    if len(blocks) == 1:
        return blocks[0]
    rows, width = blocks[0].shape[0], sum(block.shape[1] for block in blocks)
    filled = sum(np.count_nonzero(b != 0) if isinstance(b, np.ndarray) else b.nnz for b in blocks)
    if sparse_enough(width, float(filled / max(1, rows * width))):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack([as_dense(block) for block in blocks])


def row_blocks(matrix: Matrix) -> Iterator[tuple[slice, Array]]:
    step = max(64, _BLOCK // matrix.shape[1])
    for start in range(0, matrix.shape[0], step):
        yield slice(start, start + step), as_dense(matrix[start : start + step])


def by_blocks(matrix: Matrix, change: Callable[[Array], Array]) -> Array:
    """A float32 matrix of changed rows. No other copy of the whole is made."""
    changed = np.empty(matrix.shape, np.float32)
    for rows, block in row_blocks(matrix):
        changed[rows] = change(block)
    return changed


def log_totals(graphs: Collection, features: Matrix) -> Matrix:
    """The sum of each graph's rows, on a signed logarithmic scale."""
    count = len(graphs.owners)
    members = np.ones(count, np.float32), (graphs.owners, np.arange(count))
    totals = sparse.csr_array(members, (len(graphs), count)) @ features
    values = totals if isinstance(totals, np.ndarray) else totals.data
    values[...] = np.sign(values) * np.log1p(abs(values))
    return totals
