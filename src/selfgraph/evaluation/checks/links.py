"""Scoring vectors by link prediction: linked nodes should be closer than unlinked ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from selfgraph.errors import InputError
from selfgraph.evaluation.common.metrics import roc_auc
from selfgraph.evaluation.common.probe import Scores
from selfgraph.evaluation.common.scaling import unit_rows
from selfgraph.graph import Array, Graph

_HIDDEN_SHARE = 0.15
_MAX_HIDDEN = 40_000
_DRAWS_PER_NEGATIVE = 16


@dataclass(frozen=True, eq=False)
class LinkSplit:
    """A graph with some edges held out, and the pairs of nodes to score, one pair a row."""

    train_graph: Graph
    positives: Array
    """The pairs whose edges were removed from `train_graph`."""
    negatives: Array

    @classmethod
    def random(cls, graph: Graph, seed: int) -> Self:
        count = int(np.clip(_HIDDEN_SHARE * graph.n_edges, 2, _MAX_HIDDEN))
        positives, negatives = sample_pairs(graph, count, seed)
        if len(positives) < 2 or graph.n_edges < 4:
            raise InputError(
                "Without labels a graph is scored on hidden edges, which takes at least four edges "
                f"and some nodes that are connected but not linked; this graph has {graph}."
            )
        return cls(without_links(graph, positives), positives, negatives)

    def scores(self, vectors: Array) -> Scores:
        """The ROC-AUC on half of the pairs for the test, and on the other half for validation."""
        test, validation = (
            link_auc(vectors, self.positives[half::2], self.negatives[half::2]) for half in (0, 1)
        )
        return {"roc_auc": {"test": test, "validation": validation}}


def sample_pairs(graph: Graph, count: int, seed: int) -> tuple[Array, Array]:
    """Up to `count` linked pairs, and for each a negative pair with no edge in either direction.

    A negative keeps one end, and swaps the other for a node of the same side (see `_sides`).
    Uniformly drawn pairs would be too easy: in a graph of users and items two users are never
    linked, nor are two atoms of different molecules.
    """
    random, edges = np.random.default_rng(seed), graph.adjacency
    upper = sparse.triu(edges + edges.T if graph.directed else edges, format="csr")
    chosen = random.choice(upper.nnz, min(count, upper.nnz), replace=False)
    sources = upper.indptr.searchsorted(chosen, "right") - 1
    positives = np.column_stack([sources, upper.indices[chosen]])
    if not len(positives):
        return positives, positives
    sides = _sides(upper)
    members, sizes = sides.argsort(kind="stable"), np.bincount(sides)
    ends = random.integers(2, size=(len(positives), _DRAWS_PER_NEGATIVE))
    kept, swapped = (np.take_along_axis(positives, end, axis=1) for end in (ends, 1 - ends))
    side = sides[swapped]
    drawn = members[(sizes.cumsum() - sizes)[side] + random.integers(sizes[side])]
    negatives = np.sort(np.stack([kept, drawn], axis=-1))
    unlinked = (upper[*negatives.reshape(-1, 2).T].reshape(kept.shape) == 0) & (kept != drawn)
    found = unlinked.any(axis=1)
    return positives[found], negatives[found, unlinked[found].argmax(axis=1)]


def _sides(upper: sparse.csr_array) -> Array:
    """Each node's side: its connected component, or its half of one that is bipartite.

    Two nodes are on the same side if a walk of even length connects them.
    """
    doubled = sparse.block_array([[None, upper], [upper, None]], format="csr")
    return np.asarray(connected_components(doubled, directed=False)[1][: upper.shape[0]])


def without_links(graph: Graph, pairs: Array) -> Graph:
    """A copy of the graph without the edges between these pairs, in either direction."""

    def keys(first: Array, second: Array) -> Array:
        low, high = np.minimum(first, second), np.maximum(first, second)
        return np.asarray(low.astype(np.int64) * graph.n_nodes + high)

    hidden, entries, edges = keys(*pairs.T), graph.adjacency.tocoo(copy=True), graph.edges
    entries.data[np.isin(keys(entries.row, entries.col), hidden)] = 0
    entries.eliminate_zeros()
    if edges is not None:
        edges = edges[~np.isin(keys(edges.sources, edges.targets), hidden)]
    return graph.replace(adjacency=entries.tocsr(), edges=edges, membership=None)


def link_auc(vectors: Array, positives: Array, negatives: Array) -> float:
    """The ROC-AUC of telling positive from negative pairs by their cosine similarity."""
    first, second = (unit_rows(vectors[ends]) for ends in np.vstack([positives, negatives]).T)
    return roc_auc(np.arange(len(first)) < len(positives), np.einsum("ij,ij->i", first, second))
