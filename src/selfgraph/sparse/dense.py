"""Dense products: features that are mostly not zero, and the layers above them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from selfgraph.sparse import kernels
from selfgraph.sparse.operator import Operator

_SMALL, _TALL = 2**16, 2048
_SMALL_BATCH, _ROW_STEP = 2**20, 128


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in `left`'s precision, outside autograd, by the kernel that suits it."""
    kernels.limit_kernel_caches()
    right = right.to(left.dtype)
    if not left.is_cpu or left.numel() <= _SMALL:
        return left @ right
    if left.dtype == torch.float32:
        return kernels.float32_product(left, right)
    # A tall product is a sixth faster in stripes, which stay in the cache while they are written.
    result = left.new_empty(len(left), right.shape[1])
    for rows, out in zip(left.split(_TALL), torch.split(result, _TALL), strict=True):
        torch.mm(rows, right, out=out)
    return result


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        # For a small batch, compiling a kernel for its shape takes longer than a few zero rows do.
        small = left.is_cpu and len(left) > _ROW_STEP and left.numel() <= _SMALL_BATCH
        rounded = _padded(left, len(left) + (-len(left) % _ROW_STEP if small else 0))
        right = right.to(left.dtype)
        ctx.save_for_backward(rounded, right)
        return _first_rows(product(rounded, right), len(left))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        left, right = ctx.saved_tensors
        rounded = _padded(gradient, len(left))
        for_right = product(left.T, rounded)
        if not ctx.needs_input_grad[0]:
            return None, for_right
        return _first_rows(product(rounded, right.T), len(gradient)), for_right


def _padded(rows: Tensor, count: int) -> Tensor:
    missing = count - rows.shape[0]
    return torch.cat([rows, rows.new_zeros(missing, rows.shape[1])]) if missing else rows


def _first_rows(rows: Tensor, count: int) -> Tensor:
    # Not a slice, since autograd would not let a bias be added to a view in place.
    return rows.resize_(count, rows.shape[1])


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in `left`'s precision, so that float32 weights follow bfloat16 activations."""
    result: Tensor = _Matmul.apply(left, right)  # type: ignore[no-untyped-call]
    return result


@dataclass(frozen=True, eq=False)
class DenseMatrix(Operator):
    """A dense matrix that is not trained."""

    values: Tensor
    lasting: bool = False
    """Whether it is used often enough to repay a copy of its transpose."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def cost(self) -> int:
        return self.values.numel()

    def multiply(self, dense: Tensor) -> Tensor:
        return product(self.values, dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return product(self._columns if self.lasting else self.values.T, dense)

    def to_dense(self) -> Tensor:
        return self.values

    def select_rows(self, rows: Tensor) -> "DenseMatrix":
        return DenseMatrix(self.values.index_select(0, rows))

    def select_columns(self, columns: Tensor) -> "DenseMatrix":
        return DenseMatrix(self._columns.index_select(0, columns).T)

    @cached_property
    def _columns(self) -> Tensor:
        """The transpose, which multiplies faster, and in which choosing columns is a plain copy."""
        return self.values.T.contiguous()
