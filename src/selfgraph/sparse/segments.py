"""Which graph each row of a batch is in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from selfgraph.parallel import collectives
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import at_least_float32
from selfgraph.sparse.pattern import Pattern
from selfgraph.sparse.sums import Ones


@dataclass(frozen=True, eq=False)
class Segments:
    """Consecutive runs of rows, of these sizes.

    >>> Segments(torch.tensor([2, 0, 1])).sum(torch.tensor([[1.0], [2.0], [5.0]])).ravel()
    tensor([3., 0., 5.])
    """

    sizes: Tensor
    partial: int = 0
    """If it is some rows of one graph, of which other ranks may hold more, their number."""

    @classmethod
    def part(cls, nodes: Tensor) -> Self:
        """One segment for these nodes of a graph."""
        return cls(nodes.new_tensor([len(nodes)]), partial=len(nodes))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def owners(self) -> Tensor:
        """Each row's segment."""
        # Told the number of rows, a GPU need not report it to the host.
        return torch.repeat_interleave(self.sizes, output_size=self.partial or None)

    @cached_property
    def starts(self) -> Tensor:
        return self.sizes.cumsum(0) - self.sizes

    def sum(self, rows: Tensor) -> Tensor:
        """Each segment's sum, in at least float32."""
        if len(self) == 1:  # A sparse product would leave one long row to one thread.
            return self._completed(at_least_float32(Ones(1, len(rows)) @ rows))
        return at_least_float32(SparseMatrix(self._members, rows.new_ones(len(rows))) @ rows)

    def mean(self, rows: Tensor) -> Tensor:
        return self.sum(rows) / self._completed(self.sizes).clamp(min=1)[:, None]

    def all_gather(self, per_segment: Tensor) -> Tensor:
        """Values for these segments, among those for the other ranks' segments."""
        return per_segment if self.partial else collectives.all_gather(per_segment)

    @cached_property
    def global_indices(self) -> Tensor:
        """Each segment's place among all ranks' segments."""
        return torch.arange(len(self), device=self.sizes.device) + self._elsewhere[0]

    @property
    def global_count(self) -> int:
        """How many segments all ranks have."""
        return len(self) + sum(self._elsewhere)

    @cached_property
    def _elsewhere(self) -> tuple[int, int]:
        return (0, 0) if self.partial else collectives.rows_before_and_after(len(self))

    def _completed(self, sums: Tensor) -> Tensor:
        return collectives.all_reduce(sums) if self.partial else sums

    @cached_property
    def _members(self) -> Pattern:
        rows = torch.arange(len(self.owners), device=self.sizes.device)
        return Pattern.from_counts(self.sizes, rows, len(rows))
