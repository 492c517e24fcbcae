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
    """Consecutive groups of rows with these sizes, one for each graph.

    >>> Segments(torch.tensor([2, 0, 1])).sum(torch.tensor([[1.0], [2.0], [5.0]])).ravel()
    tensor([3., 0., 5.])
    """

    sizes: Tensor
    shard_size: int = 0
    """The number of rows, if they are this rank's shard of one graph. Otherwise 0."""

    @classmethod
    def shard(cls, nodes: Tensor) -> Self:
        """One segment for these nodes of a graph, of which other ranks may hold more."""
        return cls(nodes.new_tensor([len(nodes)]), shard_size=len(nodes))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def owners(self) -> Tensor:
        """Each row's segment."""
        # Giving the number of rows saves a GPU from synchronising with the host.
        return torch.repeat_interleave(self.sizes, output_size=self.shard_size or None)

    @cached_property
    def starts(self) -> Tensor:
        return self.sizes.cumsum(0) - self.sizes

    def sum(self, rows: Tensor) -> Tensor:
        """Each segment's sum, in at least float32."""
        if len(self) == 1:  # A sparse product would leave one long row to one thread.
            return self._summed_over_shards(at_least_float32(Ones(1, len(rows)) @ rows))
        return at_least_float32(SparseMatrix(self._members, rows.new_ones(len(rows))) @ rows)

    def mean(self, rows: Tensor) -> Tensor:
        return self.sum(rows) / self._summed_over_shards(self.sizes).clamp(min=1)[:, None]

    def all_gather(self, per_segment: Tensor) -> Tensor:
        """Values for all ranks' segments, given those for this rank's."""
        return per_segment if self.shard_size else collectives.all_gather(per_segment)

    @cached_property
    def global_indices(self) -> Tensor:
        """Each segment's index among all ranks' segments."""
        return torch.arange(len(self), device=self.sizes.device) + self._other_ranks[0]

    @property
    def global_count(self) -> int:
        """How many segments all ranks have."""
        return len(self) + sum(self._other_ranks)

    @cached_property
    def _other_ranks(self) -> tuple[int, int]:
        return (0, 0) if self.shard_size else collectives.rows_before_and_after(len(self))

    def _summed_over_shards(self, sums: Tensor) -> Tensor:
        return collectives.all_reduce(sums) if self.shard_size else sums

    @cached_property
    def _members(self) -> Pattern:
        rows = torch.arange(len(self.owners), device=self.sizes.device)
        return Pattern.from_counts(self.sizes, rows, len(rows))
