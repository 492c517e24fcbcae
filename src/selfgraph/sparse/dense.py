"""Dense products: features that are mostly not zero, and the layers above them."""

import platform
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from selfgraph.sparse.operator import Operator

# Torch sends float32 products to MKL, which runs at half speed on AMD processors.
# oneDNN, which torch also ships and already uses for bfloat16, is fast on every x86.
_HAS_ONEDNN = platform.machine() in {"x86_64", "AMD64"} and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def _product(left: Tensor, right: Tensor) -> Tensor:
    right = right.to(left.dtype)
    if not (_HAS_ONEDNN and left.is_cpu and left.dtype == torch.float32 and left.numel() > 2**16):
        return left @ right
    linear = partial(
        torch.ops.mkldnn._linear_pointwise, B=None, attr="none", scalars=[], algorithm=""
    )
    # It copies its first factor if that is transposed, so in XᵀG the smaller one goes first.
    swap = not left.is_contiguous() and right.shape[1] < left.shape[0] < left.shape[1]
    product: Tensor = linear(right.T, left).T.contiguous() if swap else linear(left, right.T)
    return product


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        return _product(left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        left, right = ctx.saved_tensors
        for_left = _product(gradient, right.T) if ctx.needs_input_grad[0] else None
        return for_left, _product(left.T, gradient)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in `left`'s precision, so that float32 weights follow bfloat16 activations."""
    product: Tensor = _Matmul.apply(left, right)  # type: ignore[no-untyped-call]
    return product


@dataclass(frozen=True, eq=False)
class DenseMatrix(Operator):
    """A dense matrix that is not trained."""

    values: Tensor

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def cost(self) -> int:
        return self.values.numel()

    def multiply(self, dense: Tensor) -> Tensor:
        return _product(self.values, dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return _product(self.values.T, dense)

    def to_dense(self) -> Tensor:
        return self.values

    def select_rows(self, rows: Tensor) -> "DenseMatrix":
        return DenseMatrix(self.values.index_select(0, rows))

    def select_columns(self, columns: Tensor) -> "DenseMatrix":
        return DenseMatrix(self._columns.index_select(0, columns).T)

    @cached_property
    def _columns(self) -> Tensor:
        """The transpose, from which choosing columns is a plain copy."""
        return self.values.T.contiguous()
