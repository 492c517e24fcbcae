"""The input of training and inference."""

from dataclasses import dataclass

import numpy as np
import torch

from selfgraph.graph import Graph, Matrix
from selfgraph.sparse import BlockStore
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

    def edges_batch(self) -> Batch:
        """The same batch without features, for work that reads those block by block."""
        no_features = np.empty((self.store.n_rows, 0), np.float32)
        return Batch.whole(self.graph, no_features, torch.float32, self.store.device)
