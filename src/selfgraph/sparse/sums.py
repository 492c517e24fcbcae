"""Sums of all rows, and their transpose. Torch's own run at a third of the memory's speed."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from selfgraph.sparse.operator import Operator

_SMALL, _STRIPE = 2**19, 256


def column_sums(rows: Tensor, weights: Tensor | None = None) -> Tensor:
    """One row: the sum of the rows, each times its weight. It is outside autograd."""
    if not (rows.is_cpu and rows.is_contiguous() and rows.numel() > _SMALL):
        return rows.sum(0, keepdim=True) if weights is None else weights[None] @ rows
    numbers = torch.arange(len(rows))
    weights = None if weights is None else weights.contiguous()
    starts = numbers[::_STRIPE].contiguous()
    stripes = embedding_bag(numbers, rows.detach(), starts, mode="sum", per_sample_weights=weights)
    return stripes.sum(0, keepdim=True)


@dataclass(frozen=True, eq=False)
class Ones(Operator):
    """A row of ones, which sums rows, or a column of ones, which repeats one without a copy."""

    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def cost(self) -> int:
        return self.height * self.width

    def multiply(self, dense: Tensor) -> Tensor:
        sums = column_sums(dense)
        # Autograd would not let a view of the sums be changed in place.
        return sums if self.height == 1 else sums.expand(self.height, -1)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return column_sums(dense).expand(self.width, -1)
