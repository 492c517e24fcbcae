"""The papers' encoders for new nodes. Each layer stores what it reads of the known nodes."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.methods.online.diffusion import OnlineDiffusion
from selfgraph.methods.online.edges import VIEWS, NewEdges, View
from selfgraph.methods.online.maps import as_array, used_columns
from selfgraph.methods.online.nodes import Embed, NewNodes
from selfgraph.nn import FixedLayer, Layer, Stack
from selfgraph.nn.layers import Convolution
from selfgraph.sparse import (
    Adjacency,
    BlockStore,
    HiddenFeatures,
    Operator,
    Series,
    SparseMatrix,
    propagate,
)
from selfgraph.training import EncodedGraph, Method
from selfgraph.training.inference import InputSource, layer_inputs


def online_method(method: Method, encoded: EncodedGraph) -> Embed:
    series = [each for each in method.series() if each and each.step in VIEWS]
    if not method.is_layered or len(series) < len(method.branches):
        raise InputError(
            "Your own encoder, a view of distances and a `threshold=` each need the whole graph "
            "to embed a node: use `transform`."
        )
    batch = method.eval().prepare(encoded.edges_batch())
    sides = zip(method.branches, batch.views, series, strict=True)
    branches = [_OnlineEncoder(*side, batch.adjacency, encoded) for side in sides]

    @torch.no_grad()
    def embed(new: NewNodes) -> Array:
        return method.join(branch(new) for branch in branches).numpy()

    return embed


class _OnlineEncoder:
    def __init__(
        self,
        encoder: torch.nn.Module,
        view: Operator,
        series: Series,
        adjacency: Adjacency,
        encoded: EncodedGraph,
    ) -> None:
        assert isinstance(encoder, Stack)
        store, sources = encoded.store, layer_inputs(encoder, view, adjacency, encoded)
        self.layers: list[_OnlineFixedLayer | _OnlineAttention] = []
        for layer, inputs in zip(encoder.layers, sources, strict=False):
            assert isinstance(layer, Layer)
            if isinstance(layer, FixedLayer):
                self.layers.append(_OnlineFixedLayer(layer, inputs, series, adjacency, store))
            else:
                self.layers.append(_OnlineAttention(layer, inputs, series.step, store))
        first, self.feedback = self.layers[0], None
        is_gcn = isinstance(first.layer, Convolution) and view is adjacency.normalized()
        if is_gcn and encoder.depth > 1 and adjacency.weights.symmetric:
            assert isinstance(first, _OnlineFixedLayer)
            self.feedback = _Feedback(first, adjacency, store)

    def __call__(self, new: NewNodes) -> Tensor:
        rows = torch.from_numpy(new.features)
        for index, layer in enumerate(self.layers):
            change = self.feedback(new) if self.feedback and index == 1 else None
            rows = layer.layer.finish(layer.mix(new.incoming, rows, change))
        return rows


class _OnlineFixedLayer:
    def __init__(
        self,
        layer: FixedLayer,
        inputs: InputSource,
        series: Series,
        adjacency: Adjacency,
        store: BlockStore,
    ) -> None:
        self.layer, self.weight = layer, as_array(layer.weight)
        self.diffuse = OnlineDiffusion(series, adjacency, lambda r: inputs(r) @ layer.weight, store)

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
    def __init__(self, layer: Layer, inputs: InputSource, view: View, store: BlockStore) -> None:
        self.layer, self.view = layer, view
        self.known = np.asarray(store.collect(lambda rows: inputs(rows).to_dense()))

    def mix(self, edges: NewEdges, rows: Tensor, change: Array | None) -> Tensor:
        loops, matrix, neighbors = edges.view(self.view)
        view = sparse.csr_array(np.hstack([np.diagflat(loops), matrix]))
        sources = torch.cat([rows, torch.from_numpy(self.known[neighbors])])
        return self.layer.mix(HiddenFeatures(sources), SparseMatrix.from_scipy(view))


class _Feedback:
    """How a new node changes its neighbours' output in a GCN's first layer, which it then reads."""

    def __init__(self, first: _OnlineFixedLayer, adjacency: Adjacency, store: BlockStore) -> None:
        self.first, self.projected, step = first, first.diffuse.rest, adjacency.normalized()
        stored = store.materialize(lambda rows: torch.from_numpy(self.projected[rows]))
        self.mixed = np.asarray(store.collect(propagate(step, stored)))
        self.loops = step.values[step.pattern.loops, None].numpy()

    def __call__(self, new: NewNodes) -> Array:
        edges = new.incoming
        _, matrix, neighbors = edges.normalized
        shrink = np.sqrt(1 - edges.weights.matrix.sum(axis=0) / edges.neighbor_totals)[:, None]
        before, own = self.mixed[neighbors], self.loops[neighbors] * self.projected[neighbors]
        after = shrink * (before + (shrink - 1) * own) + matrix.T @ self.first.project(new.features)
        finish = self.first.layer.finish
        change = finish(torch.from_numpy(after)) - finish(torch.from_numpy(before))
        return np.asarray(matrix @ change.numpy())
