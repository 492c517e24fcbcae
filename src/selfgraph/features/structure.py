"""Features for a graph that has none. Shuffling equal rows would teach an encoder nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap
from selfgraph.features.degrees import Roles, random_walk
from selfgraph.graph import Array, Graph

_RANK = 128
_ROLE_WEIGHT = 0.5
_ENOUGH = 0.5  # The share of nodes, or of edges, that makes a graph the fitted one, changed.


@dataclass(frozen=True, eq=False)
class Structure(FeatureMap):
    """Whom a node is linked to, beside its role.

    The edges' log(1 + transition probability / target's popularity) is reduced by SVD. The right
    factor is kept by node id, so that a later graph's nodes are placed through known neighbours.
    """

    ids: list[str]
    popularity: Array
    factor: Array
    edges: Array | None
    """The fitted edges, kept only if the ids are row numbers, which do not identify a node."""

    @classmethod
    def fit(cls, graph: Graph, seed: int) -> Self:
        walk = random_walk(graph)
        popularity = walk.sum(axis=0) ** 0.75
        popularity /= popularity.sum()
        rank = min(_RANK, graph.n_nodes)
        _, _, right = randomized_svd(_affinity(walk, popularity), rank, n_iter=4, random_state=seed)
        edges = _edge_keys(walk, np.arange(graph.n_nodes)) if _are_row_numbers(graph.ids) else None
        return cls(
            [str(node) for node in graph.ids], popularity, np.ascontiguousarray(right.T), edges
        )

    def transform(self, graph: Graph) -> Array:
        walk, places = random_walk(graph), self._places(graph)
        self._check_overlap(walk, places)
        known = places >= 0
        affinity = _affinity(walk[:, known], self.popularity[places[known]])
        structure = normalize(affinity @ self.factor[places[known]])
        return np.hstack([structure, _ROLE_WEIGHT * Roles().transform(graph)], dtype=np.float32)

    def describe(self, graph: Graph) -> str:
        new = np.count_nonzero(self._places(graph) < 0)
        overlap = f" ({graph.n_nodes - new:,} nodes are known to the model and {new:,} are new)"
        return f"derived from the graph's structure{overlap if new else ''}"

    def _places(self, graph: Graph) -> Array:
        """Each node's row in the fitted graph, or −1."""
        return pd.Index(self.ids).get_indexer(pd.Index(graph.ids).astype(str))

    def _check_overlap(self, walk: sparse.csr_array, places: Array) -> None:
        known = places >= 0
        # A graph that has only grown is still the fitted one, however much it has grown.
        if known.sum() < _ENOUGH * min(len(places), len(self.ids)):
            reason = f"only {known.sum():,} of its {len(places):,} nodes were in the fitted graph"
        elif self.edges is not None and self._shared_edges(walk, places) < _ENOUGH:
            reason = "its ids are row numbers and its edges are not the fitted graph's"
        else:
            return
        raise InputError(
            f"A model fitted without features cannot place this graph, as {reason}: "
            "fit on this graph, or fit with features='roles', which carry over to any graph."
        )

    def _shared_edges(self, walk: sparse.csr_array, places: Array) -> float:
        """The Jaccard overlap of the old and new edges, among the nodes of both graphs."""
        assert self.edges is not None
        old = self.edges[np.isin(np.divmod(self.edges, 2**32), places).all(axis=0)]
        new = _edge_keys(walk, places)
        both = np.isin(new, old, assume_unique=True).sum()
        either = len(old) + len(new) - both
        return both / either if either else float(len(places) == len(self.ids))


def _affinity(walk: sparse.csr_array, popularity: Array) -> sparse.csr_array:
    """log(1 + ratio), unlike its logarithm, fades to nothing as an edge grows light."""
    affinity = walk.copy()
    affinity.data = np.log1p(walk.data / popularity[walk.indices])
    return affinity


def _are_row_numbers(ids: Array) -> bool:
    """Whether the ids count up from about zero, as those of many unrelated graphs do."""
    numbers = pd.to_numeric(pd.Series(ids), errors="coerce")
    return bool(numbers.between(0, 2 * len(ids) + 1).all())


def _edge_keys(walk: sparse.csr_array, places: Array) -> Array:
    """One integer for each edge between known nodes."""
    sources, targets = (places[ends].astype(np.int64) for ends in walk.nonzero())
    keys: Array = (sources * 2**32 + targets)[(sources >= 0) & (sources < targets)]
    return keys
