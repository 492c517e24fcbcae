"""Positions from an SVD of the affinity matrix. Only saved models have them; see `positions`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.features.base import FeatureMap
from selfgraph.features.degrees import random_walk, roles
from selfgraph.features.state import saved_as
from selfgraph.features.versions import refusal, structure_phrase, why_unrelated
from selfgraph.graph import Array, Graph
from selfgraph.index import NodeIndex

_ROLE_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class StructuralFeatures(FeatureMap, kind="structure"):
    """A node's position in the graph, beside its role features.

    A position is the node's row of the affinity matrix, log(1 + transition probability / target's
    popularity), projected on the top singular vectors of that matrix after diffusion. Those are
    kept by node id, so a later graph's new nodes are placed through their known neighbours.
    """

    ids: list[str] = saved_as("ids")
    popularity: Array = saved_as("popularity")
    factor: Array = saved_as("factor")
    """The singular vectors, with a row for each of `ids`."""
    edges: Array | None = saved_as("edges")
    """The fitted edges, kept only if the ids are row numbers, which do not identify a node."""

    def transform(self, graph: Graph) -> Array:
        undirected, rows = graph.undirected(), self._fitted_rows(graph)
        if reason := self._why_unrelated(undirected, rows):
            raise refusal(reason)
        walk = random_walk(undirected)
        return np.hstack(
            [self._positions(walk, rows), _ROLE_WEIGHT * roles(walk)], dtype=np.float32
        )

    def describe(self, graph: Graph) -> str:
        return structure_phrase(self._fitted_rows(graph))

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
        return why_unrelated(graph, rows, len(self.ids), self.edges)


@dataclass(frozen=True, eq=False)
class PositionalFeatures(StructuralFeatures, kind="positional"):
    """The positions alone, to go beside a few given columns. An unrelated graph gets zeros."""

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
