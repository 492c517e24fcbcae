"""Training on rows: the features are propagated once, and a step's cost is then constant."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from selfgraph.sparse import (
    Chain,
    DenseMatrix,
    Gather,
    Operator,
    PropagatedFeatures,
    RowIndex,
    Segments,
    StoredMatrix,
    principal_directions,
)
from selfgraph.training.batch import Batch
from selfgraph.training.encoded import EncodedGraph
from selfgraph.training.method import Method

_POOL_VALUES = 2**25  # Of the propagated rows that are kept to train on. Too few are memorised.
_MOST_SHUFFLES = 4
_WIDEST = 512  # Wider features are reduced before they are propagated.


class RowPool:
    """For `count` random nodes, each view's product with the features and with a few shuffles.

    Each of its `items` is a node, with one of the shuffles for its negative.
    """

    def __init__(
        self, method: Method, encoded: EncodedGraph, dtype: torch.dtype, seed: int
    ) -> None:
        store, random = encoded.store, np.random.default_rng(seed)
        self._edges = method.prepare(encoded.edges_batch())
        features, basis = _narrowed(encoded, seed)

        def shuffle(count: int | None = None) -> Gather:
            order = torch.from_numpy(random.permutation(store.n_rows)[:count])
            return Gather(order.to(store.device), store.n_rows)

        most = _POOL_VALUES // min(max(encoded.features.shape[1], 128), _WIDEST)
        pool = shuffle(most)
        shuffles = [shuffle() for _ in range(min(_MOST_SHUFFLES, math.ceil(most / store.n_rows)))]

        def pooled(*factors: Operator) -> Tensor:
            return store.propagate(Chain([pool, *factors]), features)(slice(None)).to(dtype)

        views = self._edges.views
        self._clean = {view: pooled(view) for view in views}
        self._corrupted = {view: torch.cat([pooled(view, s) for s in shuffles]) for view in views}
        self._basis = None if basis is None else basis.to(dtype)
        self.count = pool.shape[0]
        self.items = torch.arange(self.count * len(shuffles), device=store.device)

    def select(self, items: Tensor) -> Batch:
        clean = self._rows(self._clean, items % self.count)
        features = replace(clean, corrupted=self._rows(self._corrupted, items))
        return replace(self._edges, features=features, graphs=Segments.part(items))

    def _rows(self, products: dict[Operator, Tensor], rows: Tensor) -> PropagatedFeatures:
        taken = {view: product.index_select(0, rows) for view, product in products.items()}
        first = DenseMatrix(taken[self._edges.views[0]])
        return PropagatedFeatures(first, products=taken, basis=self._basis)


def _narrowed(encoded: EncodedGraph, seed: int) -> tuple[StoredMatrix, Tensor | None]:
    """The features, stored. Wide ones are reduced to their main directions, which come too."""
    store, basis = encoded.store, None
    if encoded.features.shape[1] > _WIDEST:
        sample = store.read_features(encoded.features, store.sample).matrix
        basis = principal_directions(sample, _WIDEST, seed, store.device, centred=False)
        store.context.group.broadcast(basis)

    def reduced(nodes: RowIndex) -> Tensor:
        rows = store.read_features(encoded.features, nodes)
        return rows.to_dense() if basis is None else rows @ basis

    return store.materialize(reduced), basis
