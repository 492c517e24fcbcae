"""What the loop trains."""

from abc import ABC, abstractmethod
from dataclasses import replace

import torch
from torch import Tensor, nn

from selfgraph.nn import Encoder
from selfgraph.sparse import Operator
from selfgraph.training.batch import Batch


class Method(nn.Module, ABC):
    """A method's networks, its loss and its embedding. It knows nothing of files or devices."""

    width: int
    """The width of its vectors."""

    @abstractmethod
    def views(self, batch: Batch) -> tuple[Operator, ...]:
        """The operators that stay the same at every step, and so are built once a batch."""

    @abstractmethod
    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor: ...

    @abstractmethod
    def embed(self, batch: Batch) -> Tensor:
        """A vector for each node."""

    def embed_graphs(self, batch: Batch) -> Tensor:
        """A vector for each graph."""
        return batch.graphs.sum(self.embed(batch))

    def sample(self, whole: Batch, nodes: Tensor, generator: torch.Generator) -> Batch:
        """The batch with which to train on some nodes of a large graph."""
        return whole.select_nodes(nodes)

    def prepare(self, batch: Batch) -> Batch:
        """The batch with this method's views, unless it has them already."""
        return batch if batch.views else replace(batch, views=self.views(batch))


class EncoderMethod(Method):
    """A method whose vectors are one encoder's. `fanouts` is how many neighbours each hop draws."""

    def __init__(self, encoder: Encoder, fanouts: tuple[int, ...]) -> None:
        super().__init__()
        self.encoder, self.fanouts, self.width = encoder, fanouts, encoder.widths[-1]

    def views(self, batch: Batch) -> tuple[Operator, ...]:
        return (self.encoder.view(batch.adjacency),) if self.training else ()

    def embed(self, batch: Batch) -> Tensor:
        return self.encoder.infer(batch.features, batch.adjacency)

    def sample(self, whole: Batch, nodes: Tensor, generator: torch.Generator) -> Batch:
        return whole.around(nodes, self.fanouts, generator)
