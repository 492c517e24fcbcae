"""Statistics of a batch that is spread over the ranks, with their gradients.

Every rank ends up with the same loss, so the mean of their gradients is the whole batch's.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from selfgraph.parallel import team

_spread = False


def is_spread() -> bool:
    """Whether other ranks hold the rest of this step's batch."""
    return _spread


@contextmanager
def spread_step(parameters: Iterable[Tensor]) -> Iterator[None]:
    """A forward and backward pass, after which each rank has the whole batch's gradients."""
    global _spread
    _spread = team.size() > 1
    try:
        yield
    finally:
        _spread = False
    if team.size() > 1:
        gradients = [each.grad for each in parameters if each.grad is not None]
        joint = team.summed(torch.cat([each.ravel() for each in gradients])).div_(team.size())
        for each, part in zip(gradients, joint.split([g.numel() for g in gradients]), strict=True):
            each.copy_(part.view_as(each))


class _Total(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        return team.summed(values.clone(memory_format=torch.contiguous_format))

    backward = forward  # The sum is its own transpose.


def total(values: Tensor) -> Tensor:
    """The sum of the ranks' tensors."""
    return _Total.apply(values) if _spread else values  # type: ignore[no-untyped-call]


def mean(rows: Tensor) -> Tensor:
    """The mean of all ranks' rows."""
    if not _spread:
        return rows.mean(0)
    sums = rows.sum(0, dtype=torch.promote_types(rows.dtype, torch.float32))
    joint = total(pad(sums.ravel(), (0, 1), value=len(rows)))  # One exchange, with the count.
    return (joint[:-1] / joint[-1]).view_as(sums)


def around(count: int) -> tuple[int, int]:
    """If this rank has `count` rows, how many the ranks before it have, and those after it."""
    counts = team.everyones(count) if _spread else []
    return sum(counts[: team.rank()]), sum(counts[team.rank() + 1 :])


def joined(rows: Tensor) -> Tensor:
    """All ranks' rows, rank after rank."""
    return total(pad(rows, (0, 0) * (rows.dim() - 1) + around(len(rows)))) if _spread else rows


def agreed(values: Tensor) -> Tensor:
    """The first rank's draw of something that belongs to the whole batch."""
    return team.agreed(values) if _spread else values
