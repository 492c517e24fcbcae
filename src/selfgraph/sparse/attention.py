"""A sparse matrix whose values are learned, for attention without a vector per edge."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from selfgraph.sparse.kernels import entry_dots
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Attention(SparseMatrix):
    """`attention @ x` is differentiable in the values as well as in x."""

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Attend.apply(self.pattern, self.values, dense)  # type: ignore[no-untyped-call]
        return product


def row_softmax(pattern: Pattern, logits: Tensor) -> Tensor:
    """The softmax of each column of `logits`, which has a row per entry, over each matrix row."""
    rows, shape = pattern.rows.long(), (pattern.shape[0], logits.shape[1])
    largest = torch.segment_reduce(logits.detach(), "max", offsets=pattern.offsets)
    weights = (logits - largest.index_select(0, rows)).exp()
    return weights / logits.new_zeros(shape).index_add(0, rows, weights).index_select(0, rows)


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
        ctx.matrix = SparseMatrix(pattern, values.detach().contiguous())
        ctx.save_for_backward(dense)
        product: Tensor = ctx.matrix.multiply(dense.detach())
        return product

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor | None]:
        (dense,), pattern = ctx.saved_tensors, ctx.matrix.pattern
        for_values = entry_dots(gradient, dense, pattern.offsets, pattern.rows, pattern.columns)
        for_dense = ctx.matrix.multiply_transposed(gradient) if ctx.needs_input_grad[2] else None
        return None, for_values, for_dense
