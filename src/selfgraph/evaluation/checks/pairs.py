"""Unlinked pairs of nodes, to set against linked ones."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from selfgraph.graph import Array, Graph

_DRAWS_PER_NEGATIVE = 16


def with_negatives(graph: Graph, pairs: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The pairs that have one, and for each a negative pair with no edge in either direction.

    A negative keeps one end, and swaps the other for a node of the same side (see `_sides`).
    Uniformly drawn pairs would be too easy: in a graph of users and items two users are never
    linked, nor are two atoms of different molecules.
    """
    if not len(pairs):
        return pairs, pairs
    edges = graph.undirected().adjacency
    sides = _sides(graph, edges)
    members, sizes = sides.argsort(kind="stable"), np.bincount(sides)
    swapped = random.integers(2, size=(len(pairs), _DRAWS_PER_NEGATIVE))
    side = sides[np.take_along_axis(pairs, swapped, axis=1)]
    drawn: Array = members[(sizes.cumsum() - sizes)[side] + random.integers(sizes[side])]
    first: Array = np.where(swapped == 0, drawn, pairs[:, :1])
    second: Array = np.where(swapped == 1, drawn, pairs[:, 1:])
    unlinked = (edges[first.ravel(), second.ravel()].reshape(first.shape) == 0) & (first != second)
    found = unlinked.any(axis=1)
    return pairs[found], np.stack([first, second], -1)[found, unlinked[found].argmax(axis=1)]


def _sides(graph: Graph, edges: sparse.csr_array) -> Array:
    """Two nodes are on the same side if they are of one type, and an even walk connects them.

    So a side is at most a connected component, or half of one that is bipartite.
    """
    doubled = sparse.block_array([[None, edges], [edges, None]], format="csr")
    sides: Array = connected_components(doubled, connection="strong")[1][: graph.n_nodes]
    if (types := graph.index.types) is None:
        return sides
    return np.unique_inverse(sides.astype(np.int64) * len(types.categories) + types.codes)[1]
