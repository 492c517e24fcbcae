"""Features for a graph that has none. Shuffling equal rows would teach an encoder nothing."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap
from selfgraph.features.degrees import random_walk, roles
from selfgraph.graph import Array, Graph
from selfgraph.memory import check_budget
from selfgraph.sparse import (
    Adjacency,
    Chain,
    SparseMatrix,
    baseline_memory,
    ppr,
    principal_directions,
)

_ROLE_WEIGHT = 0.5
_LARGE = 2**16
_ENOUGH = 0.5  # The share of nodes, or of edges, that makes a graph the fitted one, changed.


@dataclass(frozen=True, eq=False)
class Structure(FeatureMap):
    """Whom a node is linked to, beside its role.

    The edges' log(1 + transition probability / target's popularity) is reduced to the axes in
    which its diffusion varies most. They are kept by node id, so that a later graph's nodes are
    placed through known neighbours.
    """

    rank: ClassVar[int] = 128

    ids: list[str]
    popularity: Array
    factor: Array
    edges: Array | None
    """The fitted edges, kept only if the ids are row numbers, which do not identify a node."""

    @classmethod
    def fit(cls, graph: Graph, seed: int, budget: float = math.inf) -> Self:
        check_budget(cls.memory(graph), budget, ", or use features='degrees'")
        walk = random_walk(links := graph.undirected())
        popularity = walk.sum(axis=0) ** 0.75
        popularity /= popularity.sum()
        affinity = SparseMatrix.from_scipy(sparse.csr_array(normalize(_affinity(walk, popularity))))
        diffusion = ppr(Adjacency.from_graph(links), tolerance=0.05)
        # A larger graph has more directions of nearly equal weight, which take longer to part.
        rounds = 6 if graph.n_nodes > _LARGE else 2
        factor = principal_directions(
            Chain([diffusion, affinity]), cls.rank, seed, rounds=rounds, centred=False
        )
        edges = _edge_keys(links, np.arange(graph.n_nodes)) if _are_row_numbers(graph.ids) else None
        return cls(list(map(str, graph.ids)), popularity, factor.numpy(), edges)

    @classmethod
    def memory(cls, graph: Graph) -> float:
        """About the bytes that fitting takes: it holds whole matrices, and copies of the edges."""
        return baseline_memory(graph) + 30 * cls.rank * graph.n_nodes + 40 * graph.adjacency.nnz

    def transform(self, graph: Graph) -> Array:
        links, places = graph.undirected(), self._places(graph)
        if reason := self._unrelated(links, places):
            raise InputError(
                f"A model fitted without features cannot place this graph, as {reason}: "
                "fit on this graph, or fit with features='roles', which carry over to any graph."
            )
        walk = random_walk(links)
        return np.hstack([self._placed(walk, places), _ROLE_WEIGHT * roles(walk)], dtype=np.float32)

    def describe(self, graph: Graph) -> str:
        new = np.count_nonzero(self._places(graph) < 0)
        overlap = f" ({graph.n_nodes - new:,} nodes are known to the model and {new:,} are new)"
        return f"derived from the graph's structure{overlap if new else ''}"

    def _places(self, graph: Graph) -> Array:
        """Each node's row in the fitted graph, or −1."""
        return pd.Index(self.ids).get_indexer(pd.Index(graph.ids).astype(str))

    def _placed(self, walk: sparse.csr_array, places: Array) -> Array:
        known = places >= 0
        affinity = _affinity(walk[:, known], self.popularity[places[known]])
        return np.asarray(normalize(affinity @ self.factor[places[known]]), np.float32)

    def _unrelated(self, graph: Graph, places: Array) -> str | None:
        """Why this is not the fitted graph, changed; or None if it is."""
        known = places >= 0
        # A graph that has only grown is still the fitted one, however much it has grown.
        if known.sum() < _ENOUGH * min(len(places), len(self.ids)):
            return f"only {known.sum():,} of its {len(places):,} nodes were in the fitted graph"
        if self.edges is not None and self._shared_edges(graph, places) < _ENOUGH:
            return "its ids are row numbers and its edges are not the fitted graph's"
        return None

    def _shared_edges(self, graph: Graph, places: Array) -> float:
        """The Jaccard overlap of the old and new edges, among the nodes of both graphs."""
        assert self.edges is not None
        old = self.edges[np.isin(np.divmod(self.edges, 2**32), places).all(axis=0)]
        new = _edge_keys(graph, places)
        both = np.isin(new, old, assume_unique=True).sum()
        either = len(old) + len(new) - both
        return both / either if either else float(len(places) == len(self.ids))


@dataclass(frozen=True, eq=False)
class Places(Structure):
    """Whom a node is linked to, as a help to a few columns. An unrelated graph does without."""

    rank = 64

    def transform(self, graph: Graph) -> Array:
        links, places = graph.undirected(), self._places(graph)
        if self._unrelated(links, places):
            return np.zeros((graph.n_nodes, self.factor.shape[1]), np.float32)
        return self._placed(random_walk(links), places)

    def describe(self, graph: Graph) -> str:
        if reason := self._unrelated(graph, self._places(graph)):
            return f"none from the fitted graph's structure, as {reason}"
        return f"more {super().describe(graph)}"


def _affinity(walk: sparse.csr_array, popularity: Array) -> sparse.csr_array:
    """log(1 + ratio), unlike its logarithm, fades to nothing as an edge grows light."""
    affinity = walk.copy()
    affinity.data = np.log1p(walk.data / popularity[walk.indices])
    return affinity


def _are_row_numbers(ids: Array) -> bool:
    """Whether the ids count up from about zero, as those of many unrelated graphs do."""
    # Failing to parse is slow, and the first few nearly always settle it.
    parts = (pd.to_numeric(pd.Series(some), errors="coerce") for some in (ids[:100], ids))
    return all(numbers.between(0, 2 * len(ids) + 1).all() for numbers in parts)


def _edge_keys(graph: Graph, places: Array) -> Array:
    """One integer for each edge between known nodes."""
    pairs = graph.undirected().adjacency.nonzero()
    sources, targets = (places[ends].astype(np.int64) for ends in pairs)
    keys: Array = (sources * 2**32 + targets)[(sources >= 0) & (sources < targets)]
    return keys
