"""Products of SciPy's sparse matrices that keep only the largest entries of each row."""

import itertools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from scipy import sparse

from selfgraph.graph import Array

_BLOCK_ENTRIES, _BLOCK_ROWS = 2**18, 2**12


def in_threads[Part, Result](work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """SciPy's sparse routines use one core each, but release the interpreter's lock."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, parts))


def pruned_product(left: sparse.csr_array, right: sparse.csr_array, count: int) -> sparse.csr_array:
    """The `count` largest entries in each row of `left @ right`, which is never held whole."""
    work = np.append(0, np.diff(right.indptr)[left.indices].cumsum())[left.indptr]
    blocks = in_threads(lambda rows: _largest(left[rows] @ right, count), _row_blocks(work))
    return sparse.vstack(blocks, format="csr")


def largest_per_row(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """The `count` largest entries of each row. None may be negative."""
    if np.diff(matrix.indptr).max(initial=0) <= count:
        return matrix
    blocks = in_threads(lambda rows: _largest(matrix[rows], count), _row_blocks(matrix.indptr))
    return sparse.vstack(blocks, format="csr")


def affordable_length(left: sparse.csr_array, right: sparse.csr_array) -> int:
    """How many entries each row of `right` may keep, if `left @ right` is to take linear time."""
    uses = np.bincount(left.indices, minlength=right.shape[0])
    lengths, budget = np.diff(right.indptr), max(2**24, 32 * left.nnz)
    limits = (2 ** np.arange(4, 16.5, 0.5)).astype(int)
    return int(max(n for n in limits if n <= 32 or uses @ np.minimum(lengths, n) <= budget))


def _row_blocks(cumulative: Array) -> list[slice]:
    """Ranges of rows whose work is small enough for the cache."""
    n_rows = len(cumulative) - 1
    by_work = cumulative.searchsorted(np.arange(0, cumulative[-1], _BLOCK_ENTRIES))
    starts = np.union1d(by_work[by_work < n_rows], np.arange(0, n_rows or 1, _BLOCK_ROWS))
    return [slice(*ends) for ends in itertools.pairwise([*starts, n_rows])]


def _largest(block: sparse.csr_array, count: int) -> sparse.csr_array:
    """One sort of 64-bit keys: 12 bits of the row, 20 of the value, and the entry's position."""
    lengths = np.diff(block.indptr)
    keys = np.empty((block.nnz, 2), "<u4")
    keys[:, 0] = np.arange(block.nnz, dtype=np.uint32)
    last_of_row = np.arange(len(lengths), dtype=np.uint32) << 20 | 2**20 - 1
    # The bits of a positive float are in the same order as its value.
    keys[:, 1] = last_of_row.repeat(lengths) - (block.data.view(np.uint32) >> 11)
    keys.view("<u8").ravel().sort()
    lengths = np.minimum(lengths, count)
    starts = np.append(0, lengths.cumsum()).astype(block.indptr.dtype)
    kept = keys[np.arange(starts[-1]) + (block.indptr - starts)[:-1].repeat(lengths), 0]
    pruned = sparse.csr_array((block.data[kept], block.indices[kept], starts), block.shape)
    pruned.sort_indices()
    return pruned
