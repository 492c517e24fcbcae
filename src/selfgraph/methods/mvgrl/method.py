"""MVGRL's networks and its loss: one view's node vectors against another's graph vectors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import permutations
from typing import Literal, cast

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.methods.mvgrl.views import RANDOM, View
from selfgraph.nn.activation import allow_low_rank_grad
from selfgraph.sparse import NodeFeatures, Operator, Segments, Series, at_least_float32
from selfgraph.training import Batch, BatchSampler, Method

type Head = Literal["none", "mlp", "residual"]
type Readout = Literal["sum", "mean", "diffpool"]
type Mode = Literal["local-global", "global-global", "hybrid", "multi-scale", "ensemble"]

# For each mode, the scales that are scored and the scales that they are scored against.
_CONTRASTS = {
    "local-global": [("nodes", "graphs")],
    "global-global": [("graphs", "graphs")],
    "hybrid": [("nodes", "graphs"), ("graphs", "graphs")],
    "multi-scale": [("clusters", "graphs"), ("nodes", "clusters")],
    "ensemble": [("nodes", "graphs")],
}


class MVGRLMethod(Method):
    """An encoder for each view, under heads that the views share.

    Without heads it is the model of the paper's node results: DGI's summary and bilinear score.
    """

    max_seed_nodes = 256  # Every node of a region is encoded, not its centre alone.
    row_steps = 4  # The diffusion's encoder needs more steps to ignore each node's own noise.
    separable_views = True

    def __init__(
        self,
        views: Sequence[View],
        encoders: Sequence[nn.Encoder],
        generator: torch.Generator,
        *,
        head: Head,
        readout: Readout,
        clusters: int,
        mode: Mode,
        objective: nn.Objective,
        temperature: float,
        sub_samples: bool,
    ) -> None:
        super().__init__()
        self.view_settings, self.encoders = views, torch.nn.ModuleList(encoders)
        self.head, self.readout, self.mode, self.objective = head, readout, mode, objective
        self.temperature = temperature if objective == "nt-xent" else None
        self.width = dim = encoders[0].widths[-1]
        pooled = dim if readout == "diffpool" else sum(encoders[0].widths)
        self.node_head: torch.nn.Module = torch.nn.Identity()
        self.graph_head: torch.nn.Module = torch.nn.Identity()
        if head == "mlp":  # The graph head's first stage is the readout's map to `dim`.
            self.node_head = nn.mlp([dim] * 3, generator)
            self.graph_head = nn.mlp([pooled] + [dim] * 3, generator)
        elif head == "residual":
            self.node_head = nn.ResidualHead(dim, dim, generator)
            self.graph_head = nn.ResidualHead(pooled, dim, generator)
        if mode == "global-global":  # Nothing would train it.
            self.node_head = torch.nn.Identity()
        self.score = nn.Discriminator(dim, generator) if head == "none" else nn.dot_scores
        pooling = readout == "diffpool" or mode == "multi-scale"
        self.pool = nn.DiffPool(dim, clusters, generator, mean=head == "none") if pooling else None
        self.samples_views, self.fanouts = sub_samples, () if pooling else (10, 5)
        fixed = not any(view.name in RANDOM for view in views)
        self.propagates_once = fixed and not pooling and encoders[0].propagates_once

    @property
    def branches(self) -> list[nn.Encoder]:
        return cast("list[nn.Encoder]", list(self.encoders))  # Each step asks, so do not search.

    def views(self, batch: Batch) -> tuple[Operator, ...]:
        pairs = zip(self.view_settings, self.branches, strict=True)
        return tuple(view.operator(batch, encoder) for view, encoder in pairs)

    def series(self) -> list[Series | None]:
        pairs = zip(self.view_settings, self.branches, strict=True)
        return [view.series(encoder) for view, encoder in pairs]

    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor:
        sides = zip(self.view_settings, batch.views, self.branches, strict=True)
        drawn = [view.draw(batch, fixed, encoder, generator) for view, fixed, encoder in sides]
        features, operators = zip(*drawn, strict=True)
        inputs = [features]
        # With no other graphs, the negatives come from shuffled features.
        if batch.graphs.global_count == 1:
            order = nn.random_order(batch.features.shape[0], generator)
            inputs = list(zip(*(each.with_shuffled(order) for each in features), strict=True))
        encodings = [self._encode(each, operators, batch.graphs, generator) for each in inputs]
        losses = [
            loss for scales in _CONTRASTS[self.mode] for loss in self._contrast(encodings, *scales)
        ]
        return torch.stack(losses).mean()

    def join(self, outputs: Iterable[Tensor]) -> Tensor:
        return super().join(map(self.node_head, outputs))

    def sample(self, sampler: BatchSampler, nodes: Tensor, generator: torch.Generator) -> Batch:
        return sampler.subgraph(nodes, self.fanouts, generator)

    def embed_graphs(self, batch: Batch) -> Tensor:
        features = [batch.features] * len(batch.views)
        return reduce(torch.add, self._encode(features, batch.views, batch.graphs).graphs)

    def _contrast(
        self, encodings: list[_Encoding], scale: str, anchor_scale: str
    ) -> Iterator[Tensor]:
        """For each pair of views, all of one's vectors against the other's clean ones."""
        clean, *corrupted = encodings
        all_gather = clean.segments.all_gather
        same = clean.owners(scale)[:, None] == all_gather(clean.owners(anchor_scale))
        positive = torch.cat([same, torch.zeros_like(same)]) if corrupted else same
        views = range(len(self.encoders))
        pairs = (
            zip(views, views, strict=True) if self.mode == "ensemble" else permutations(views, 2)
        )
        for view, other in pairs:
            anchors = all_gather(getattr(clean, anchor_scale)[other])
            if self.head == "none" and anchor_scale == "graphs":
                anchors = anchors.sigmoid()
            scored = [getattr(encoding, scale)[view] for encoding in encodings]
            scores = self.score(scored, anchors, self.temperature)
            yield nn.contrastive_loss(scores, positive, self.objective)

    def _encode(
        self,
        features: Sequence[NodeFeatures],
        operators: Sequence[Operator],
        graphs: Segments,
        generator: torch.Generator | None = None,
    ) -> _Encoding:
        sides = zip(self.branches, features, operators, strict=True)
        layers = [
            [*map(allow_low_rank_grad, encoder.outputs(rows, operator, generator))]
            for encoder, rows, operator in sides
        ]
        return _Encoding(self, layers, operators, graphs)


@dataclass(frozen=True, eq=False)
class _Encoding:
    """Each view's vectors at three scales, which are computed only if they are asked for."""

    method: MVGRLMethod
    layers: list[list[Tensor]]
    operators: Sequence[Operator]
    segments: Segments

    @cached_property
    def nodes(self) -> Sequence[Tensor]:
        return _apply_head(self.method.node_head, [layers[-1] for layers in self.layers])

    @cached_property
    def clusters(self) -> Sequence[Tensor]:
        return _apply_head(self.method.node_head, [pooled.flatten(0, 1) for pooled in self._pooled])

    @cached_property
    def graphs(self) -> Sequence[Tensor]:
        method = self.method
        pool = self.segments.mean if method.readout == "mean" else self.segments.sum
        if method.readout == "diffpool":
            pooled = [at_least_float32(clusters.sum(1)) for clusters in self._pooled]
        elif method.head == "none":
            pooled = [pool(layers[-1]) for layers in self.layers]
        else:
            pooled = [pool(torch.cat(layers, 1)) for layers in self.layers]
        return _apply_head(method.graph_head, pooled)

    def owners(self, scale: str) -> Tensor:
        """The graph of each vector at a scale."""
        graphs = self.segments.global_indices
        if scale == "nodes":
            return graphs[self.segments.owners]
        return graphs if scale == "graphs" else graphs.repeat_interleave(self._pooled[0].shape[1])

    @cached_property
    def _pooled(self) -> list[Tensor]:
        assert self.method.pool is not None
        sides = zip(self.layers, self.operators, strict=True)
        return [self.method.pool(layers[-1], operator, self.segments) for layers, operator in sides]


def _apply_head(head: torch.nn.Module, views: list[Tensor]) -> Sequence[Tensor]:
    """Apply a head, which the views share, to all their vectors in one call."""
    if isinstance(head, torch.nn.Identity):
        return views
    vectors: Tensor = head(torch.cat(views))
    return torch.split(vectors, [len(view) for view in views])
