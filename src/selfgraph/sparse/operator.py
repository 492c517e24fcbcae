"""An operator multiplies a dense matrix and knows its transpose. That is all autograd needs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


class Operator(ABC):
    """A constant matrix M, however it is held. `M @ x` is differentiable in x."""

    @abstractmethod
    def multiply(self, dense: Tensor) -> Tensor:
        """Mx, as a new tensor in the operator's own precision, outside autograd."""

    @abstractmethod
    def multiply_transposed(self, dense: Tensor) -> Tensor:
        """Mᵀx, likewise."""

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Product.apply(self, dense)
        return product


class _Product(torch.autograd.Function):
    """The product is linear, so its backward pass needs no saved activations."""

    @staticmethod
    def forward(ctx: Any, operator: Operator, dense: Tensor) -> Tensor:
        ctx.operator = operator
        return operator.multiply(dense.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, ctx.operator.multiply_transposed(gradient)


class FeatureMatrix(Operator):
    """An operator with one row per node and one column per feature."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    def keep_columns(self, keep: Tensor) -> Operator:
        """The same matrix with zeros in the columns where `keep` is false."""
        return _ColumnMask(self, keep[:, None])


@dataclass(frozen=True, eq=False)
class _ColumnMask(Operator):
    """Zeroing X's columns is zeroing W's rows, and W is far smaller."""

    matrix: Operator
    keep: Tensor

    def multiply(self, dense: Tensor) -> Tensor:
        return self.matrix.multiply(dense * self.keep)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return self.matrix.multiply_transposed(dense).mul_(self.keep)


@dataclass(frozen=True, eq=False)
class Permutation(Operator):
    """Row i of the product is row `order[i]`. Both directions are gathers, never scatters."""

    order: Tensor

    def multiply(self, dense: Tensor) -> Tensor:
        return dense.index_select(0, self.order)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        inverse = torch.empty_like(self.order)
        inverse[self.order] = torch.arange(len(inverse), device=inverse.device)
        return dense.index_select(0, inverse)
