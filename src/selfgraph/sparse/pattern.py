"""CSR sparsity patterns. Matrices that differ only in their values share one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

_CHUNK_ENTRIES, _STRIPE_ROWS = 2**22, 1024


@dataclass(frozen=True, eq=False)
class Pattern:
    offsets: Tensor
    columns: Tensor
    shape: tuple[int, int]
    layer_rows: tuple[int, ...] = ()
    """In a sampled neighbourhood, how many leading rows each layer computes."""

    @classmethod
    def from_counts(
        cls, counts: Tensor, columns: Tensor, width: int, layer_rows: tuple[int, ...] = ()
    ) -> Pattern:
        """The pattern whose rows have these numbers of entries."""
        offsets = pad(counts.cumsum(0), (1, 0)).to(columns.dtype)
        return cls(offsets, columns, (len(counts), width), layer_rows)

    def multiply(self, dense: Tensor, values: Tensor | None) -> Tensor:
        """The product of the matrix with these values (None for ones) and `dense`."""
        # A weighted bag of embeddings is a CSR row times a matrix, and sums in float32. On PubMed
        # it is 5 times as fast as torch's sparse product, and 13 times in bfloat16.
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
        """A mask of the entries on the diagonal."""
        return self.rows == self.columns

    @cached_property
    def loops(self) -> Tensor:
        """The index of each row's diagonal entry, found without a tensor as large as the matrix."""
        found = [
            (self.columns[entries] == rows).nonzero()[:, 0] + entries.start
            for entries, rows in self.entry_chunks()
        ]
        return torch.cat(found)

    def entry_chunks(self) -> Iterator[tuple[slice, Tensor]]:
        """Slices of a few million entries, each with its entries' rows."""
        if len(self.columns) <= _CHUNK_ENTRIES:
            yield slice(0, None), self.rows
            return
        for rows in split_by_size(self.offsets[:-1], _CHUNK_ENTRIES):
            offsets = self.offsets[rows[0] : rows[-1] + 2]
            yield slice(int(offsets[0]), int(offsets[-1])), rows.repeat_interleave(offsets.diff())

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transpose's pattern, and for each of its entries the index of that entry here."""
        columns, order = self.columns.sort(stable=True)
        starts = torch.arange(self.shape[1] + 1, device=columns.device, dtype=columns.dtype)
        offsets = torch.searchsorted(columns, starts).to(columns.dtype)
        pattern = Pattern(offsets, self.rows[order], (self.shape[1], self.shape[0]))
        return pattern, order.to(columns.dtype)

    @property
    def stripes(self) -> int:
        return -(-self.shape[0] // _STRIPE_ROWS)

    @cached_property
    def striped(self) -> Pattern:
        """The block-diagonal pattern with one block for each stripe of consecutive rows."""
        height, width = self.shape
        columns = self.columns + self.rows // _STRIPE_ROWS * width
        return Pattern(self.offsets, columns, (height, self.stripes * width))

    @cached_property
    def layers(self) -> list[Pattern]:
        """The top left submatrix that each layer reads. Its columns are the layer below's rows."""
        return [
            Pattern(
                self.offsets[: rows + 1], self.columns[: int(self.offsets[rows])], (rows, width)
            )
            for rows, width in zip(self.layer_rows, (self.shape[1], *self.layer_rows), strict=False)
        ]

    def select_rows(self, rows: Tensor) -> tuple[Pattern, Tensor]:
        """The pattern of these rows, and where its entries are in this one."""
        starts = self.offsets[rows]
        counts = self.offsets[rows + 1] - starts
        entries = ranges(starts, counts)
        columns = self.columns.index_select(0, entries)
        return Pattern.from_counts(counts, columns, self.shape[1]), entries


def ranges(starts: Tensor, counts: Tensor) -> Tensor:
    """`arange(start, start + count)` for each start and count, concatenated.

    >>> ranges(torch.tensor([7, 2]), torch.tensor([2, 3]))
    tensor([7, 8, 2, 3, 4])
    """
    shifts = torch.repeat_interleave(starts - (counts.cumsum(0) - counts), counts)
    return shifts + torch.arange(len(shifts), device=shifts.device)


def split_by_size(starts: Tensor, size: int) -> tuple[Tensor, ...]:
    """Split the indices of items at offsets `starts` into groups with a total of about `size`.

    >>> split_by_size(torch.tensor([0, 2, 4, 9]), 4)
    (tensor([0, 1]), tensor([2]), tensor([3]))
    """
    counts = (starts // size).unique_consecutive(return_counts=True)[1].tolist()
    return torch.split(torch.arange(len(starts), device=starts.device), counts)
