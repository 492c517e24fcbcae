"""The papers' encoders for new nodes. Each layer stores what it reads of the known nodes."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.methods.online.diffusion import OnlineDiffusion
from selfgraph.methods.online.edges import VIEWS
from selfgraph.methods.online.maps import used_columns
from selfgraph.methods.online.nodes import Embed, NewNodes
from selfgraph.nn import FixedLayer, Layer, Stack
from selfgraph.sparse import Adjacency, BlockStore, HiddenFeatures, Series, SparseMatrix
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
    branches = []
    for encoder, view, walks in zip(method.branches, batch.views, series, strict=True):
        assert isinstance(encoder, Stack)
        inputs = layer_inputs(encoder, view, batch.adjacency, encoded)
        pairs = zip(encoder.layers, inputs, strict=False)
        branches.append(
            [_OnlineLayer(*pair, walks, batch.adjacency, encoded.store) for pair in pairs]
        )

    def encode(layers: list[_OnlineLayer], new: NewNodes) -> Tensor:
        rows = torch.from_numpy(new.features)
        for layer in layers:
            rows = layer(new, rows)
        return rows

    @torch.no_grad()
    def embed(new: NewNodes) -> Array:
        return method.join(encode(layers, new) for layers in branches).numpy()

    return embed


class _OnlineLayer:
    def __init__(
        self,
        layer: torch.nn.Module,
        inputs: InputSource,
        series: Series,
        adjacency: Adjacency,
        store: BlockStore,
    ) -> None:
        assert isinstance(layer, Layer)
        self.layer, self.view = layer, series.step
        if isinstance(layer, FixedLayer):
            self.diffuse = OnlineDiffusion(
                series, adjacency, lambda rows: inputs(rows) @ layer.weight, store
            )
        else:
            self.known = store.collect(lambda rows: inputs(rows).to_dense())

    def __call__(self, new: NewNodes, rows: Tensor) -> Tensor:
        layer, edges = self.layer, new.incoming
        if isinstance(layer, FixedLayer):
            values, columns = used_columns(rows.numpy())
            propagated = self.diffuse(edges, values @ layer.weight.detach().numpy()[columns])
            mixed = layer.merge(lambda: HiddenFeatures(rows), torch.from_numpy(propagated))
        else:
            loops, matrix, neighbors = edges.view(self.view)
            view = sparse.csr_array(np.hstack([np.diagflat(loops), matrix]))
            sources = torch.cat([rows, torch.from_numpy(self.known[neighbors])])
            mixed = layer.mix(HiddenFeatures(sources), SparseMatrix.from_scipy(view))
        result: Tensor = layer.finish(mixed)
        return result
