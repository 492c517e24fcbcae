"""What the loop trains, and what it trains it on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from selfgraph.graph import Graph, Matrix
from selfgraph.sparse import Adjacency, NodeFeatures, Operator


@dataclass(frozen=True, eq=False)
class Batch:
    """Some nodes' features, the edges among them, and a method's views of those edges."""

    features: NodeFeatures
    adjacency: Adjacency
    views: tuple[Operator, ...]


class Method(nn.Module, ABC):
    """A method's networks, its loss and its embedding. It knows nothing of files or devices."""

    @abstractmethod
    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor: ...

    @abstractmethod
    def embed(self, batch: Batch) -> Tensor: ...

    def views(self, adjacency: Adjacency) -> tuple[Operator, ...]:
        """The operators that stay the same at every step, and so are built once a batch."""
        return (adjacency.normalized(),)

    def batch(
        self, graph: Graph, features: Matrix, dtype: torch.dtype, device: torch.device
    ) -> Batch:
        """A whole graph as one batch. Everything computed from it follows its precision."""
        adjacency = Adjacency.from_graph(graph, dtype, device)
        return Batch(
            NodeFeatures.from_matrix(features, dtype, device), adjacency, self.views(adjacency)
        )
