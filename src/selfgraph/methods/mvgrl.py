"""Contrastive Multi-View Representation Learning on Graphs (Hassani and Khasahmadi, ICML 2020)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar, Literal

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.settings import OptionalSize, Rate, number
from selfgraph.sparse import Adjacency, Diffusion, Operator, sparsify
from selfgraph.sparse.diffusion import TOLERANCE
from selfgraph.training import Batch, Method, Plan


class MVGRLMethod(Method):
    """Contrast the nodes of each view with the other view's summary of the graph."""

    def __init__(
        self,
        make_views: Sequence[Callable[[Adjacency], Operator]],
        encoders: Sequence[torch.nn.Module],
        discriminator: nn.Discriminator,
    ) -> None:
        super().__init__()
        self.make_views = make_views
        self.encoders = torch.nn.ModuleList(encoders)
        self.discriminator = discriminator

    def views(self, adjacency: Adjacency) -> tuple[Operator, ...]:
        return tuple(make(adjacency) for make in self.make_views)

    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor:
        real, shuffled = nn.shuffle_features(batch.features, generator)
        clean, corrupted = self._encode(real, batch), self._encode(shuffled, batch)
        first = self.discriminator.loss(clean[0], corrupted[0], nn.summarize(clean[1]))
        second = self.discriminator.loss(clean[1], corrupted[1], nn.summarize(clean[0]))
        return (first + second) / 2

    def embed(self, batch: Batch) -> Tensor:
        first, second = self._encode(batch.features, batch)
        return first + second

    def _encode(self, features: nn.NodeFeatures, batch: Batch) -> list[Tensor]:
        pairs = zip(self.encoders, batch.views, strict=True)
        return [encoder(features, view) for encoder, view in pairs]


@dataclass(kw_only=True, eq=False, repr=False)
class MVGRL(Estimator):
    """MVGRL: one-layer GCNs over the adjacency and over a diffusion of it.

    Takes the parameters of `Estimator`, and:

    Parameters
    ----------
    diffusion : {"ppr", "heat"}
        The second view: personalised PageRank or the heat kernel.
    alpha : float
        PageRank's restart probability. The smaller it is, the further features spread.
    heat_time : float
        The heat kernel's time. The larger it is, the further features spread.
    tolerance : float
        The most by which the applied diffusion may differ from the exact one, whose norm is 1.
    threshold : float
        If above 0, the diffusion's entries under it are zeroed, its columns are scaled to [0, 1],
        and it is stored. That takes time quadratic in the number of nodes.
    patience : int or None
        Stop after this many epochs without a new lowest loss, and keep the best weights.
    """

    name: ClassVar[str] = "mvgrl"

    diffusion: Literal["ppr", "heat"] = "ppr"
    alpha: Annotated[float, number("a number from 0.005 to below 1", 0.005, 1)] = 0.2
    heat_time: Annotated[float, number("a number from 0.001 to below 1000", 1e-3, 1e3)] = 5.0
    tolerance: Annotated[float, number("a number from 1e-10 to below 1", 1e-10, 1)] = TOLERANCE
    threshold: Rate = 0.0
    patience: OptionalSize = 20

    def build(self, n_features: int, generator: torch.Generator) -> Method:
        diffuse = {
            "ppr": partial(nn.ppr, alpha=self.alpha, tolerance=self.tolerance),
            "heat": partial(nn.heat, time=self.heat_time, tolerance=self.tolerance),
        }[self.diffusion]
        views: list[Callable[[Adjacency], Operator]] = [
            Adjacency.normalized,
            partial(_diffusion_view, diffuse, self.threshold),
        ]
        encoders = [nn.GCN([n_features, self.dim], generator=generator) for _ in views]
        return MVGRLMethod(views, encoders, nn.Discriminator(self.dim, generator))

    def plan(self) -> Plan:
        return Plan(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            patience=self.patience,
        )


def _diffusion_view(
    diffuse: Callable[[Adjacency], Diffusion], threshold: float, adjacency: Adjacency
) -> Operator:
    return sparsify(diffuse, adjacency, threshold) if threshold else diffuse(adjacency)
