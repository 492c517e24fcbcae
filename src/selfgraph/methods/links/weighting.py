"""Small operations on float32 sparse matrices, which the pair features share."""

import numpy as np
import torch
from scipy import sparse

from selfgraph.graph import Array
from selfgraph.memory import require
from selfgraph.sparse import SparseMatrix
from selfgraph.sparse.pruning import affordable_length, largest_per_row, pruned_product

ENTRY_BYTES = 8
"""A value and its column."""


def scaled(matrix: sparse.csr_array, rows: float = 0, columns: float = 0) -> sparse.csr_array:
    """Each entry divided by its row's sum to the power `rows`, and likewise by its column's."""
    values = matrix.data.astype(np.float32)
    if rows:
        values *= (np.maximum(matrix.sum(axis=1), 1e-9) ** -rows).repeat(np.diff(matrix.indptr))
    if columns:
        values *= (np.maximum(matrix.sum(axis=0), 1e-9) ** -columns)[matrix.indices]
    return with_values(matrix, values)


def with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def without(pairs: sparse.csr_array, others: sparse.csr_array) -> sparse.csr_array:
    """A one for each entry of `pairs` that `others` lacks."""
    return sparse.csr_array((pairs > 0) > (others > 0), dtype=np.float32)


def transposed(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(matrix.T)


def two_steps(first: sparse.csr_array, second: sparse.csr_array, count: int) -> sparse.csr_array:
    """Each row's `count` strongest paths through both matrices, with few through any one hub."""
    second = largest_per_row(second, affordable_length(first, second))
    # The result is made in blocks, which are then joined.
    require(2 * ENTRY_BYTES * count_two_steps(first, second, count))
    return pruned_product(first, second, count)


def count_two_steps(first: sparse.csr_array, second: sparse.csr_array, count: int) -> float:
    """The most entries that `two_steps` can give."""
    paths = np.diff(np.append(0, np.diff(second.indptr)[first.indices].cumsum())[first.indptr])
    return float(paths.clip(max=min(count, second.shape[1])).sum())


def multiplied(matrix: sparse.csr_array, dense: Array) -> Array:
    """`matrix @ dense`, several times as fast as SciPy's."""
    return SparseMatrix.from_scipy(matrix).multiply(torch.from_numpy(dense)).numpy()
