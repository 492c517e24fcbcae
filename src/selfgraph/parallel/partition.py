"""Which rank owns which rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from selfgraph.arrays import Array
from selfgraph.parallel.group import ProcessGroup


@dataclass(frozen=True)
class Partition:
    """Ranges of `block_rows` rows, dealt to the ranks in turn.

    One long range for each rank would give the first most of the edges, as hubs get low numbers.
    The ranges do not depend on the number of ranks, and so neither does a sum over them.

    >>> Partition(5, 2, ProcessGroup(rank=0, size=2)).blocks
    [slice(0, 2, None), slice(4, 5, None)]
    """

    n_rows: int
    block_rows: int
    group: ProcessGroup

    @cached_property
    def blocks(self) -> list[slice]:
        """This rank's ranges. All ranks have equally many, so the last may be empty."""
        starts = (turn + self.group.rank * self.block_rows for turn in self._turns)
        return [slice(*(min(end, self.n_rows) for end in (s, s + self.block_rows))) for s in starts]

    @cached_property
    def n_own(self) -> int:
        return sum(rows.stop - rows.start for rows in self.blocks)

    def owns(self, rows: Array) -> Array:
        return np.asarray(rows // self.block_rows % self.group.size == self.group.rank)

    def places[Rows: (int, Array)](self, rows: Rows) -> Rows:
        """Where some of this rank's rows are among all of its own."""
        places: Rows = rows // self._turn_rows * self.block_rows + rows % self.block_rows
        return places

    def place_of(self, rows: slice) -> slice:
        """The same for a slice, which with several ranks must lie in one of this rank's ranges."""
        start, stop, _ = rows.indices(self.n_rows)
        assert self.group.size == 1 or start == stop or self.owns(np.array([start, stop - 1])).all()
        return slice(self.places(start), self.places(start) + stop - start)

    def share(self, rows: Tensor) -> Tensor:
        """Fill in the other ranks' blocks of these rows, which start with one of rank 0's."""
        if self.group.size > 1 and len(rows):
            self.group.share(torch.split(rows, self.block_rows))
        return rows

    def exchange(self, blocks: Iterator[Tensor]) -> Iterator[Tensor]:
        """Given this rank's blocks of a matrix, all its rows in order, a few blocks at a time."""
        for turn, block in zip(self._turns, blocks, strict=True):
            if self.group.size > 1:
                rows = block.new_empty(min(self._turn_rows, self.n_rows - turn), block.shape[1])
                rows[self.group.rank * self.block_rows :][: len(block)] = block
                block = self.share(rows)
            yield block

    @property
    def _turn_rows(self) -> int:
        return self.block_rows * self.group.size

    @property
    def _turns(self) -> range:
        return range(0, self.n_rows or 1, self._turn_rows)
