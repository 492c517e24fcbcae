"""Weisfeiler-Lehman subtree counts. A colour is a hash of the tree of neighbours around a node."""

import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Graph, Matrix

_MAX_VOCABULARY = 2**15


def colours(graph: Graph, features: Matrix | None, rounds: int) -> Array:
    """Each node's colour in each round. It starts as a hash of its features, or else its degree.

    The hashes depend on no order and no seed, so they mean the same in any collection.
    """
    colour = np.diff(graph.adjacency.indptr).astype(np.uint64)
    if features is not None:
        rows = sparse.csr_array(features)
        # Rounded, as a sum over a node's edges varies in its last bits with their order.
        levels = np.rint(rows.data * 997.0).astype(np.int64).view(np.uint64)
        colour = _row_sums(rows, _mix(_mix(rows.indices + 1) + levels) * (levels != 0))
    return _refined(graph, colour, rounds)


def category_colours(graph: Graph, columns: Sequence[str], rounds: int) -> Array:
    """As `colours`, from these columns of categories alone, whatever numbers the nodes have."""
    colour: Array = np.zeros(graph.n_nodes, np.uint64)
    for name in columns if graph.n_nodes else ():
        codes, values = pd.factorize(node_table(graph)[name], use_na_sentinel=False)
        hashes: Array = np.array([zlib.crc32(f"{name}={value}".encode()) for value in values])
        colour += _mix(hashes)[codes]
    return _refined(graph, colour, rounds)


def node_table(graph: Graph) -> pd.DataFrame:
    if not isinstance(frame := graph.features, pd.DataFrame):
        raise InputError("The model was fitted on molecules, and needs their atoms' columns.")
    return frame


def _refined(graph: Graph, colour: Array, rounds: int) -> Array:
    adjacency, found = graph.adjacency, [_mix(colour + 1)]
    for _ in range(rounds):
        around = _row_sums(adjacency, _mix(found[-1])[adjacency.indices])
        found.append(_mix(found[-1] + around + 1))
    return np.stack(found).view(np.int64)


def choose_colours(graph: Graph, features: Matrix, rounds: int) -> tuple[Array, bool]:
    """The colours, and whether they start from the features.

    They start from degrees if most nodes' features are unique, as measurements are.
    """
    found = colours(graph, features, rounds)
    if 2 * len(pd.unique(found[0])) <= max(found.shape[1], 200):
        return found, True
    return colours(graph, None, rounds), False


def common_colours(graph: Graph, colours: Array) -> Array:
    """The vocabulary: the colours that occur in the most graphs, and if possible in two or more."""
    vocabulary: Array = pd.unique(colours.ravel())
    frequency: Array = np.bincount(count_colours(graph, colours, vocabulary).indices)
    best: Array = np.lexsort((vocabulary, -frequency))[:_MAX_VOCABULARY]
    least = min(2, int(frequency.max()))
    return np.asarray(vocabulary[best[frequency[best] >= least]])


def count_colours(graph: Graph, colours: Array, vocabulary: Array) -> sparse.csr_array:
    """log(1 + count) of each colour of the vocabulary in each graph."""
    indices = pd.Index(vocabulary).get_indexer(pd.Index(colours.ravel()))
    owners, known = np.tile(graph.graphs.owners, len(colours)), indices >= 0
    entries = np.ones(known.sum(), np.float32), (owners[known], indices[known])
    return sparse.csr_array(entries, (len(graph.graphs), len(vocabulary))).log1p()


def _row_sums(matrix: sparse.csr_array, values: Array) -> Array:
    return np.diff(np.pad(values.cumsum(), (1, 0))[matrix.indptr])


def _mix(values: Array) -> Array:
    """SplitMix64's last step, after which sums of different values almost never collide."""
    values = values.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values
