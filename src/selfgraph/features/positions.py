"""Where each node is in the graph, as a vector that the model keeps by the node's id."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap
from selfgraph.features.degrees import random_walk, roles
from selfgraph.features.hashing import rows_in
from selfgraph.features.missing import fill_from_neighbors, nonzero_rows
from selfgraph.features.relations import reweighted
from selfgraph.features.spectral import log_weighted, random_by_component, spectrum
from selfgraph.features.state import saved_as
from selfgraph.features.versions import edge_keys, refusal, structure_phrase, why_unrelated
from selfgraph.graph import Array, Graph
from selfgraph.sparse import BlockStore, RowIndex, RowSource, StoredAdjacency, aligning_map
from selfgraph.sparse.streaming import row_ranges

RANK = 128
_ROUNDS, _GUESSED_ROUNDS, _REFIT_ROUNDS = 4, 2, 1
ROLE_WEIGHT = 0.5
_CHECKED_NODES = 4096


@dataclass(frozen=True, eq=False)
class Positions(FeatureMap, kind="positions"):
    """A spectral embedding of the fitted graph. New nodes are placed through their neighbours.

    As a feature matrix it has the role features beside it, and a node that cannot be placed gets
    a random position. The default model reads `place` instead.
    """

    hashes: Array = saved_as("hashes")
    """Of the ids of the fitted graph's nodes."""
    vectors: Array = saved_as("vectors")
    """A float16 row for each of `hashes`: of unit length, or zeros in a small component."""
    edges: Array | None = saved_as("edges")
    """Keys of some fitted edges, if the ids are row numbers, which identify no node."""
    required: bool = saved_as("required")
    """Whether they were asked for, or are the only features. An unrelated graph is then refused."""

    @classmethod
    def fit(
        cls,
        graph: Graph,
        store: BlockStore,
        required: bool,
        rank: int = RANK,
        relation_weights: Mapping[str, float] | None = None,
        guess: RowSource | None = None,
    ) -> Self:
        """With a `guess` of the first axes, it takes half the time, and the last are rougher."""
        edges = _weighted_edges(graph, relation_weights, store)
        if graph.n_edges:
            found = spectrum(edges, store, rank, _GUESSED_ROUNDS if guess else _ROUNDS, guess)
            return cls._of(edges, found.vectors, store, required)
        zeros = torch.zeros(1, rank).expand(graph.n_nodes, -1)
        return cls._of(edges, lambda rows: zeros[rows], store, required)

    def refit(
        self, graph: Graph, store: BlockStore, relation_weights: Mapping[str, float] | None = None
    ) -> Self:
        """The positions in a later version of the graph, found from these and aligned with them."""
        if not graph.n_edges:
            return self
        if reason := self._why_unrelated(graph, fitted := self._fitted_rows(graph), refit=True):
            raise InputError(
                f"A refit cannot keep this graph in the previous model's space, as {reason}: "
                "fit without `previous=`."
            )
        edges = _weighted_edges(graph, relation_weights, store)
        before = store.materialize(self._filled(fitted, StoredAdjacency.from_graph(edges, store)))
        now = spectrum(edges, store, self.width, _REFIT_ROUNDS, before).vectors
        gram = store.cross(now, now)
        matrix = aligning_map(gram, store.cross(now, before), float(gram.trace()))
        return self._of(edges, lambda rows: normalize(now(rows) @ matrix), store, self.required)

    @classmethod
    def _of(cls, edges: Graph, positions: RowSource, store: BlockStore, required: bool) -> Self:
        keys = None
        if edges.index.is_enumeration:
            keys = edge_keys(edges, np.arange(edges.n_nodes), _sampling_step(edges.n_nodes))
        return cls(edges.index.hashes, store.collect(lambda r: positions(r).half()), keys, required)

    @property
    def width(self) -> int:
        return int(self.vectors.shape[1])

    def place(self, graph: Graph, edges: StoredAdjacency) -> RowSource:
        """Each node's position, or zeros if neither it nor any node near it has one."""
        fitted = self._fitted_rows(graph)
        if reason := self._why_unrelated(graph, fitted):
            if self.required:
                raise refusal(reason)
            fitted[:] = -1
        return self._filled(fitted, edges)

    def recognizes(self, graph: Graph, refit: bool) -> bool:
        return self._why_unrelated(graph, self._fitted_rows(graph), refit) is None

    def _filled(self, fitted: Array, edges: StoredAdjacency) -> RowSource:
        store = edges.store

        def stored(rows: RowIndex) -> Tensor:
            vectors = store.read(self.vectors, fitted[rows]).float()
            return vectors.mul_(torch.from_numpy(fitted[rows, None] >= 0).to(store.device))

        # A node that had no position at `fit` may have been linked to one that has since.
        new = (fitted < 0) | ~nonzero_rows(self.vectors)[fitted]
        filled: RowSource = stored
        ranges = row_ranges(edges.edges) if new.any() else ()
        if not all(new[part[new[rows]].indices].all() for rows, part in ranges):
            filled = fill_from_neighbors(stored, new, edges)
        return lambda rows: normalize(filled(rows))

    def transform(self, graph: Graph) -> Array:
        graph, store = graph.undirected(), BlockStore.in_memory(graph.n_nodes)
        positions = self.place(graph, StoredAdjacency.from_graph(graph, store))(slice(None))
        if (unplaced := ~positions.any(1)).any():
            positions[unplaced] = random_by_component(graph, self.width)(unplaced.numpy())
        return np.hstack([positions, ROLE_WEIGHT * roles(random_walk(graph))], dtype=np.float32)

    def describe(self, graph: Graph) -> str:
        fitted = self._fitted_rows(graph)
        if reason := self._why_unrelated(graph, fitted):
            return f"none from the fitted graph's structure, as {reason}"
        phrase = structure_phrase(fitted)
        return phrase if self.required else f"more {phrase}"

    def problems(self, graph: Graph) -> list[str]:
        reason = self._why_unrelated(graph, self._fitted_rows(graph))
        if reason is None or self.required:  # If they are required, `place` raises an error.
            return []
        return [f"This graph gets no positional features, as {reason}."]

    def _fitted_rows(self, graph: Graph) -> Array:
        """Each node's row in the fitted graph, or −1."""
        return rows_in(self.hashes, graph.index.hashes)

    def _why_unrelated(self, graph: Graph, fitted: Array, refit: bool = False) -> str | None:
        n_fitted = len(self.hashes)
        return why_unrelated(graph, fitted, n_fitted, self.edges, _sampling_step(n_fitted), refit)


def _weighted_edges(
    graph: Graph, relation_weights: Mapping[str, float] | None, store: BlockStore
) -> Graph:
    return reweighted(log_weighted(graph, store), relation_weights or {}, store).undirected()


def _sampling_step(n_nodes: int) -> int:
    return 1 + n_nodes // _CHECKED_NODES
