"""Graph Barlow Twins (Bielak, Kajdanowicz and Chawla, 2022)."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.methods import settings
from selfgraph.methods.encoder_estimator import EncoderEstimator
from selfgraph.methods.task import Task
from selfgraph.training import Batch, EncoderMethod, Method, Plan


class BarlowTwinsMethod(EncoderMethod):
    """Make each dimension agree across two random views, and repeat no other dimension."""

    def __init__(
        self,
        encoder: nn.Encoder,
        fanouts: tuple[int, ...],
        feature_mask: float,
        edge_drop: float,
        redundancy: float | None,
    ) -> None:
        super().__init__(encoder, fanouts)
        self.feature_mask, self.edge_drop, self.redundancy = feature_mask, edge_drop, redundancy

    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor:
        (left, left_view), (right, right_view) = (
            self.random_view(batch, self.feature_mask, self.edge_drop, generator) for _ in range(2)
        )
        left, right = left.paired_with(right)
        first = self.encoder(left, left_view, generator)
        second = self.encoder(right, right_view, generator)
        return nn.barlow_twins_loss(first, second, self.redundancy)


@dataclass(kw_only=True, eq=False, repr=False)
class GraphBarlowTwins(EncoderEstimator):
    """Graph Barlow Twins, trained by AdamW on a cosine schedule.

    Its GCN has two layers, the first twice as wide; at any other depth all are `dim` wide. A
    graph's vector is the sum of its nodes'. Takes the parameters of `EncoderEstimator`, and:

    Parameters
    ----------
    feature_mask : float
        The probability with which a view zeroes a feature column.
    edge_drop : float
        The probability with which a view drops an edge.
    redundancy : float or None
        λ, the weight of correlations between different dimensions. None is 1 / dim.
    neighbors : int, one int per layer, or None
        When sampling one graph, the most neighbours that each hop draws. None is 10.
    warmup : float
        The share of the epochs over which the learning rate rises.
    """

    name: ClassVar[str] = "gbt"
    usual_epochs: ClassVar[int] = 50

    dim: settings.Size = 256
    learning_rate: settings.Positive = 5e-4
    weight_decay: settings.Amount = 1e-5
    feature_mask: settings.Rate = 0.2
    edge_drop: settings.Rate = 0.4
    redundancy: settings.OptionalAmount = None
    neighbors: settings.Fanouts = None
    warmup: settings.Rate = 0.1

    def gcn(self, task: Task, generator: torch.Generator) -> nn.Encoder:
        depth = self.layers or 2
        widths = [2 * self.dim, self.dim] if depth == 2 else [self.dim] * depth
        return nn.gcn([task.n_features, *widths], generator, batch_norm=True, linear_output=True)

    def build(self, task: Task, generator: torch.Generator) -> Method:
        encoder = self.make_encoder(task, generator)
        fanouts = self.fanouts(task, self.neighbors, [10] * encoder.depth)
        return BarlowTwinsMethod(
            encoder, fanouts, self.feature_mask, self.edge_drop, self.redundancy
        )

    def plan(self, epochs: int) -> Plan:
        warmup = round(self.warmup * epochs)
        return Plan(epochs, self.learning_rate, self.weight_decay, decoupled=True, warmup=warmup)
