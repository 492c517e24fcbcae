"""The data of one `fit` or `transform`, encoded, and the room to work on it."""

from dataclasses import dataclass

import numpy as np
import torch

from selfgraph.collection import Collection
from selfgraph.graph import Matrix
from selfgraph.sparse import Workspace
from selfgraph.training.batch import Batch


@dataclass(frozen=True, eq=False)
class Job:
    graphs: Collection
    features: Matrix
    of_graphs: bool
    """Whether it asks for a vector a graph, rather than a vector a node."""
    workspace: Workspace

    def whole(self, dtype: torch.dtype = torch.float32) -> Batch:
        """All the data as one batch."""
        return Batch.whole(self.graphs, self.features, dtype, self.workspace.device)

    def edges(self) -> Batch:
        """The same without features, for work that reads them block by block."""
        nothing = np.empty((self.workspace.count, 0), np.float32)
        return Batch.whole(self.graphs, nothing, torch.float32, self.workspace.device)
