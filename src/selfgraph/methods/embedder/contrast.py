"""The trained part: a small network that keeps what a node's features share with those near it."""

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.nn.parts import Linear, dropout
from selfgraph.training import Learner

_TEMPERATURE = 0.5
_DROPOUT = 0.3


class NeighborContrast(Learner[Tensor]):
    """Tells the end of a short walk from the ends of other nodes' walks, by NT-Xent.

    A batch is the features of some nodes above those of their walks' ends. It reads no edges, so
    a step costs the same on any graph.
    """

    def __init__(self, inputs: int, hidden: int, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self.hidden, self.output = (
            Linear(inputs, hidden, generator),
            Linear(hidden, width, generator),
        )
        self.width, self.gain = width, inputs**0.5
        # Training is short, so the weights start small enough for it to outweigh them.
        self.hidden.weight.data *= 0.7
        self.output.weight.data *= 0.45

    def embed(self, batch: Tensor) -> Tensor:
        vectors: Tensor = self.output(self.hidden(batch * self.gain).relu())
        return vectors

    def loss(self, batch: Tensor, generator: torch.Generator) -> Tensor:
        # Of a few columns none can be spared.
        rate = _DROPOUT * min(1, batch.shape[1] / 64)
        nodes, ends = self.embed(dropout(batch, rate, generator)).chunk(2)
        return nn.pair_loss(nodes, ends, _TEMPERATURE)
