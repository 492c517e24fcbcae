"""The input of training and inference."""

from dataclasses import dataclass
from functools import cached_property

import torch

from selfgraph.graph import Graph, Matrix
from selfgraph.sparse import BlockStore, StoredAdjacency
from selfgraph.training.batch import Batch


@dataclass(frozen=True, eq=False)
class EncodedGraph:
    """A graph or a collection with its numeric features, and the store for its node matrices."""

    graph: Graph
    features: Matrix
    graph_level: bool
    """Whether each graph gets a vector, rather than each node."""
    store: BlockStore

    def as_batch(self, dtype: torch.dtype = torch.float32) -> Batch:
        """All the data as one batch."""
        return Batch.whole(self.graph, self.features, dtype, self.store.device)

    @cached_property
    def edges(self) -> StoredAdjacency:
        return StoredAdjacency.from_graph(self.graph, self.store)
