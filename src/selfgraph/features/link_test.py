"""Measure, without labels, how well each relation's hidden edges can be predicted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse

from selfgraph.features.relations import RelationScore, relation_weights, reweighted
from selfgraph.features.spectral import Spectrum, log_weighted, spectrum
from selfgraph.graph import Array, Graph
from selfgraph.graph.edges import adjacency_of
from selfgraph.sparse import BlockStore, StoredAdjacency
from selfgraph.sparse.streaming import map_ranges

_RANK, _ROUNDS = 32, 3
_HIDDEN_SHARE, _MAX_HIDDEN, _MIN_TESTED = 0.1, 4096, 50
_MAX_RANDOM_AUC = 0.55


@dataclass(frozen=True, eq=False)
class LinkTest:
    """A small spectral embedding of the graph without some edges, and how well it predicts them."""

    spectrum: Spectrum
    scores: list[RelationScore]

    @classmethod
    def run(cls, graph: Graph, store: BlockStore) -> Self:
        """The graph must have edges."""
        graph = log_weighted(graph, store)
        hidden, sizes = {}, {}
        for name, edges in _by_relation(graph, store):
            hidden[name] = _some_edges(graph, edges, store)
            sizes[name] = max(edges.nnz, _MIN_TESTED / _HIDDEN_SHARE)
        first = cls._trial(graph, hidden, store)
        if len(hidden) == 1 or (
            all(s.gain for s in first.scores) and not relation_weights(first.scores)
        ):
            return first
        # A large random relation hides the pattern of a small one, so try them at equal weight too.
        equal = {name: min(sizes.values()) / size for name, size in sizes.items()}
        trials = first, cls._trial(reweighted(graph, equal, store), hidden, store)
        best = max(trials, key=lambda trial: sum(score.gain for score in trial.scores))
        both = zip(*(trial.scores for trial in trials), strict=True)
        return cls(best.spectrum, [max(pair, key=lambda score: score.auc) for pair in both])

    @property
    def is_random(self) -> bool:
        """Whether every relation is surely about as unpredictable as chance."""
        return all(not s.gain and s.auc + s.margin < _MAX_RANDOM_AUC for s in self.scores)

    @classmethod
    def _trial(cls, graph: Graph, hidden: Mapping[str, Array], store: BlockStore) -> Self:
        edges, (sources, *ends) = graph.undirected(), np.hstack([*hidden.values()])
        # The shuffled pairs are hidden too, or in a dense graph they would have an advantage.
        removed = adjacency_of(np.tile(sources, 2), np.hstack(ends), graph.n_nodes, both_ways=True)
        kept = map_ranges(lambda rows, p: p - p.multiply(removed[rows]), edges.adjacency, store)
        rest = edges.replace(adjacency=kept)
        fitted = spectrum(rest if rest.n_edges else edges, store, _RANK, _ROUNDS)
        scores = [_score(fitted, name, pairs) for name, pairs in hidden.items()]
        return cls(fitted, store.context.group.broadcast_object(scores))


def _by_relation(graph: Graph, store: BlockStore) -> Iterator[tuple[str, sparse.csr_array]]:
    """Each relation's name, and its weighted edges in both directions."""
    edges = graph.undirected().replace(edges=graph.edges)
    relations = None if graph.edges is None else graph.edges.relations
    names = ["edges"] if relations is None else [*relations.categories]
    for name in names:
        others = {other: 0.0 for other in names if other != name}
        yield name, reweighted(edges, others, store).adjacency


def _some_edges(graph: Graph, edges: sparse.csr_array, store: BlockStore) -> Array:
    """Three rows: the sources of a few edges drawn by weight, their targets, and those shuffled."""
    size = min(int(_HIDDEN_SHARE * edges.nnz / 2), _MAX_HIDDEN)
    stored = StoredAdjacency(edges, store)
    heights = stored.sums.cumsum(0, dtype=torch.float64)
    drawn = torch.from_numpy(np.random.default_rng(0).random(size)).to(heights) * heights[-1]
    sources = torch.searchsorted(heights, drawn)
    targets = stored.draw(sources, 1 - (heights[sources] - drawn) / stored.sums[sources])
    pairs = torch.stack([sources, targets]).cpu().numpy()
    if (types := graph.index.types) is not None:  # Shuffling then keeps each end's type.
        pairs = np.where(types.codes[pairs[0]] > types.codes[pairs[1]], pairs[::-1], pairs)
    return np.vstack([pairs, np.roll(pairs[1], 1)])


def _score(fitted: Spectrum, name: str, hidden: Array) -> RelationScore:
    # Nothing could predict an edge that alone joins two components, as a tree's edges do.
    components = fitted.components[hidden]
    hidden = hidden[:, (components[0] == components[1]) & (components >= 0).all(axis=0)]
    if hidden.shape[1] < _MIN_TESTED:
        return RelationScore(name)
    sources, targets, others = (fitted.vectors(nodes).cpu().numpy() for nodes in hidden)
    real, shuffled = (sources * targets) @ fitted.signs, np.sort((sources * others) @ fitted.signs)
    ranks = np.searchsorted(shuffled, real, "left") + np.searchsorted(shuffled, real, "right")
    return RelationScore(name, float(np.mean(ranks)) / (2 * len(real)), len(real))
