"""The one sparse product, shared by adjacencies and sparse features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from selfgraph.sparse.operator import Operator


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a CSR matrix has entries. Matrices that differ only in values share one."""

    offsets: Tensor
    columns: Tensor
    shape: tuple[int, int]

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.offsets.diff(), output_size=len(self.columns))

    @cached_property
    def diagonal(self) -> Tensor:
        """Which entries lie on the diagonal."""
        return self.rows == self.columns

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transpose's pattern, and the order in which it holds this one's entries."""
        columns, order = self.columns.sort(stable=True)
        starts = torch.arange(self.shape[1] + 1, device=columns.device, dtype=columns.dtype)
        offsets = torch.searchsorted(columns, starts).to(columns.dtype)
        pattern = Pattern(offsets, self.rows[order], (self.shape[1], self.shape[0]))
        return pattern, order.to(columns.dtype)


@dataclass(frozen=True, eq=False)
class SparseMatrix(Operator):
    """A CSR matrix. `symmetric` promises that it equals its transpose, which is then never built.

    >>> matrix = SparseMatrix.from_scipy(sparse.csr_array([[0, 2], [1, 0]]))
    >>> matrix @ torch.tensor([[1.0], [10.0]])
    tensor([[20.],
            [ 1.]])
    """

    pattern: Pattern
    values: Tensor
    symmetric: bool = False

    @classmethod
    def from_scipy(
        cls,
        matrix: sparse.csr_array,
        dtype: torch.dtype = torch.float32,
        device: torch.device | str = "cpu",
        *,
        symmetric: bool = False,
    ) -> Self:
        index_type = torch.int32 if max(matrix.nnz, *matrix.shape) < 2**31 else torch.int64
        pattern = Pattern(
            torch.tensor(matrix.indptr, dtype=index_type, device=device),
            torch.tensor(matrix.indices, dtype=index_type, device=device),
            matrix.shape,
        )
        return cls(pattern, torch.tensor(matrix.data, dtype=dtype, device=device), symmetric)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @property
    def cost(self) -> int:
        return len(self.values)

    @cached_property
    def _transpose(self) -> "SparseMatrix":
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.index_select(0, order))

    @property
    def T(self) -> "SparseMatrix":
        return self if self.symmetric else self._transpose

    def multiply(self, dense: Tensor) -> Tensor:
        # A weighted bag of embeddings is a CSR row times a matrix. Unlike torch's own sparse
        # product, its kernel is vectorised for bfloat16, and sums in float32 all the same.
        return embedding_bag(
            self.pattern.columns,
            dense.to(self.values.dtype).contiguous(),
            self.pattern.offsets,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return self.T.multiply(dense)

    def row_sums(self) -> Tensor:
        return self.multiply(self.values.new_ones(self.shape[1], 1)).squeeze(1)
