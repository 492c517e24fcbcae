"""Dense matrix products, for dense features and hidden layers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from selfgraph.sparse import kernels
from selfgraph.sparse.operator import Operator

_MAX_PLAIN_VALUES, _STRIPE_ROWS = 2**16, 2048
_MAX_PADDED_VALUES, _ROW_STEP = 2**20, 128
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


def _plain_is_fastest(left: Tensor) -> bool:
    """Whether to use torch's own product. In float32, oneDNN leads only by its use of AVX-512.

    Without that it loses, as it copies a transposed factor and compiles a kernel for each shape.
    """
    return left.is_cpu and left.dtype == torch.float32 and not _HAS_AVX512


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in `left`'s precision, outside autograd, by the fastest kernel."""
    kernels.limit_kernel_caches()
    right = right.to(left.dtype)
    if _plain_is_fastest(left) or not left.is_cpu or left.numel() <= _MAX_PLAIN_VALUES:
        return left @ right
    if left.dtype == torch.float32:
        return kernels.float32_product(left, right)
    # A tall product is a sixth faster in stripes, which stay in the cache while they are written.
    result = left.new_empty(len(left), right.shape[1])
    for rows, out in zip(left.split(_STRIPE_ROWS), torch.split(result, _STRIPE_ROWS), strict=True):
        torch.mm(rows, right, out=out)
    return result


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        # Each new shape compiles a kernel, so a small batch is padded to a common number of rows.
        small = left.is_cpu and len(left) > _ROW_STEP and left.numel() <= _MAX_PADDED_VALUES
        padded = _padded(left, len(left) + (-len(left) % _ROW_STEP if small else 0))
        right = right.to(left.dtype)
        ctx.save_for_backward(padded, right)
        return _first_rows(product(padded, right), len(left))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        left, right = ctx.saved_tensors
        padded = _padded(gradient, len(left))
        for_right = product(left.T, padded)
        if not ctx.needs_input_grad[0]:
            return None, for_right
        return _first_rows(product(padded, right.T), len(gradient)), for_right


def _padded(rows: Tensor, count: int) -> Tensor:
    missing = count - rows.shape[0]
    return torch.cat([rows, rows.new_zeros(missing, rows.shape[1])]) if missing else rows


def _first_rows(rows: Tensor, count: int) -> Tensor:
    # Not a slice, since autograd would not let a bias be added to a view in place.
    return rows.resize_(count, rows.shape[1])


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in `left`'s precision, so that float32 weights follow bfloat16 activations."""
    if _plain_is_fastest(left):
        return left @ right.to(left.dtype)
    result: Tensor = _Matmul.apply(left, right)
    return result


@dataclass(frozen=True, eq=False)
class DenseMatrix(Operator):
    """A dense matrix that is not trained."""

    values: Tensor
    cache_transpose: bool = False
    """Whether to keep a contiguous transpose, which pays off over many steps."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def cost(self) -> int:
        return self.values.numel()

    def multiply(self, dense: Tensor) -> Tensor:
        return product(self.values, dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        cached = self.cache_transpose and not _plain_is_fastest(self.values)
        return product(self._transpose if cached else self.values.T, dense)

    def to_dense(self) -> Tensor:
        return self.values

    def select_rows(self, rows: Tensor) -> DenseMatrix:
        return DenseMatrix(self.values.index_select(0, rows))

    def select_columns(self, columns: Tensor) -> DenseMatrix:
        return DenseMatrix(self._transpose.index_select(0, columns).T)

    @cached_property
    def _transpose(self) -> Tensor:
        """A contiguous transpose. It multiplies faster, and selecting columns copies its rows."""
        return self.values.T.contiguous()
