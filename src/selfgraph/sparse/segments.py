"""Which graph each row of a batch is in."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import widened
from selfgraph.sparse.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Segments:
    """Consecutive runs of rows, of these sizes.

    >>> Segments(torch.tensor([2, 0, 1])).sum(torch.tensor([[1.0], [2.0], [5.0]])).ravel()
    tensor([3., 0., 5.])
    """

    sizes: Tensor

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def owners(self) -> Tensor:
        """Each row's segment."""
        return torch.repeat_interleave(self.sizes)

    @cached_property
    def starts(self) -> Tensor:
        return self.sizes.cumsum(0) - self.sizes

    def sum(self, rows: Tensor) -> Tensor:
        """Each segment's sum, in at least float32."""
        if len(self) == 1:  # A sparse product would leave one long row to one thread.
            return widened(rows.sum(0, keepdim=True))
        return widened(SparseMatrix(self._members, rows.new_ones(len(rows))) @ rows)

    def mean(self, rows: Tensor) -> Tensor:
        return self.sum(rows) / self.sizes.clamp(min=1)[:, None]

    @cached_property
    def _members(self) -> Pattern:
        rows = torch.arange(len(self.owners), device=self.sizes.device)
        return Pattern.from_counts(self.sizes, rows, len(rows))
