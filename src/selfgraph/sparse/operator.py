"""An operator multiplies a dense matrix and knows its transpose. That is all autograd needs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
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

    def for_layer(self, index: int) -> "Operator":
        """The part of a view that an encoder's layer needs: all of it, unless it was sampled."""
        return self

    def restricted(self, nodes: Tensor) -> "Operator":
        """The rows and columns of these nodes."""
        return _Restricted(self, Gather(nodes, self.shape[0]))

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
class Gather(Operator):
    """Row i of the product is row `order[i]` of `size` rows."""

    order: Tensor
    size: int
    permutes: bool = False
    """A promise that each row is taken once, so that the transpose is a gather too."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.order), self.size

    @property
    def cost(self) -> int:
        return len(self.order)

    def multiply(self, dense: Tensor) -> Tensor:
        return dense.index_select(0, self.order)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        if not self.permutes:
            total = at_least_float32(dense.new_zeros(self.size, dense.shape[1]))
            return total.index_add_(0, self.order, at_least_float32(dense)).to(dense.dtype)
        places = torch.arange(self.size, device=self.order.device)
        return dense.index_select(0, torch.empty_like(places).scatter_(0, self.order, places))


@dataclass(frozen=True, eq=False)
class Chain(Operator):
    """The product of some operators, which is never formed."""

    factors: Sequence[Operator]

    @property
    def shape(self) -> tuple[int, int]:
        return self.factors[0].shape[0], self.factors[-1].shape[1]

    @property
    def cost(self) -> int:
        return sum(factor.cost for factor in self.factors)

    def multiply(self, dense: Tensor) -> Tensor:
        for factor in reversed(self.factors):
            dense = factor.multiply(dense)
        return dense

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        for factor in self.factors:
            dense = factor.multiply_transposed(dense)
        return dense


@dataclass(frozen=True, eq=False)
class _Restricted(Operator):
    """GMGᵀ, for an M that has no entries to cut out."""

    whole: Operator
    gather: Gather

    @property
    def shape(self) -> tuple[int, int]:
        return self.gather.shape[0], self.gather.shape[0]

    @property
    def cost(self) -> int:
        return self.whole.cost

    def multiply(self, dense: Tensor) -> Tensor:
        return self.gather.multiply(self.whole.multiply(self.gather.multiply_transposed(dense)))

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        spread = self.gather.multiply_transposed(dense)
        return self.gather.multiply(self.whole.multiply_transposed(spread))


def at_least_float32(values: Tensor) -> Tensor:
    """The values in at least float32."""
    return values.to(torch.promote_types(values.dtype, torch.float32))
