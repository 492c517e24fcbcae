"""Differentiable operations on a training batch that is sharded over the ranks.

A user's loss calls these through `selfgraph.nn` and passes no context, so they use the group of
the enclosing `synchronized_step`. Outside one they act on this process's rows alone.

Every rank ends up with the same loss, so the mean of their gradients is the whole batch's.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from selfgraph.parallel.group import ONE_PROCESS, ProcessGroup

_step_group = ContextVar("step_group", default=ONE_PROCESS)


def step_group() -> ProcessGroup:
    """The ranks that hold this step's batch.

    A backward pass may run on another thread, so it must use the group that its forward pass saw.
    """
    return _step_group.get()


@contextmanager
def synchronized_step(group: ProcessGroup, parameters: Iterable[Tensor]) -> Iterator[None]:
    """Wrap a forward and backward pass, and then average the gradients over the ranks."""
    token = _step_group.set(group)
    try:
        yield
    finally:
        _step_group.reset(token)
    if group.size > 1:
        gradients = [each.grad for each in parameters if each.grad is not None]
        flat = group.all_reduce(torch.cat([each.ravel() for each in gradients])).div_(group.size)
        for each, part in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
            each.copy_(part.view_as(each))


class _AllReduce(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, group: ProcessGroup) -> Tensor:
        ctx.group = group
        return group.all_reduce(values.clone(memory_format=torch.contiguous_format))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.group.all_reduce(gradient.clone(memory_format=torch.contiguous_format)), None


def all_reduce(values: Tensor) -> Tensor:
    """The sum of the ranks' tensors."""
    group = step_group()
    return _AllReduce.apply(values, group) if group.size > 1 else values


def global_mean(rows: Tensor) -> Tensor:
    """The mean of all ranks' rows."""
    if step_group().size == 1:
        return rows.mean(0)
    sums = rows.sum(0, dtype=torch.promote_types(rows.dtype, torch.float32))
    totals = all_reduce(pad(sums.ravel(), (0, 1), value=len(rows)))  # The last is the row count.
    return (totals[:-1] / totals[-1]).view_as(sums)


def rows_before_and_after(count: int) -> tuple[int, int]:
    """Given this rank's number of rows, how many the lower ranks hold, and the higher ones."""
    group = step_group()
    counts = group.all_gather_object(count)
    return sum(counts[: group.rank]), sum(counts[group.rank + 1 :])


def all_gather(rows: Tensor) -> Tensor:
    """All ranks' rows, concatenated in rank order."""
    if step_group().size == 1:
        return rows
    return all_reduce(pad(rows, (0, 0) * (rows.dim() - 1) + rows_before_and_after(len(rows))))
