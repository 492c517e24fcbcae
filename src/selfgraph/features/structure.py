"""Features that say which nodes each node is linked to, for graphs with few or no columns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.cells.ids import spelled
from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap
from selfgraph.features.degrees import random_walk, roles
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Graph
from selfgraph.index import NodeIndex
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
_LARGE_GRAPH = 2**16
_MIN_SHARED_FRACTION = 0.5  # Of nodes, or of edges, in a later version of the fitted graph.


@dataclass(frozen=True, eq=False)
class StructuralFeatures(FeatureMap, kind="structure"):
    """A node's position in the graph, beside its role features.

    A position is the node's row of the affinity matrix, log(1 + transition probability / target's
    popularity), projected on the top singular vectors of that matrix after diffusion. Those are
    kept by node id, so a later graph's new nodes are placed through their known neighbours.
    """

    rank: ClassVar[int] = 128

    ids: list[str] = saved_as("ids")
    popularity: Array = saved_as("popularity")
    factor: Array = saved_as("factor")
    """The singular vectors, with a row for each of `ids`."""
    edges: Array | None = saved_as("edges")
    """The fitted edges, kept only if the ids are row numbers, which do not identify a node."""

    @classmethod
    def fit(cls, graph: Graph, seed: int, budget: float = math.inf) -> Self:
        check_budget(cls.memory(graph), budget, ", or use `features='degrees'`")
        walk = random_walk(undirected := graph.undirected())
        popularity = walk.sum(axis=0) ** 0.75
        popularity /= popularity.sum()
        affinity = SparseMatrix.from_scipy(sparse.csr_array(normalize(_affinity(walk, popularity))))
        diffusion = ppr(Adjacency.from_graph(undirected), tolerance=0.05)
        # A larger graph has more directions of nearly equal weight, which take longer to separate.
        rounds = 6 if graph.n_nodes > _LARGE_GRAPH else 2
        factor = principal_directions(
            Chain([diffusion, affinity]), cls.rank, seed, rounds=rounds, centred=False
        )
        edges = (
            _edge_keys(undirected, np.arange(graph.n_nodes)) if graph.index.is_enumeration else None
        )
        return cls(spelled(graph.ids).to_pylist(), popularity, factor.numpy(), edges)

    @classmethod
    def memory(cls, graph: Graph) -> float:
        """About the bytes that fitting takes: it holds whole matrices, and copies of the edges."""
        return baseline_memory(graph) + 30 * cls.rank * graph.n_nodes + 40 * graph.adjacency.nnz

    def transform(self, graph: Graph) -> Array:
        undirected, rows = graph.undirected(), self._fitted_rows(graph)
        if reason := self._why_unrelated(undirected, rows):
            raise InputError(
                f"A model fitted without features cannot place this graph, as {reason}: "
                "fit on this graph, or fit with `features='roles'`, which carry over to any graph."
            )
        walk = random_walk(undirected)
        return np.hstack(
            [self._positions(walk, rows), _ROLE_WEIGHT * roles(walk)], dtype=np.float32
        )

    def describe(self, graph: Graph) -> str:
        new = np.count_nonzero(self._fitted_rows(graph) < 0)
        overlap = f" ({graph.n_nodes - new:,} nodes are known to the model and {new:,} are new)"
        return f"derived from the graph's structure{overlap if new else ''}"

    @cached_property
    def _index(self) -> NodeIndex:
        return NodeIndex(np.array(self.ids, object))

    def _fitted_rows(self, graph: Graph) -> Array:
        """Each node's row in the fitted graph, or −1."""
        return self._index.align(graph.index.ids)

    def _positions(self, walk: sparse.csr_array, rows: Array) -> Array:
        known = rows >= 0
        affinity = _affinity(walk[:, known], self.popularity[rows[known]])
        return np.asarray(normalize(affinity @ self.factor[rows[known]]), np.float32)

    def _why_unrelated(self, graph: Graph, rows: Array) -> str | None:
        """Why this is not a version of the fitted graph, or None if it is one."""
        known = rows >= 0
        # A graph that has only grown is still the fitted one, however much it has grown.
        if known.sum() < _MIN_SHARED_FRACTION * min(len(rows), len(self.ids)):
            return f"only {known.sum():,} of its {len(rows):,} nodes were in the fitted graph"
        if self.edges is not None and self._shared_edges(graph, rows) < _MIN_SHARED_FRACTION:
            return "its ids are row numbers and its edges are not the fitted graph's"
        return None

    def _shared_edges(self, graph: Graph, rows: Array) -> float:
        """The Jaccard overlap of the old and new edges, among the nodes of both graphs."""
        assert self.edges is not None
        old = self.edges[np.isin(np.divmod(self.edges, 2**32), rows).all(axis=0)]
        new = _edge_keys(graph, rows)
        both = np.isin(new, old, assume_unique=True).sum()
        either = len(old) + len(new) - both
        return both / either if either else float(len(rows) == len(self.ids))


@dataclass(frozen=True, eq=False)
class PositionalFeatures(StructuralFeatures, kind="positional"):
    """The positions alone, to go beside a few given columns. An unrelated graph gets zeros."""

    rank = 64

    def transform(self, graph: Graph) -> Array:
        undirected, rows = graph.undirected(), self._fitted_rows(graph)
        if self._why_unrelated(undirected, rows):
            return np.zeros((graph.n_nodes, self.factor.shape[1]), np.float32)
        return self._positions(random_walk(undirected), rows)

    def describe(self, graph: Graph) -> str:
        if reason := self._why_unrelated(graph, self._fitted_rows(graph)):
            return f"none from the fitted graph's structure, as {reason}"
        return f"more {super().describe(graph)}"

    def problems(self, graph: Graph) -> list[str]:
        reason = self._why_unrelated(graph, self._fitted_rows(graph))
        return [f"This graph gets no positional features, as {reason}."] if reason else []


def _affinity(walk: sparse.csr_array, popularity: Array) -> sparse.csr_array:
    """log(1 + probability / popularity), which goes to zero with the edge's weight."""
    affinity = walk.copy()
    affinity.data = np.log1p(walk.data / popularity[walk.indices])
    return affinity


def _edge_keys(graph: Graph, rows: Array) -> Array:
    """One integer for each edge between known nodes."""
    pairs = graph.undirected().adjacency.nonzero()
    sources, targets = (rows[ends].astype(np.int64) for ends in pairs)
    keys: Array = (sources * 2**32 + targets)[(sources >= 0) & (sources < targets)]
    return keys
