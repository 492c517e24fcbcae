"""The `rows` strategy: features are propagated once, so that a step's cost is constant."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Graph, Matrix
from selfgraph.sparse import (
    BlockStore,
    DenseMatrix,
    NodeFeatures,
    Operator,
    RowIndex,
    Segments,
    StoredMatrix,
    matmul,
    principal_directions,
)
from selfgraph.training.batch import Batch
from selfgraph.training.encoded import EncodedGraph
from selfgraph.training.method import Method
from selfgraph.training.views import stored_views

_POOL_VALUES = 2**25  # Rows times width of the pool. A small pool would be memorised.
_MAX_SHUFFLES = 4
_MAX_FEATURES = 512  # Wider features are reduced before they are propagated.


@dataclass(frozen=True, eq=False)
class PropagatedFeatures(NodeFeatures):
    """Some rows of MX for each view M: all that an encoder of one layer reads.

    Wide features are held as MXQ, where the columns of `basis`, Q, are their principal directions.
    """

    products: Mapping[Operator, Tensor] = field(default_factory=dict)
    basis: Tensor | None = None
    corrupted: Self | None = None
    """The same for features whose rows were shuffled first."""

    def propagate(self, view: Operator, weight: Tensor) -> Tensor:
        reduced = weight if self.basis is None else matmul(self.basis.T, weight)
        return matmul(self.products[view], reduced)

    def with_shuffled(self, order: Tensor) -> tuple[Self, Self]:
        assert self.corrupted is not None
        return self, self.corrupted


class RowPool:
    """For `count` random nodes, each view's product with the features and with a few shuffles.

    Each of its `items` is a node, with one of the shuffles for its negative.
    """

    def __init__(
        self, method: Method, encoded: EncodedGraph, dtype: torch.dtype, seed: int
    ) -> None:
        store, random = encoded.store, np.random.default_rng(seed)
        # A step reads no edges, so its views are placeholders that tell the products apart.
        lone = Batch.whole(Graph([[0]]), np.empty((1, 0)), dtype, store.device)
        self._template = replace(
            lone, views=tuple(copy(lone.adjacency.weights) for _ in method.branches)
        )
        views = dict(zip(self._template.views, stored_views(method, encoded), strict=True))
        store = store.beside(pool_memory(method, encoded))
        features, basis = _reduced_features(encoded.features, store, seed)
        self.count, n_shuffles = _pool_shape(encoded)
        pool = random.permutation(store.n_rows)[: self.count]

        def pooled(matrix: StoredMatrix) -> dict[Operator, Tensor]:
            return {key: view(matrix)(pool).to(dtype) for key, view in views.items()}

        self._clean = pooled(features)
        orders = (random.permutation(store.n_rows) for _ in range(n_shuffles))
        shuffled = [pooled(features.map_panels(order=order)) for order in orders]
        self._corrupted = {v: torch.cat([each[v] for each in shuffled]) for v in self._clean}
        self._basis = None if basis is None else basis.to(dtype)
        self.items = torch.arange(self.count * n_shuffles, device=store.device)

    def select(self, items: Tensor) -> Batch:
        clean = self._rows(self._clean, items % self.count)
        features = replace(clean, corrupted=self._rows(self._corrupted, items))
        return replace(self._template, features=features, graphs=Segments.shard(items))

    def _rows(self, products: dict[Operator, Tensor], rows: Tensor) -> PropagatedFeatures:
        taken = {view: product.index_select(0, rows) for view, product in products.items()}
        first = DenseMatrix(taken[self._template.views[0]])
        return PropagatedFeatures(first, products=taken, basis=self._basis)


def pool_memory(method: Method, encoded: EncodedGraph) -> int:
    """The bytes that a `RowPool` takes, with one copy of its shuffles."""
    count, n_shuffles = _pool_shape(encoded)
    width = min(encoded.features.shape[1], _MAX_FEATURES)
    return int(4 * count * width * len(method.branches) * (1 + 2 * n_shuffles))


def _pool_shape(encoded: EncodedGraph) -> tuple[int, int]:
    """The numbers of nodes and of shuffles."""
    n_nodes, width = encoded.features.shape
    most = _POOL_VALUES // min(max(width, 128), _MAX_FEATURES)
    return min(most, n_nodes), min(_MAX_SHUFFLES, math.ceil(most / n_nodes))


def _reduced_features(
    features: Matrix, store: BlockStore, seed: int
) -> tuple[StoredMatrix, Tensor | None]:
    """The stored features and, if they were reduced by an SVD, the basis that was used."""
    basis = None
    if features.shape[1] > _MAX_FEATURES:
        sample = store.read_features(features, store.sample).matrix
        basis = principal_directions(sample, _MAX_FEATURES, seed, store.device, centred=False)
        store.context.group.broadcast(basis)

    def reduced(nodes: RowIndex) -> Tensor:
        rows = store.read_features(features, nodes)
        return rows.to_dense() if basis is None else rows @ basis

    return store.materialize(reduced), basis
