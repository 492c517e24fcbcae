"""Graph Barlow Twins (Bielak, Kajdanowicz and Chawla, 2022)."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.settings import Amount, Count, OptionalAmount, Positive, Rate, Size
from selfgraph.training import Batch, Method, Plan


class BarlowTwinsMethod(Method):
    """Make each dimension agree across two random views, and repeat no other dimension."""

    def __init__(
        self,
        encoder: torch.nn.Module,
        feature_mask: float,
        edge_drop: float,
        redundancy: float | None,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.feature_mask = feature_mask
        self.edge_drop = edge_drop
        self.redundancy = redundancy

    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor:
        first, second = (self.encoder(*self._augment(batch, generator)) for _ in range(2))
        return nn.barlow_twins_loss(first, second, self.redundancy)

    def embed(self, batch: Batch) -> Tensor:
        vectors: Tensor = self.encoder(batch.features, *batch.views)
        return vectors

    def _augment(
        self, batch: Batch, generator: torch.Generator
    ) -> tuple[nn.NodeFeatures, nn.Operator]:
        features = nn.mask_features(batch.features, self.feature_mask, generator)
        if self.edge_drop == 0:
            return features, batch.views[0]
        return features, nn.drop_edges(batch.adjacency, self.edge_drop, generator).normalized()


@dataclass(kw_only=True, eq=False, repr=False)
class GraphBarlowTwins(Estimator):
    """Graph Barlow Twins with a two-layer GCN, trained by AdamW on a cosine schedule.

    Takes the parameters of `Estimator`, and:

    Parameters
    ----------
    feature_mask, edge_drop : float
        The probabilities with which a view zeroes a feature column and drops an edge.
    redundancy : float or None
        λ, the weight of correlations between different dimensions. None is 1 / dim.
    warmup : float
        The share of the epochs over which the learning rate rises.
    """

    name: ClassVar[str] = "gbt"

    dim: Size = 256
    epochs: Count = 50
    learning_rate: Positive = 5e-4
    weight_decay: Amount = 1e-5
    feature_mask: Rate = 0.2
    edge_drop: Rate = 0.4
    redundancy: OptionalAmount = None
    warmup: Rate = 0.1

    def build(self, n_features: int, generator: torch.Generator) -> Method:
        widths = [n_features, 2 * self.dim, self.dim]
        encoder = nn.GCN(widths, batch_norm=True, linear_output=True, generator=generator)
        return BarlowTwinsMethod(encoder, self.feature_mask, self.edge_drop, self.redundancy)

    def plan(self) -> Plan:
        return Plan(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            decoupled=True,
            warmup=round(self.warmup * self.epochs),
        )
