"""The data of one `fit` or `transform`, encoded, and the room to work on it."""

from dataclasses import dataclass

import numpy as np
import torch

from selfgraph.collection import Collection
from selfgraph.graph import Matrix
from selfgraph.sparse import BlockStore
from selfgraph.training.batch import Batch


@dataclass(frozen=True, eq=False)
class EncodedGraph:
    graphs: Collection
    features: Matrix
    graph_level: bool
    """Whether it asks for a vector a graph, rather than a vector a node."""
    store: BlockStore

    def as_batch(self, dtype: torch.dtype = torch.float32) -> Batch:
        """All the data as one batch."""
        return Batch.whole(self.graphs, self.features, dtype, self.store.device)

    def edges_batch(self) -> Batch:
        """The same without features, for work that reads them block by block."""
        nothing = np.empty((self.store.n_rows, 0), np.float32)
        return Batch.whole(self.graphs, nothing, torch.float32, self.store.device)
