"""A sparse matrix whose values are learned, for attention without a vector per edge."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import at_least_float32
from selfgraph.sparse.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Attention(SparseMatrix):
    """`attention @ x` is differentiable in the values as well as in x."""

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Attend.apply(self.pattern, self.values, dense)
        return product


def row_softmax(pattern: Pattern, logits: Tensor) -> Tensor:
    """A softmax over each matrix row's entries. `logits` has a row per entry, a column per head."""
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
        with torch.enable_grad():  # Autograd finds the values' gradient, but is slow for x's.
            values = at_least_float32(ctx.matrix.values).detach().requires_grad_()
            product = pattern.multiply(at_least_float32(dense.detach()).contiguous(), values)
        (for_values,) = torch.autograd.grad(
            product, values, at_least_float32(gradient).contiguous()
        )
        for_dense = ctx.matrix.multiply_transposed(gradient) if ctx.needs_input_grad[2] else None
        return None, for_values, for_dense
