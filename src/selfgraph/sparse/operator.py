"""Linear operators: constant matrices that multiply a dense one, directly or transposed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


class Operator(ABC):
    """A constant matrix M, however it is stored. `M @ x` is differentiable in x."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def cost(self) -> int:
        """The number of multiplications for one column of x."""

    @abstractmethod
    def multiply(self, dense: Tensor) -> Tensor:
        """Mx, as a new tensor in the operator's own precision, outside autograd."""

    @abstractmethod
    def multiply_transposed(self, dense: Tensor) -> Tensor:
        """Mᵀx, likewise."""

    def for_layer(self, index: int) -> Operator:
        """The part that an encoder's layer needs: all of it, unless it is a neighbour sample."""
        return self

    def restricted(self, nodes: Tensor) -> Operator:
        """The submatrix with the rows and columns of these nodes."""
        gather = Gather(nodes, self.shape[0])
        return Chain([gather, self, _Transposed(gather)])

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


@dataclass(frozen=True, eq=False)
class Gather(Operator):
    """Selects rows: row i of the product is row `order[i]` of an input with `size` rows."""

    order: Tensor
    size: int
    permutes: bool = False
    """Whether each row is taken exactly once, so that the transpose is a gather too."""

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
        indices = torch.arange(self.size, device=self.order.device)
        return dense.index_select(0, torch.empty_like(indices).scatter_(0, self.order, indices))


@dataclass(frozen=True, eq=False)
class Chain(Operator):
    """The product of some operators, applied one factor at a time."""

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
class _Transposed(Operator):
    operator: Operator

    @property
    def shape(self) -> tuple[int, int]:
        return self.operator.shape[::-1]

    @property
    def cost(self) -> int:
        return self.operator.cost

    def multiply(self, dense: Tensor) -> Tensor:
        return self.operator.multiply_transposed(dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return self.operator.multiply(dense)


def at_least_float32(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))
