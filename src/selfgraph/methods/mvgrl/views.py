"""MVGRL's views. A diffusion is built once a batch, and a random view is drawn at each step."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from selfgraph import nn
from selfgraph.sparse import Adjacency, NodeFeatures, Operator, Series, sparsify
from selfgraph.training import Batch

DIFFUSIONS = ("ppr", "heat", "custom")
RANDOM = ("masked", "noisy", "added", "removed")
NAMES = ("adjacency", *DIFFUSIONS, "distance", *RANDOM)
SETTINGS = {
    "alpha": ("ppr",),
    "heat_time": ("heat",),
    "diffusion_weights": ("custom",),
    "tolerance": ("ppr", "heat"),
    "threshold": DIFFUSIONS,
    "hops": ("distance",),
    "view_rate": RANDOM,
}
"""The views that each setting applies to."""


@dataclass(frozen=True)
class View:
    """A view's name, with the estimator's settings for views."""

    name: str
    alpha: float
    heat_time: float
    diffusion_weights: Sequence[float]
    tolerance: float
    threshold: float
    hops: int
    view_rate: float

    @property
    def is_local(self) -> bool:
        """Whether, outside training, a node reads only its neighbours."""
        return self.name not in (*DIFFUSIONS, "distance")

    def operator(self, batch: Batch, encoder: nn.Encoder) -> Operator:
        """The view's operator. Outside training, a random view is the plain adjacency."""
        if self.name == "distance":
            return nn.distance(batch.adjacency, batch.graphs, self.hops)
        if self.is_local:
            return encoder.view(batch.adjacency)
        if self.threshold:
            return sparsify(self._diffusion.on, batch.adjacency, self.threshold)
        return self._diffusion.on(batch.adjacency).stored_if_cheaper(batch.graphs)

    def draw(
        self, batch: Batch, operator: Operator, encoder: nn.Encoder, generator: torch.Generator
    ) -> tuple[NodeFeatures, Operator]:
        """The features and the operator for one step of training."""
        features, edges, rate = batch.features, batch.adjacency, self.view_rate
        match self.name:
            case "masked":
                features = nn.mask_features(features, rate, generator)
            case "noisy":
                features = nn.add_noise(features, rate, generator)
            case "added":
                operator = encoder.view(nn.add_edges(edges, batch.graphs, rate, generator))
            case "removed":
                operator = encoder.view(nn.drop_edges(edges, rate, generator))
        return features, operator

    def series(self, encoder: nn.Encoder) -> Series | None:
        """The view outside training as a series, unless it is thresholded or of distances."""
        if self.is_local:
            return Series(encoder.view, (0, 1))
        return None if self.threshold or self.name == "distance" else self._diffusion

    @property
    def _diffusion(self) -> Series:
        if self.name == "ppr":
            return Series.pagerank(self.alpha, self.tolerance)
        if self.name == "heat":
            return Series.heat(self.heat_time, self.tolerance)
        return Series(Adjacency.normalized, self.diffusion_weights)
