"""Dense products: features that are mostly not zero, and the layers above them."""

import platform
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from selfgraph.sparse.operator import FeatureMatrix, Operator

# Torch sends float32 products to MKL, which runs at half speed on AMD processors.
# oneDNN, which torch also ships and already uses for bfloat16, is fast on every x86.
_HAS_ONEDNN = platform.machine() in {"x86_64", "AMD64"} and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def _product(left: Tensor, right: Tensor) -> Tensor:
    right = right.to(left.dtype)
    if _HAS_ONEDNN and left.is_cpu and left.dtype == torch.float32 and left.numel() > 2**16:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
        return product
    return left @ right


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        return _product(left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        left, right = ctx.saved_tensors
        return _product(gradient, right.T), _product(left.T, gradient)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` in `left`'s precision, so that float32 weights follow bfloat16 activations."""
    product: Tensor = _Matmul.apply(left, right)
    return product


@dataclass(frozen=True, eq=False)
class DenseMatrix(FeatureMatrix):
    """A dense matrix X, held as Xᵀ so that choosing some of its columns is a plain copy."""

    columns: Tensor

    @property
    def shape(self) -> tuple[int, int]:
        return self.columns.shape[1], self.columns.shape[0]

    def multiply(self, dense: Tensor) -> Tensor:
        return _product(self.columns.T, dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return _product(self.columns, dense)

    def keep_columns(self, keep: Tensor) -> Operator:
        if not keep.is_cpu:  # Counting the kept columns would make the host wait for the GPU.
            return super().keep_columns(keep)
        kept = keep.nonzero().squeeze(1)
        return _ColumnCut(DenseMatrix(self.columns.index_select(0, kept)), kept, len(keep))


@dataclass(frozen=True, eq=False)
class _ColumnCut(Operator):
    """Masked columns are cut out of the product instead of being multiplied by zero."""

    matrix: DenseMatrix
    kept: Tensor
    width: int

    def multiply(self, dense: Tensor) -> Tensor:
        return self.matrix.multiply(dense.index_select(0, self.kept))

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        rows = self.matrix.multiply_transposed(dense)
        return rows.new_zeros(self.width, rows.shape[1]).index_copy_(0, self.kept, rows)
