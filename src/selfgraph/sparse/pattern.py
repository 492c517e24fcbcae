"""Where a CSR matrix has entries. Matrices that differ only in values share one pattern."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

_STRETCH, _STRIPE = 2**22, 1024


@dataclass(frozen=True, eq=False)
class Pattern:
    offsets: Tensor
    columns: Tensor
    shape: tuple[int, int]
    reach: tuple[int, ...] = ()
    """In a sampled neighbourhood, how many leading rows each layer computes."""

    @classmethod
    def from_counts(
        cls, counts: Tensor, columns: Tensor, width: int, reach: tuple[int, ...] = ()
    ) -> "Pattern":
        """The pattern whose rows have these numbers of entries."""
        offsets = pad(counts.cumsum(0), (1, 0)).to(columns.dtype)
        return cls(offsets, columns, (len(counts), width), reach)

    def times(self, dense: Tensor, values: Tensor | None) -> Tensor:
        """The product with `dense` of the matrix that has these values, or else ones."""
        # A weighted bag of embeddings is a CSR row times a matrix. Unlike torch's own sparse
        # product, its kernel is vectorised for bfloat16, and sums in float32 all the same.
        return embedding_bag(
            self.columns,
            dense,
            self.offsets,
            mode="sum",
            per_sample_weights=values,
            include_last_offset=True,
        )

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.offsets.diff(), output_size=len(self.columns))

    @cached_property
    def diagonal(self) -> Tensor:
        """Which entries lie on the diagonal."""
        return self.rows == self.columns

    @cached_property
    def loops(self) -> Tensor:
        """Where each row's diagonal entry is. It needs no tensor as large as the matrix."""
        found = [
            (self.columns[entries] == rows).nonzero()[:, 0] + entries.start
            for entries, rows in self.stretches()
        ]
        return torch.cat(found)

    def stretches(self) -> Iterator[tuple[slice, Tensor]]:
        """The entries a few million at a time, with the row of each."""
        if len(self.columns) <= _STRETCH:
            yield slice(0, None), self.rows
            return
        for rows in split_by_size(self.offsets[:-1], _STRETCH):
            offsets = self.offsets[rows[0] : rows[-1] + 2]
            yield slice(int(offsets[0]), int(offsets[-1])), rows.repeat_interleave(offsets.diff())

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transpose's pattern, and the order in which it holds this one's entries."""
        columns, order = self.columns.sort(stable=True)
        starts = torch.arange(self.shape[1] + 1, device=columns.device, dtype=columns.dtype)
        offsets = torch.searchsorted(columns, starts).to(columns.dtype)
        pattern = Pattern(offsets, self.rows[order], (self.shape[1], self.shape[0]))
        return pattern, order.to(columns.dtype)

    @property
    def stripes(self) -> int:
        return -(-self.shape[0] // _STRIPE)

    @cached_property
    def staggered(self) -> "Pattern":
        """Each stripe of rows, moved to columns of its own."""
        height, width = self.shape
        columns = self.columns + self.rows // _STRIPE * width
        return Pattern(self.offsets, columns, (height, self.stripes * width))

    @cached_property
    def layers(self) -> list["Pattern"]:
        """Each layer's top left corner. Its columns are the rows of the layer before."""
        return [
            Pattern(
                self.offsets[: rows + 1], self.columns[: int(self.offsets[rows])], (rows, width)
            )
            for rows, width in zip(self.reach, (self.shape[1], *self.reach), strict=False)
        ]

    def select_rows(self, rows: Tensor) -> tuple["Pattern", Tensor]:
        """The pattern of these rows, and where its entries are in this one."""
        starts = self.offsets[rows]
        counts = self.offsets[rows + 1] - starts
        entries = ranges(starts, counts)
        return Pattern.from_counts(counts, self.columns[entries], self.shape[1]), entries


def ranges(starts: Tensor, counts: Tensor) -> Tensor:
    """Runs of consecutive integers, end to end.

    >>> ranges(torch.tensor([7, 2]), torch.tensor([2, 3]))
    tensor([7, 8, 2, 3, 4])
    """
    shifts = torch.repeat_interleave(starts - (counts.cumsum(0) - counts), counts)
    return shifts + torch.arange(len(shifts), device=shifts.device)


def split_by_size(starts: Tensor, most: int) -> tuple[Tensor, ...]:
    """The numbers of consecutive items that begin at `starts`, in groups of about `most` in size.

    >>> split_by_size(torch.tensor([0, 2, 4, 9]), 4)
    (tensor([0, 1]), tensor([2]), tensor([3]))
    """
    counts = (starts // most).unique_consecutive(return_counts=True)[1].tolist()
    return torch.split(torch.arange(len(starts), device=starts.device), counts)
