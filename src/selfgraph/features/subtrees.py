"""Weisfeiler-Lehman counts: how often each graph holds each small tree of neighbours."""

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.graph import Array, Matrix

_MOST_KINDS = 2**15


def colours(graphs: Collection, features: Matrix | None, rounds: int) -> Array:
    """A hash of each node's features, or else degree; then of it and its neighbours', each round.

    The hashes depend on no order and no seed, so they mean the same in any collection.
    """
    adjacency = graphs.nodes.adjacency
    colour = np.diff(adjacency.indptr).astype(np.uint64)
    if features is not None:
        rows = sparse.csr_array(features)
        # Rounded, as a sum over a node's edges varies in its last bits with their order.
        levels = np.rint(rows.data * 997.0).astype(np.int64).view(np.uint64)
        colour = _row_sums(rows, _mixed(_mixed(rows.indices + 1) + levels) * (levels != 0))
    found = [_mixed(colour + 1)]
    for _ in range(rounds):
        around = _row_sums(adjacency, _mixed(found[-1])[adjacency.indices])
        found.append(_mixed(found[-1] + around + 1))
    return np.stack(found).view(np.int64)


def telling_colours(graphs: Collection, features: Matrix, rounds: int) -> tuple[Array, bool]:
    """By features or else, as measurements make each node unique, by shape; and if by features."""
    found = colours(graphs, features, rounds)
    if 2 * len(pd.unique(found[0])) <= max(found.shape[1], 200):
        return found, True
    return colours(graphs, None, rounds), False


def common_kinds(graphs: Collection, colours: Array) -> Array:
    """The colours that most graphs share. One that only one graph has says nothing of others."""
    kinds = pd.unique(colours.ravel())
    holders = np.bincount(count_kinds(graphs, colours, kinds).indices)
    best = np.lexsort((kinds, -holders))[:_MOST_KINDS]
    return np.asarray(kinds[best[holders[best] >= min(2, holders.max())]])


def count_kinds(graphs: Collection, colours: Array, kinds: Array) -> sparse.csr_array:
    """The logarithm of one more than each graph's number of each kind."""
    places = pd.Index(kinds).get_indexer(pd.Index(colours.ravel()))
    owners, known = np.tile(graphs.owners, len(colours)), places >= 0
    entries = np.ones(known.sum(), np.float32), (owners[known], places[known])
    return sparse.csr_array(entries, (len(graphs), len(kinds))).log1p()


def _row_sums(matrix: sparse.csr_array, values: Array) -> Array:
    return np.diff(np.pad(values.cumsum(), (1, 0))[matrix.indptr])


def _mixed(values: Array) -> Array:
    """SplitMix64's last step, after which sums of different values all but never agree."""
    values = values.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values
