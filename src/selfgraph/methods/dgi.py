"""Deep Graph Infomax (Veličković et al., ICLR 2019)."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.settings import OptionalSize
from selfgraph.training import Batch, Method, Plan


class DGIMethod(Method):
    """Tell the graph's nodes from those of a corrupted graph, given a summary of the real one."""

    def __init__(self, encoder: torch.nn.Module, discriminator: nn.Discriminator) -> None:
        super().__init__()
        self.encoder = encoder
        self.discriminator = discriminator

    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor:
        real, shuffled = nn.shuffle_features(batch.features, generator)
        clean, corrupted = self.encoder(real, *batch.views), self.encoder(shuffled, *batch.views)
        return self.discriminator.loss(clean, corrupted, nn.summarize(clean))

    def embed(self, batch: Batch) -> Tensor:
        vectors: Tensor = self.encoder(batch.features, *batch.views)
        return vectors


@dataclass(kw_only=True, eq=False, repr=False)
class DGI(Estimator):
    """Deep Graph Infomax with a one-layer GCN.

    Takes the parameters of `Estimator`, and:

    Parameters
    ----------
    patience : int or None
        Stop after this many epochs without a new lowest loss, and keep the best weights.

    Examples
    --------
    >>> from selfgraph import Graph
    >>> path = Graph([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
    >>> DGI(dim=8, epochs=5, random_state=0).fit_transform(path).shape
    (3, 8)
    """

    name: ClassVar[str] = "dgi"

    patience: OptionalSize = 20

    def build(self, n_features: int, generator: torch.Generator) -> Method:
        encoder = nn.GCN([n_features, self.dim], generator=generator)
        return DGIMethod(encoder, nn.Discriminator(self.dim, generator))

    def plan(self) -> Plan:
        return Plan(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            patience=self.patience,
        )
