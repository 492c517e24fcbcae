"""The data of one `fit` or `transform`, encoded, and the room to work on it."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from selfgraph.collection import Collection
from selfgraph.graph import Matrix
from selfgraph.memory import stretches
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

    def checksum(self) -> int:
        """It tells one graph and its features from another."""
        total = 0
        for matrix in (self.graphs.sizes, self.graphs.nodes.adjacency, self.features):
            for name in [""] if isinstance(matrix, np.ndarray) else ["indptr", "indices", "data"]:
                array: Any = getattr(matrix, name, matrix)
                for rows in stretches(array):
                    total = zlib.crc32(np.ascontiguousarray(rows).data, total)
        return total
