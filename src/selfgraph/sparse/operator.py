"""An operator multiplies a dense matrix and knows its transpose. That is all autograd needs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


class Operator(ABC):
    """A constant matrix M, however it is held. `M @ x` is differentiable in x."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def cost(self) -> int:
        """The multiplications that one column of x takes."""

    @abstractmethod
    def multiply(self, dense: Tensor) -> Tensor:
        """Mx, as a new tensor in the operator's own precision, outside autograd."""

    @abstractmethod
    def multiply_transposed(self, dense: Tensor) -> Tensor:
        """Mᵀx, likewise."""

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Product.apply(self, dense)  # type: ignore[no-untyped-call]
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


@dataclass(frozen=True, eq=False)
class Permutation(Operator):
    """Row i of the product is row `order[i]`. Both directions are gathers, never scatters."""

    order: Tensor

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.order), len(self.order)

    @property
    def cost(self) -> int:
        return len(self.order)

    def multiply(self, dense: Tensor) -> Tensor:
        return dense.index_select(0, self.order)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        inverse = torch.empty_like(self.order)
        inverse[self.order] = torch.arange(len(inverse), device=inverse.device)
        return dense.index_select(0, inverse)
