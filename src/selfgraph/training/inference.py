"""Inference with all neighbours. A large graph is encoded layer by layer, in blocks."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from selfgraph.graph import Array
from selfgraph.memory import check_budget
from selfgraph.nn import Encoder, FixedLayer, Layer, Stack, calibrate_batch_norm
from selfgraph.sparse import (
    BlockStore,
    HiddenFeatures,
    LayerInput,
    NeighborSampler,
    RowIndex,
    RowSource,
    Segments,
    StoredAdjacency,
    baseline_memory,
    matmul,
    ranges,
    split_by_size,
)
from selfgraph.training.encoded import EncodedGraph
from selfgraph.training.method import Method
from selfgraph.training.views import StoredView, stored_views

_PART_VALUES = 2**22  # Nodes times width in one part of a collection, to suit the cache.
_MAX_LAYER_VALUES = 2**25
_OUTPUT_COPIES = 4  # Of each layer's output, when a graph goes in one pass.
_CALIBRATION_PARTS = 4

type InputSource = Callable[[RowIndex], LayerInput]


@torch.no_grad()
def infer(method: Method, encoded: EncodedGraph, *, calibrate: bool = False) -> Array:
    """The vectors of all nodes or graphs, in order. `calibrate` first sets the batch norms."""
    store, largest = encoded.store, int(encoded.graph.graphs.sizes.max())
    modules = list(method.eval().modules())
    calibrate = calibrate and any(isinstance(each, torch.nn.BatchNorm1d) for each in modules)
    values = largest * max((each.widest for each in modules if isinstance(each, Layer)), default=0)
    graphs = Segments(torch.tensor(encoded.graph.graphs.sizes, device=store.device))
    parts = split_by_size(graphs.starts, max(1, _PART_VALUES // method.width))
    # Evenly spaced graphs, because a collection may be sorted by label.
    calibration = graphs.sizes.nonzero()[:: math.ceil(len(parts) / _CALIBRATION_PARTS), 0]
    needed = baseline_memory(encoded.graph) + _OUTPUT_COPIES * 4 * largest * method.total_width
    is_small = values <= _max_layer_values(store) and needed <= store.context.budget
    if encoded.graph_level or not method.is_layered or is_small:
        check_budget(needed, store.context.budget, ", or lower `dim=`")
        return _graph_by_graph(method, encoded, parts, calibration if calibrate else None)
    sample = store.sample if calibrate else None
    if calibrate and values <= _MAX_LAYER_VALUES:
        # A larger budget would have taken the path above, so calibrate on the same nodes.
        sample = ranges(graphs.starts[calibration], graphs.sizes[calibration]).cpu().numpy()
    outputs = [
        _layer_by_layer(encoder, view, encoded, sample)
        for encoder, view in zip(method.branches, stored_views(method, encoded), strict=True)
    ]

    def vectors(nodes: RowIndex) -> Tensor:
        return method.join(output(nodes) for output in outputs)

    if sample is not None:
        with calibrate_batch_norm(method):  # For any batch norm in a head.
            vectors(sample)
    return store.collect(vectors)


def _max_layer_values(store: BlockStore) -> int:
    """The most values that a layer may hold at once."""
    return min(_MAX_LAYER_VALUES, store.context.budget // 64)


def _graph_by_graph(
    method: Method, encoded: EncodedGraph, parts: Sequence[Tensor], calibration: Tensor | None
) -> Array:
    """Embed each part's graphs in one pass, after calibrating on the graphs in `calibration`."""
    whole, store = encoded.as_batch(), encoded.store
    embed = method.embed_graphs if encoded.graph_level else method.embed
    if len(parts) == 1:
        with nullcontext() if calibration is None else calibrate_batch_norm(method):
            return embed(method.prepare(whole)).cpu().numpy()

    def embed_part(graphs: Tensor) -> Tensor:
        return embed(method.prepare(whole.select_graphs(graphs)))

    if calibration is not None:
        with calibrate_batch_norm(method):
            embed_part(calibration)
    if encoded.graph_level:
        store = replace(store, n_rows=len(encoded.graph.graphs))
    return store.collect(embed_part, parts)


def _layer_by_layer(
    encoder: Encoder, view: StoredView, encoded: EncodedGraph, calibration: Array | None
) -> RowSource:
    """The encoder's output."""
    (rows,) = deque(layer_inputs(encoder, view, encoded, calibration), maxlen=1)
    return lambda nodes: rows(nodes).to_dense()


def layer_inputs(
    encoder: Encoder, view: StoredView, encoded: EncodedGraph, calibration: Array | None = None
) -> Iterator[InputSource]:
    """The features, and then each layer's output. Batch norms are calibrated on `calibration`."""
    assert isinstance(encoder, Stack)
    store = encoded.store

    def apply_layer(layer: Layer, below: InputSource) -> InputSource:
        if isinstance(layer, FixedLayer):
            mixed = _by_columns(layer, below, view, store)
        else:
            mixed = _by_neighborhoods(layer, below, encoder, encoded.edges)
        if calibration is not None:
            with calibrate_batch_norm(layer):
                layer.finish(mixed(calibration))
        return lambda nodes: HiddenFeatures(layer.finish(mixed(nodes)))

    rows: InputSource = partial(store.read_features, encoded.features)
    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        yield rows
        if layer is not encoder.layers[0] and not isinstance(layer, FixedLayer):
            rows = _replicated(rows, store)
        rows = apply_layer(layer, rows)
    yield rows


def _replicated(rows: InputSource, store: BlockStore) -> InputSource:
    """A hidden layer, of which each rank may read the neighbours of its own nodes."""
    whole = store.replicated(lambda nodes: rows(nodes).to_dense())
    return lambda nodes: HiddenFeatures(whole(nodes))


def _by_columns(
    layer: FixedLayer, rows: InputSource, view: StoredView, store: BlockStore
) -> RowSource:
    """The layer's `mix`, propagated by panels. Only the narrower of MH and MHW is stored."""
    weight = layer.weight
    if weight.shape[0] < weight.shape[1]:
        mh = view(store.materialize(lambda nodes: rows(nodes).to_dense()))
        return lambda nodes: layer.merge(lambda: rows(nodes), matmul(mh(nodes), weight))
    mhw = view(store.materialize(lambda nodes: rows(nodes) @ weight))
    return lambda nodes: layer.merge(lambda: rows(nodes), mhw(nodes))


def _by_neighborhoods(
    layer: Layer, rows: InputSource, encoder: Encoder, edges: StoredAdjacency
) -> RowSource:
    """The layer's `mix`, by blocks of nodes with all their neighbours, as attention needs."""
    sampler, store = NeighborSampler(edges), edges.store
    offsets = edges.offsets + torch.arange(len(edges.offsets), device=store.device)  # With loops.
    # A part has at most as many sources as entries, so parts are cut by entries.
    max_entries = max(1, _max_layer_values(store) // layer.widest)

    def mixed_part(nodes: Tensor) -> Tensor:
        part = sampler.full_neighborhood(nodes)
        return layer.mix(rows(part.nodes.cpu().numpy()), encoder.view(part))

    def mixed(nodes: RowIndex) -> Tensor:
        assert isinstance(nodes, slice)
        if nodes.start == nodes.stop:
            return mixed(slice(0, 1))[:0]
        parts = split_by_size(offsets[nodes], max_entries)
        return torch.cat([mixed_part(nodes.start + part) for part in parts])

    return store.materialize(mixed)
