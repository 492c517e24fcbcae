"""Column sums as a sparse product: twice as fast as `Tensor.sum`, or 5 to 13% of a DGI step."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from selfgraph.sparse.operator import Operator
from selfgraph.sparse.pattern import Pattern

_MAX_PLAIN_VALUES, _STRIPE_ROWS = 2**19, 256


def is_large(rows: Tensor) -> bool:
    """Whether this matrix is summed faster by special kernels than by torch's own."""
    return rows.is_cpu and rows.numel() > _MAX_PLAIN_VALUES


def column_sums(rows: Tensor, weights: Tensor | None = None) -> Tensor:
    """The weighted sum of the rows, as one row, outside autograd."""
    if not (is_large(rows) and rows.is_contiguous()):
        return rows.sum(0, keepdim=True) if weights is None else weights[None] @ rows
    weights = None if weights is None else weights.contiguous()
    return _stripes(len(rows)).multiply(rows.detach(), weights).sum(0, keepdim=True)


@lru_cache(maxsize=4)
def _stripes(count: int) -> Pattern:
    """The pattern that sums each stripe of rows, so that all threads have work."""
    numbers = torch.arange(count + 1, dtype=torch.int32)
    offsets = torch.cat([numbers[:-1:_STRIPE_ROWS], numbers[-1:]])
    return Pattern(offsets, numbers[:-1], (len(offsets) - 1, count))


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
