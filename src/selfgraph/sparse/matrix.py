"""The sparse matrix, for adjacencies and for sparse features."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import pad

from selfgraph.sparse.operator import Chain, Gather, Operator, at_least_float32
from selfgraph.sparse.pattern import Pattern

_MIN_STRIPE_ENTRIES = 32  # Per column and stripe. With fewer, striping gains nothing.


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
        """Convert a SciPy matrix. Its arrays are shared where possible, and never changed."""
        index_type = torch.int32 if max(matrix.nnz, *matrix.shape) < 2**31 else torch.int64
        pattern = Pattern(
            torch.as_tensor(matrix.indptr, dtype=index_type, device=device),
            torch.as_tensor(matrix.indices, dtype=index_type, device=device),
            matrix.shape,
        )
        return cls(pattern, torch.as_tensor(matrix.data, dtype=dtype, device=device), symmetric)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @property
    def cost(self) -> int:
        return len(self.values)

    @cached_property
    def _transpose(self) -> SparseMatrix:
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.index_select(0, order))

    @property
    def T(self) -> SparseMatrix:
        return self if self.symmetric else self._transpose

    def multiply(self, dense: Tensor) -> Tensor:
        return self.pattern.multiply(dense.to(self.values.dtype).contiguous(), self.values)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        stripes, width = self.pattern.stripes, self.shape[1]
        long_columns = stripes > 1 and self.cost > _MIN_STRIPE_ENTRIES * stripes * width
        if self.symmetric or not (dense.is_cpu and long_columns):
            return self.T.multiply(dense)
        return self._striped.multiply(dense).view(stripes, width, dense.shape[1]).sum(0)

    @cached_property
    def _striped(self) -> SparseMatrix:
        """The transposes of stripes of rows, one below another.

        A long column would read all of x from memory, but a stripe of x stays in the cache. Without
        this, a step on PubMed takes 7 to 10% longer.
        """
        return SparseMatrix(self.pattern.striped, self.values).T

    def row_sums(self) -> Tensor:
        return self.multiply(self.values.new_ones(self.shape[1], 1)).squeeze(1)

    def for_layer(self, index: int) -> SparseMatrix:
        if not self.pattern.layer_rows:
            return self
        pattern = self.pattern.layers[index]
        return SparseMatrix(pattern, self.values[: len(pattern.columns)])

    def restricted(self, nodes: Tensor) -> SparseMatrix:
        index = nodes.new_full((self.shape[1],), -1)
        index[nodes] = torch.arange(len(nodes), device=nodes.device)
        rows = self.select_rows(nodes).times_gather(Gather(index, len(nodes)))
        inside = rows.pattern.columns >= 0
        rows = rows if inside.all() else rows.select_entries(inside)
        return replace(rows, symmetric=self.symmetric)

    def times_gather(self, gather: Gather) -> Self:
        """The product with `gather`, which is a renumbering of the columns."""
        offsets, columns = self.pattern.offsets, self.pattern.columns
        renumbered = gather.order.to(columns.dtype).index_select(0, columns)
        pattern = Pattern(offsets, renumbered, (self.shape[0], gather.size))
        return replace(self, pattern=pattern, symmetric=False)

    def select_rows(self, rows: Tensor) -> SparseMatrix:
        pattern, entries = self.pattern.select_rows(rows)
        return SparseMatrix(pattern, self.values.index_select(0, entries))

    def select_entries(self, keep: Tensor) -> SparseMatrix:
        columns = self.pattern.columns
        offsets = pad(keep.cumsum(0), (1, 0))[self.pattern.offsets].to(columns.dtype)
        return SparseMatrix(Pattern(offsets, columns[keep], self.shape), self.values[keep])

    def to_dense(self) -> Tensor:
        index = self.pattern.rows.long(), self.pattern.columns.long()
        return self.values.new_zeros(self.shape).index_put_(index, self.values, accumulate=True)

    def to_scipy(self) -> sparse.csr_array:
        parts = at_least_float32(self.values), self.pattern.columns, self.pattern.offsets
        values, columns, offsets = (part.cpu().numpy() for part in parts)
        return sparse.csr_array((values, columns, offsets), self.shape, copy=True)


@dataclass(frozen=True, eq=False)
class Shuffled(Chain):
    """A sparse matrix times a permutation, applied without copying the input's rows.

    The transpose goes factor by factor, because transposing the product would need a sort.
    """

    factors: tuple[SparseMatrix, Gather]

    def multiply(self, dense: Tensor) -> Tensor:
        matrix, permutation = self.factors
        return matrix.times_gather(permutation).multiply(dense)
