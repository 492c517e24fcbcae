"""Link prediction: whether linked nodes are closer than nodes that are not."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from selfgraph.errors import InputError
from selfgraph.evaluation.common.metrics import roc_auc
from selfgraph.evaluation.common.probe import Scores
from selfgraph.evaluation.common.rows import unit_rows
from selfgraph.graph import Array, EdgeFeatures, Graph

_HIDDEN_SHARE = 0.15
_MOST_HIDDEN = 40_000
_TRIES = 16


@dataclass(frozen=True, eq=False)
class HiddenLinks:
    """Pairs of nodes, one a row, of which the `linked` ones have lost their edges in `visible`."""

    visible: Graph
    linked: Array
    unlinked: Array

    @classmethod
    def of(cls, graph: Graph, seed: int) -> Self:
        random = np.random.default_rng(seed)
        count = int(np.clip(_HIDDEN_SHARE * graph.n_edges, 2, _MOST_HIDDEN))
        linked, unlinked = sample_pairs(graph, count, random)
        if len(linked) < 2 or graph.n_edges < 4:
            raise InputError(
                "Without labels a graph is judged on hidden edges, which takes at least four edges "
                f"and some nodes that are connected but not linked; this graph has {graph}."
            )
        return cls(without_links(graph, linked), linked, unlinked)

    def scores(self, vectors: Array) -> Scores:
        """Half of the pairs validate, and half test."""
        test, validation = (
            link_auc(vectors, self.linked[half::2], self.unlinked[half::2]) for half in (0, 1)
        )
        return {"roc_auc": {"test": test, "validation": validation}}


def sample_pairs(graph: Graph, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Up to `count` linked pairs, and for each one a rival with no edge in either direction.

    A rival keeps one end, and swaps the other for a node of the same side. Any two nodes would not
    do: two users are never linked where users link to items, nor are nodes of different molecules.
    """
    edges = graph.adjacency
    upper = sparse.triu(edges + edges.T if graph.directed else edges, format="csr")
    chosen = random.choice(upper.nnz, min(count, upper.nnz), replace=False)
    linked = np.column_stack(
        [upper.indptr.searchsorted(chosen, "right") - 1, upper.indices[chosen]]
    )
    if not len(linked):
        return linked, linked
    sides = _sides(upper)
    members, sizes = sides.argsort(kind="stable"), np.bincount(sides)
    ends = random.integers(2, size=(len(linked), _TRIES))
    kept, swapped = (np.take_along_axis(linked, end, axis=1) for end in (ends, 1 - ends))
    side = sides[swapped]
    drawn = members[(sizes.cumsum() - sizes)[side] + random.integers(sizes[side])]
    rivals = np.sort(np.stack([kept, drawn], axis=-1))
    free = (upper[*rivals.reshape(-1, 2).T].reshape(kept.shape) == 0) & (kept != drawn)
    found = free.any(axis=1)
    return linked[found], rivals[found, free[found].argmax(axis=1)]


def _sides(upper: sparse.csr_array) -> Array:
    """A number for each node, shared by those that an even number of edges connects.

    That is each connected part, or each half of one that is bipartite.
    """
    doubled = sparse.block_array([[None, upper], [upper, None]], format="csr")
    return np.asarray(connected_components(doubled, directed=False)[1][: upper.shape[0]])


def without_links(graph: Graph, pairs: Array) -> Graph:
    """The graph with nothing left, in either direction, of the edges between these pairs."""

    def keys(first: Array, second: Array) -> Array:
        keys: Array = np.minimum(first, second).astype(np.int64) * graph.n_nodes
        return keys + np.maximum(first, second)

    hidden, edges, known = keys(*pairs.T), graph.adjacency.tocoo(copy=True), graph.edge_features
    edges.data[np.isin(keys(edges.row, edges.col), hidden)] = 0
    if known is not None:
        kept = ~np.isin(keys(known.sources, known.targets), hidden)
        known = EdgeFeatures(known.sources[kept], known.targets[kept], known.values.loc[kept])
    return Graph(
        edges,
        graph.features,
        ids=graph.ids,
        directed=graph.directed,
        edge_features=known,
        reading=graph.reading,
    )


def link_auc(vectors: Array, linked: Array, unlinked: Array) -> float:
    """The chance that a linked pair outranks an unlinked one by cosine, as in `similar`."""
    first, second = (unit_rows(vectors[ends]) for ends in np.vstack([linked, unlinked]).T)
    return roc_auc(np.arange(len(first)) < len(linked), np.einsum("ij,ij->i", first, second))
