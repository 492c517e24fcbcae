"""Work on a whole SciPy adjacency, a range of rows at a time, as it may be mapped from files."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from selfgraph.graph import Array
from selfgraph.memory import release
from selfgraph.sparse.pattern import ranges
from selfgraph.sparse.storage import read_rows
from selfgraph.sparse.store import BlockStore

_RANGE_ENTRIES = 2**20


def cut_by_entries(offsets: Array) -> list[slice]:
    """The rows at these CSR offsets, as one or more ranges of about a million entries at most."""
    cuts = offsets.searchsorted(np.arange(offsets[0], offsets[-1], _RANGE_ENTRIES)[1:])
    inner = np.unique(cuts[cuts < len(offsets) - 1]).tolist()
    return [slice(*ends) for ends in pairwise([0, *inner, len(offsets) - 1])]


def row_ranges(matrix: sparse.csr_array) -> Iterator[tuple[slice, sparse.csr_array]]:
    for rows in cut_by_entries(matrix.indptr):
        offsets = matrix.indptr[rows.start : rows.stop + 1]
        own = slice(int(offsets[0]), int(offsets[-1]))
        values, columns = (read_rows(part, own).numpy() for part in (matrix.data, matrix.indices))
        parts = values, columns, offsets - offsets[0]
        yield rows, sparse.csr_array(parts, (len(offsets) - 1, matrix.shape[1]))


def map_ranges(
    change: Callable[[slice, sparse.csr_array], sparse.csr_array],
    matrix: sparse.csr_array,
    store: BlockStore,
) -> sparse.csr_array:
    """The matrix with each range changed, in files if it is large. No range may gain entries."""
    values, columns = (store.new_array(p.shape, p.dtype) for p in (matrix.data, matrix.indices))
    offsets = np.zeros(len(matrix.indptr), matrix.indptr.dtype)
    for rows, part in row_ranges(matrix):
        changed, start = change(rows, part), offsets[rows.start]
        offsets[rows.start : rows.stop + 1] = start + changed.indptr
        own = slice(start, start + changed.nnz)
        values[own], columns[own] = changed.data, changed.indices
        release(values, columns)
    return sparse.csr_array((values[: offsets[-1]], columns[: offsets[-1]], offsets), matrix.shape)


def entries_of(matrix: sparse.csr_array, rows: Array) -> tuple[Array, Array]:
    """The row and the column of each entry in these rows."""
    starts = matrix.indptr[rows]
    counts = matrix.indptr[rows + 1] - starts
    entries = ranges(torch.tensor(starts), torch.tensor(counts)).numpy()
    return rows.repeat(counts), read_rows(matrix.indices, entries).numpy()


def components(adjacency: sparse.csr_array) -> Array:
    """Each node's component in an undirected graph.

    Two edges of each node already join most of a component. Few of the other edges then lead from
    one of those parts to another, and only these are kept.
    """
    size, offsets = adjacency.shape[0], adjacency.indptr
    neighbors = np.arange(size, dtype=np.int32).repeat(2).reshape(-1, 2)
    for rows, part in row_ranges(adjacency):
        linked = np.flatnonzero(np.diff(part.indptr))
        ends = np.column_stack([part.indptr[linked], part.indptr[linked + 1] - 1])
        neighbors[rows][linked] = part.indices[ends]
    parts = _joined(np.arange(size, dtype=np.int32).repeat(2), neighbors.ravel(), size)
    bridges = [np.zeros(0, np.int64)]
    # The edges of the largest part are found from their other ends.
    outside = np.flatnonzero(parts != np.bincount(parts, minlength=1).argmax())
    n_entries = (offsets[outside + 1] - offsets[outside]).cumsum()
    for some in np.split(outside, np.flatnonzero(np.diff(n_entries // _RANGE_ENTRIES)) + 1):
        first, second = (parts[nodes].astype(np.int64) for nodes in entries_of(adjacency, some))
        bridges.append(np.unique((first * size + second)[first != second]))
    return _joined(*np.divmod(np.concatenate(bridges), size or 1), parts.max(initial=0) + 1)[parts]


def _joined(sources: Array, targets: Array, size: int) -> Array:
    edges = sparse.coo_array((np.ones(len(sources), bool), (sources, targets)), (size, size))
    return connected_components(edges, directed=False)[1]
