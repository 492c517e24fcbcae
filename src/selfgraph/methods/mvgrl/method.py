"""MVGRL's networks and loss: what one view says of the parts should fit another's of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Literal, TypeAlias

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.methods.mvgrl.views import View
from selfgraph.sparse import NodeFeatures, Operator, Segments, widened
from selfgraph.training import Batch, Method

Head: TypeAlias = Literal["none", "mlp", "residual"]
Readout: TypeAlias = Literal["sum", "mean", "diffpool"]
Mode: TypeAlias = Literal["local-global", "global-global", "hybrid", "multi-scale", "ensemble"]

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

    Without heads it is the model of the paper's node figures: DGI's summary and bilinear score.
    """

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
    ) -> None:
        super().__init__()
        self.specifications, self.encoders = views, torch.nn.ModuleList(encoders)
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
        self.score = nn.Discriminator(dim, generator) if head == "none" else nn.dot_scores
        pooling = readout == "diffpool" or mode == "multi-scale"
        self.pool = nn.DiffPool(dim, clusters, generator, mean=head == "none") if pooling else None

    def views(self, batch: Batch) -> tuple[Operator, ...]:
        pairs = zip(self.specifications, self._encoders, strict=True)
        return tuple(view.operator(batch, encoder) for view, encoder in pairs)

    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor:
        # The negatives are the batch's other graphs or, if there are none, a corruption.
        order = (
            nn.random_order(batch.features.shape[0], generator) if len(batch.graphs) == 1 else None
        )
        sides: list[list[_Encoding]] = []
        for view, encoder, fixed in zip(
            self.specifications, self._encoders, batch.views, strict=True
        ):
            features, operator = view.draw(batch, fixed, encoder, generator)
            inputs = [features] if order is None else features.with_shuffled(order)
            sides.append([self._encode(encoder, x, operator, batch, generator) for x in inputs])
        pairs = (
            zip(sides, sides, strict=True) if self.mode == "ensemble" else permutations(sides, 2)
        )
        losses = [
            self._contrast(scored, anchors[0], *scales)
            for scored, anchors in pairs
            for scales in _CONTRASTS[self.mode]
        ]
        return torch.stack(losses).mean()

    def embed(self, batch: Batch) -> Tensor:
        return self._sum_over_views(batch, "nodes")

    def embed_graphs(self, batch: Batch) -> Tensor:
        return self._sum_over_views(batch, "graphs")

    def _contrast(
        self, scored: list["_Encoding"], anchor: "_Encoding", scale: str, anchor_scale: str
    ) -> Tensor:
        """The loss of one view's clean and any corrupted vectors against another's clean ones."""
        anchors = getattr(anchor, anchor_scale)
        if self.head == "none" and anchor_scale == "graphs":
            anchors = anchors.sigmoid()
        scores = [self.score(getattr(each, scale), anchors, self.temperature) for each in scored]
        same = scored[0].owners(scale)[:, None] == anchor.owners(anchor_scale)
        positive = torch.cat([same, *[torch.zeros_like(same)] * (len(scored) - 1)])
        return nn.contrastive_loss(torch.cat(scores), positive, self.objective)

    def _sum_over_views(self, batch: Batch, scale: str) -> Tensor:
        first, *others = (
            getattr(self._encode(encoder, batch.features, operator, batch), scale)
            for encoder, operator in zip(self._encoders, batch.views, strict=True)
        )
        total: Tensor = sum(others, start=first)
        return total

    def _encode(
        self,
        encoder: nn.Encoder,
        features: NodeFeatures,
        operator: Operator,
        batch: Batch,
        generator: torch.Generator | None = None,
    ) -> "_Encoding":
        return _Encoding(
            self, encoder.outputs(features, operator, generator), operator, batch.graphs
        )

    @property
    def _encoders(self) -> list[nn.Encoder]:
        return [encoder for encoder in self.encoders if isinstance(encoder, nn.Encoder)]


@dataclass(frozen=True, eq=False)
class _Encoding:
    """One view's vectors at three scales, each computed only if it is asked for."""

    method: MVGRLMethod
    layers: list[Tensor]
    operator: Operator
    segments: Segments

    @cached_property
    def nodes(self) -> Tensor:
        vectors: Tensor = self.method.node_head(self.layers[-1])
        return vectors

    @cached_property
    def clusters(self) -> Tensor:
        vectors: Tensor = self.method.node_head(self._pooled.flatten(0, 1))
        return vectors

    @cached_property
    def graphs(self) -> Tensor:
        method = self.method
        if method.readout == "diffpool":
            pooled = widened(self._pooled.sum(1))
        else:
            pool = self.segments.sum if method.readout == "sum" else self.segments.mean
            layers = self.layers[-1:] if method.head == "none" else self.layers
            pooled = torch.cat([pool(layer) for layer in layers], 1)
        vectors: Tensor = method.graph_head(pooled)
        return vectors

    def owners(self, scale: str) -> Tensor:
        """The graph of each vector at a scale."""
        if scale == "nodes":
            return self.segments.owners
        graphs = torch.arange(len(self.segments), device=self.segments.sizes.device)
        return graphs if scale == "graphs" else graphs.repeat_interleave(self._pooled.shape[1])

    @cached_property
    def _pooled(self) -> Tensor:
        assert self.method.pool is not None
        clusters: Tensor = self.method.pool(self.layers[-1], self.operator, self.segments)
        return clusters
