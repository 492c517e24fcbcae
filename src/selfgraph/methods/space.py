"""The space that a model's vectors lie in, which its refits keep."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array
from selfgraph.memory import row_chunks
from selfgraph.sparse import aligning_map, gram


@dataclass(frozen=True, eq=False)
class Space(Saved, kind="space"):
    id: str = saved_as("id")
    """Vectors with different ids cannot be compared."""
    of_graphs: bool = saved_as("of_graphs")
    """Whether the vectors are graphs', rather than nodes'."""
    matrix: Array | None = saved_as("matrix", default=None)
    offset: Array | None = saved_as("offset", default=None)
    """After a refit, the networks' output is multiplied by the first, and the second is added."""

    @classmethod
    def of(cls, learned: Iterable[Array], of_graphs: bool) -> Self:
        """A new space. Its id depends only on what was learned, so one seed gives one id."""
        digest = hashlib.sha256(bytes(of_graphs))
        for array in learned:
            digest.update(np.ascontiguousarray(array))
        return cls(digest.hexdigest()[:16], of_graphs)

    def aligned(self, outputs: Array, targets: Array) -> Self:
        """With the matrix and the offset that take these outputs near to their targets."""
        means = outputs.mean(axis=0), targets.mean(axis=0)
        ours, theirs = torch.from_numpy(outputs - means[0]), torch.from_numpy(targets - means[1])
        matrix = aligning_map(gram(ours), ours.T @ theirs, float(theirs.square().sum())).numpy()
        return replace(self, matrix=matrix, offset=means[1] - means[0] @ matrix)

    def place(self, outputs: Array) -> Array:
        """The networks' output as vectors of this space. It is changed in place."""
        if self.matrix is not None:
            for rows in row_chunks(outputs):
                rows[:] = rows @ self.matrix + self.offset
        return outputs
