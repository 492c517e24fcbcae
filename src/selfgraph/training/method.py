"""What the loop trains, and what it trains it on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from selfgraph.graph import Graph, Matrix
from selfgraph.sparse import Adjacency, DenseMatrix, FeatureMatrix, Operator, SparseMatrix


@dataclass(frozen=True, eq=False)
class Batch:
    """Some nodes' features, the edges among them, and a method's views of those edges."""

    features: FeatureMatrix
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
        matrix: FeatureMatrix
        if isinstance(features, np.ndarray):
            matrix = DenseMatrix(torch.tensor(features, dtype=dtype, device=device).T.contiguous())
        else:
            matrix = SparseMatrix.from_scipy(features, dtype, device)
        adjacency = Adjacency.from_graph(graph, dtype, device)
        return Batch(matrix, adjacency, self.views(adjacency))
