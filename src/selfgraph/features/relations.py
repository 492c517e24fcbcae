"""Measure how well each relation's hidden edges can be predicted, and weight the edges by that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from selfgraph.features.spectral import Spectrum, spectrum
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array, Graph
from selfgraph.graph.edges import adjacency_of
from selfgraph.sparse import BlockStore

_RANK, _ROUNDS = 32, 3
_HIDDEN_SHARE, _MAX_HIDDEN, _MIN_TESTED = 0.1, 4096, 50
_MARGIN = 2.5  # Standard errors, by which an AUC must beat chance.
_FULL_WEIGHT_GAIN = 0.1  # A relation that beats chance by this much AUC gets the full weight.
_MIN_WEIGHT = 0.02
_MAX_RANDOM_AUC = 0.55


@dataclass(frozen=True)
class RelationScore(Saved, kind="relation score"):
    """How well positions that were fitted without some of a relation's edges predict those."""

    name: str | None = saved_as("name")
    """None stands for all the edges of a graph with one relation."""
    auc: float = saved_as("auc")
    """Against pairs of the same nodes, shuffled, so that degrees and types predict nothing."""
    tested: int = saved_as("tested")

    @property
    def margin(self) -> float:
        """How far off the AUC may be by chance."""
        return _MARGIN / math.sqrt(6 * self.tested)

    @property
    def gain(self) -> float:
        """By how much the AUC surely beats chance."""
        return max(0, self.auc - 0.5 - self.margin)


@dataclass(frozen=True, eq=False)
class LinkTest:
    """A small spectral embedding of the graph without some edges, and how well it predicts them."""

    spectrum: Spectrum
    scores: list[RelationScore]
    """For each relation that has enough edges on cycles to be tested."""
    is_random: bool
    """Whether every relation was tested, and is surely about as unpredictable as chance."""

    @classmethod
    def run(cls, graph: Graph, store: BlockStore) -> Self:
        """The graph must have edges."""
        names, edges = _relation_names(graph), graph.undirected()
        hidden = [_some_edges(graph, edges.adjacency, code) for code in range(len(names))]
        sources, targets = np.hstack(hidden)
        removed = adjacency_of(sources, targets, graph.n_nodes, both_ways=True)
        rest = edges.replace(adjacency=edges.adjacency - edges.adjacency.multiply(removed))
        fitted = spectrum(rest if rest.n_edges else edges, store, _RANK, _ROUNDS)
        scores = [each for each in map(partial(_score, fitted), names, hidden) if each]
        scores = store.context.group.broadcast_object(scores)
        random = [s for s in scores if not s.gain and s.auc + s.margin < _MAX_RANDOM_AUC]
        return cls(fitted, scores, len(random) == len(names))


def _score(fitted: Spectrum, name: str | None, pairs: Array) -> RelationScore | None:
    # Nothing could predict an edge that alone joins two components, as a tree's edges do.
    first, second = fitted.components[pairs]
    pairs = pairs[:, (first == second) & (first >= 0)]
    if pairs.shape[1] < _MIN_TESTED:
        return None
    left, right = (fitted.vectors(ends).cpu().numpy() for ends in pairs)
    real = (left * right) @ fitted.signs
    shuffled = np.sort((left * np.roll(right, 1, axis=0)) @ fitted.signs)
    ranks = np.searchsorted(shuffled, real, "left") + np.searchsorted(shuffled, real, "right")
    return RelationScore(name, float(np.mean(ranks)) / (2 * len(real)), len(real))


def relation_weights(scores: Sequence[RelationScore]) -> dict[str, float]:
    """The weight of each relation that counts for less than the best one."""
    full = min(_FULL_WEIGHT_GAIN, max((score.gain for score in scores), default=0))
    weak = [score for score in scores if score.gain < full]
    return {str(score.name): max(score.gain / full, _MIN_WEIGHT) for score in weak}


def reweighted(graph: Graph, scores: Sequence[RelationScore]) -> Graph:
    """The graph with each edge multiplied by the largest weight among its relations."""
    weights = relation_weights(scores)
    if not weights or graph.edges is None or (relations := graph.edges.relations) is None:
        return graph
    by_edge = np.array([weights.get(name, 1.0) for name in relations.categories])[relations.codes]
    factors = sparse.csr_array(graph.adjacency.shape)
    for weight in np.unique(by_edge):
        ends = graph.edges.sources[by_edge == weight], graph.edges.targets[by_edge == weight]
        factors = factors.maximum(weight * adjacency_of(*ends, graph.n_nodes, not graph.directed))
    return graph.replace(adjacency=sparse.csr_array(graph.adjacency.multiply(factors)))


def _relation_names(graph: Graph) -> Sequence[str | None]:
    relations = None if graph.edges is None else graph.edges.relations
    several = relations is not None and len(relations.categories) > 1
    return list(relations.categories) if relations is not None and several else [None]


def _some_edges(graph: Graph, adjacency: sparse.csr_array, code: int) -> Array:
    """The two ends of a random few of a relation's edges. The order of listing does not matter."""
    count = adjacency.nnz // 2
    if graph.edges is not None and len(_relation_names(graph)) > 1:
        assert graph.edges.relations is not None
        own = graph.edges.relations.codes == code
        adjacency = adjacency_of(graph.edges.sources[own], graph.edges.targets[own], graph.n_nodes)
        count = adjacency.nnz
    size = min(int(_HIDDEN_SHARE * count), _MAX_HIDDEN)
    entries = np.random.default_rng(0).choice(adjacency.nnz, size, replace=False)
    pairs = np.array(
        [adjacency.indptr.searchsorted(entries, "right") - 1, adjacency.indices[entries]]
    )
    if (types := graph.index.types) is not None:  # Shuffling then keeps each end's type.
        pairs = np.where(types.codes[pairs[0]] > types.codes[pairs[1]], pairs[::-1], pairs)
    return pairs
