"""Vectors from all neighbours: a large graph goes layer by layer, and each layer by blocks."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import TypeAlias

import torch
from torch import Tensor

from selfgraph.graph import Array
from selfgraph.memory import refuse_if_over
from selfgraph.nn import Encoder, FixedLayer, Layer, Stack, calibrate_batch_norm
from selfgraph.sparse import (
    Adjacency,
    Hidden,
    NeighborSampler,
    Nodes,
    Operator,
    PerNode,
    Rows,
    Workspace,
    least_memory,
    split_by_size,
)
from selfgraph.training.job import Job
from selfgraph.training.method import Method

_PART_VALUES = 2**22  # Nodes times width: small enough to stay near the cache.
_WHOLE_VALUES = 2**25
_COPIES = 4  # Of each layer's output, when a graph goes in one pass.
_CALIBRATION_PARTS = 4

_Input: TypeAlias = Callable[[Nodes], Rows]


@torch.no_grad()
def infer(method: Method, job: Job, *, calibrate: bool = False) -> Array:
    """The vectors of all nodes or graphs, in order. `calibrate` first sets the batch norms."""
    space, largest = job.workspace, int(job.graphs.sizes.max())
    layers = [each for each in method.eval().modules() if isinstance(each, Layer)]
    widest = max((layer.widest for layer in layers), default=0)
    if job.of_graphs or not method.is_layered or largest * widest <= _block_values(space):
        step = _COPIES * 4 * largest * method.activations
        refuse_if_over(least_memory(job.graphs.nodes) + step, space.budget, ", or lower dim")
        return _graph_by_graph(method, job, calibrate)
    edges = method.prepare(job.edges())
    outputs = [
        _layer_by_layer(encoder, view, edges.adjacency, job, calibrate)
        for encoder, view in zip(method.branches, edges.views, strict=True)
    ]
    del edges
    return space.collect(lambda nodes: method.join(output(nodes) for output in outputs))


def _block_values(space: Workspace) -> int:
    """The most values that a layer may hold at once."""
    return min(_WHOLE_VALUES, space.budget // 64)


def _graph_by_graph(method: Method, job: Job, calibrate: bool) -> Array:
    whole, embed = job.whole(), method.embed_graphs if job.of_graphs else method.embed
    parts = split_by_size(whole.graphs.starts, max(1, _PART_VALUES // method.width))
    if len(parts) == 1:
        with calibrate_batch_norm(method) if calibrate else nullcontext():
            return embed(method.prepare(whole)).cpu().numpy()

    def embed_part(graphs: Tensor) -> Tensor:
        return embed(method.prepare(whole.select_graphs(graphs)))

    if calibrate and any(isinstance(part, torch.nn.BatchNorm1d) for part in method.modules()):
        # On graphs from all through the collection, as one may be sorted by label.
        with calibrate_batch_norm(method):
            embed_part(
                whole.graphs.sizes.nonzero()[:: math.ceil(len(parts) / _CALIBRATION_PARTS), 0]
            )
    space = replace(job.workspace, count=len(job.graphs)) if job.of_graphs else job.workspace
    return space.collect(embed_part, parts)


def _layer_by_layer(
    encoder: Encoder, view: Operator, adjacency: Adjacency, job: Job, calibrate: bool
) -> PerNode:
    assert isinstance(encoder, Stack)
    space = job.workspace

    def stacked(layer: Layer, below: _Input) -> _Input:
        if isinstance(layer, FixedLayer):
            mixed = _by_columns(layer, below, view, space)
        else:
            mixed = _by_neighborhoods(layer, below, encoder, adjacency, space)
        if calibrate:
            with calibrate_batch_norm(layer):
                layer.finish(mixed(space.sample))
        return lambda nodes: Hidden(layer.finish(mixed(nodes)))

    rows: _Input = lambda nodes: space.features(job.features, nodes)  # noqa: E731
    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        rows = stacked(layer, rows)
    return lambda nodes: rows(nodes).to_dense()


def _by_columns(layer: FixedLayer, rows: _Input, view: Operator, space: Workspace) -> PerNode:
    """Only the narrower of MH and MHW is ever stored."""
    weight = layer.weight
    if weight.shape[0] < weight.shape[1]:
        spread = space.propagate(view, space.store(lambda nodes: rows(nodes).to_dense()))
        return lambda nodes: layer.merge(lambda: rows(nodes), Hidden(spread(nodes)) @ weight)
    spread = space.propagate(view, space.store(lambda nodes: rows(nodes) @ weight))
    return lambda nodes: layer.merge(lambda: rows(nodes), spread(nodes))


def _by_neighborhoods(
    layer: Layer, rows: _Input, encoder: Encoder, adjacency: Adjacency, space: Workspace
) -> PerNode:
    """For attention, which reads both ends of each edge."""
    sampler = NeighborSampler(adjacency)

    def mixed(nodes: Nodes) -> Tensor:
        assert isinstance(nodes, slice)
        block = sampler.complete(torch.arange(nodes.start, nodes.stop, device=space.device))
        return layer.mix(rows(block.nodes.cpu().numpy()), encoder.view(block))

    # A block has at most as many sources as entries, so blocks are cut by entries.
    most = max(1, _block_values(space) // layer.widest)
    parts = split_by_size(adjacency.weights.pattern.offsets[:-1], most)
    return space.store(mixed, [slice(int(part[0]), int(part[-1]) + 1) for part in parts])
