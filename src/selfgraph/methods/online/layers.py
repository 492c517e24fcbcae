"""The papers' encoders for new nodes. Each layer stores what it reads of the known nodes."""

from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.methods.online.diffusion import OnlineDiffusion
from selfgraph.methods.online.edges import NewEdges
from selfgraph.methods.online.maps import as_array, used_columns
from selfgraph.methods.online.nodes import Embed, NewNodes
from selfgraph.nn import FixedLayer, Layer, Stack
from selfgraph.nn.layers import Convolution
from selfgraph.sparse import (
    Adjacency,
    BlockStore,
    HiddenFeatures,
    Normalization,
    Series,
    SparseMatrix,
    StoredAdjacency,
)
from selfgraph.training import EncodedGraph, Method
from selfgraph.training.inference import InputSource, layer_inputs


def online_method(method: Method, encoded: EncodedGraph) -> Embed:
    if not (series := method.eval().local_series()):
        raise InputError(
            "Your own encoder, a view of distances and a `threshold=` each need the whole graph "
            "to embed a node: use `transform`."
        )
    branches = [
        _OnlineEncoder(*side, encoded) for side in zip(method.branches, series, strict=True)
    ]

    @torch.no_grad()
    def embed(new: NewNodes) -> Array:
        return method.join(branch(new) for branch in branches).numpy()

    return embed


class _OnlineEncoder:
    def __init__(self, encoder: torch.nn.Module, series: Series, encoded: EncodedGraph) -> None:
        assert isinstance(encoder, Stack)
        known = encoded.edges
        sources = layer_inputs(encoder, partial(known.propagate, series), encoded)
        self.layers: list[_OnlineFixedLayer | _OnlineAttention] = []
        for layer, inputs in zip(encoder.layers, sources, strict=False):
            assert isinstance(layer, Layer)
            if isinstance(layer, FixedLayer):
                self.layers.append(_OnlineFixedLayer(layer, inputs, series, known))
            else:
                self.layers.append(_OnlineAttention(layer, inputs, series.step, known.store))
        first, self.feedback = self.layers[0], None
        is_gcn = isinstance(first.layer, Convolution) and series.step is Adjacency.normalized
        if is_gcn and [*series.weights] == [0, 1] and encoder.depth > 1 and known.symmetric:
            assert isinstance(first, _OnlineFixedLayer)
            self.feedback = _Feedback(first, known)

    def __call__(self, new: NewNodes) -> Tensor:
        rows = torch.from_numpy(new.features)
        for index, layer in enumerate(self.layers):
            change = self.feedback(new) if self.feedback and index == 1 else None
            rows = layer.layer.finish(layer.mix(new.incoming, rows, change))
        return rows


class _OnlineFixedLayer:
    def __init__(
        self, layer: FixedLayer, inputs: InputSource, series: Series, known: StoredAdjacency
    ) -> None:
        self.layer, self.weight = layer, as_array(layer.weight)
        self.diffuse = OnlineDiffusion(series, known, lambda rows: inputs(rows) @ layer.weight)

    def project(self, rows: Array) -> Array:
        values, columns = used_columns(rows)
        return np.asarray(values @ self.weight[columns])

    def mix(self, edges: NewEdges, rows: Tensor, change: Array | None) -> Tensor:
        """`change` is added to the weighted sum of the neighbours' inputs."""
        propagated = self.diffuse(edges, self.project(rows.numpy()))
        if change is not None:
            propagated += change @ self.weight
        return self.layer.merge(lambda: HiddenFeatures(rows), torch.from_numpy(propagated))


class _OnlineAttention:
    def __init__(
        self, layer: Layer, inputs: InputSource, view: Normalization, store: BlockStore
    ) -> None:
        self.layer, self.view = layer, view
        self.known = np.asarray(store.collect(lambda rows: inputs(rows).to_dense()))

    def mix(self, edges: NewEdges, rows: Tensor, change: Array | None) -> Tensor:
        loops, matrix, neighbors = edges.view(self.view)
        view = sparse.csr_array(np.hstack([np.diagflat(loops), matrix]))
        sources = torch.cat([rows, torch.from_numpy(self.known[neighbors])])
        return self.layer.mix(HiddenFeatures(sources), SparseMatrix.from_scipy(view))


class _Feedback:
    """How a new node changes its neighbours' output in a GCN's first layer, which it then reads."""

    def __init__(self, first: _OnlineFixedLayer, known: StoredAdjacency) -> None:
        self.first, self.projected, store = first, first.diffuse.rest, known.store
        stored = store.materialize(lambda rows: torch.from_numpy(self.projected[rows]))
        self.mixed = np.asarray(store.collect(known.normalized.propagate(stored)))
        self.loops = known.normalized.diagonal[:, None].numpy()

    def __call__(self, new: NewNodes) -> Array:
        edges = new.incoming
        _, matrix, neighbors = edges.normalized
        shrink = np.sqrt(1 - edges.weights.matrix.sum(axis=0) / edges.neighbor_totals)[:, None]
        before, own = self.mixed[neighbors], self.loops[neighbors] * self.projected[neighbors]
        after = shrink * (before + (shrink - 1) * own) + matrix.T @ self.first.project(new.features)
        finish = self.first.layer.finish
        change = finish(torch.from_numpy(after)) - finish(torch.from_numpy(before))
        return np.asarray(matrix @ change.numpy())
