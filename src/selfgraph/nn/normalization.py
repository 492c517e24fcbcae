"""Batch normalisation whose statistics span all ranks. Torch's own runs only on GPUs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from selfgraph.parallel import ProcessGroup, collectives
from selfgraph.sparse import at_least_float32, kernels, product

_TINY = 1e-12  # A variance, so that a constant column comes out as zeros.


def correlation(first: Tensor, second: Tensor) -> Tensor:
    """Pearson's correlation of each column of `first` with each of `second`, in float32.

    >>> correlation(torch.tensor([[1.0], [2.0]]), torch.tensor([[5.0, 0.0], [3.0, 8.0]]))
    tensor([[-1.,  1.]])
    """
    result: Tensor = _Correlation.apply(first, second)  # type: ignore[no-untyped-call]
    return result


class _Correlation(torch.autograd.Function):
    """All the sums that standardising needs for its gradient can be read off the correlations."""

    @staticmethod
    def forward(ctx: Any, first: Tensor, second: Tensor) -> Tensor:
        group = collectives.step_group()
        left, left_scale, count = _standardized(first, group)
        right, right_scale, _ = _standardized(second, group)
        correlations = group.all_reduce(at_least_float32(product(left.T, right))) / count
        # A gradient is that of the loss on every rank, and the ranks' are averaged afterwards.
        share = group.size / count
        ctx.save_for_backward(left, right, left_scale * share, right_scale * share, correlations)
        return correlations

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        left, right, left_scale, right_scale, correlations = ctx.saved_tensors
        weighted = gradient * correlations

        def side(own: Tensor, other: Tensor, pull: Tensor, total: Tensor, scale: Tensor) -> Tensor:
            return product(other, pull * scale).addcmul_(own, (-total * scale).to(own.dtype))

        return (
            side(left, right, gradient.T, weighted.sum(1), left_scale),
            side(right, left, gradient, weighted.sum(0), right_scale),
        )


def _standardized(rows: Tensor, group: ProcessGroup) -> tuple[Tensor, Tensor, Tensor]:
    """Columns of mean 0 and variance 1, what they were multiplied by, and the count of rows."""
    mean, variance, count = _moments(rows, group)
    scale = (variance + _TINY).rsqrt()
    return functional.batch_norm(rows, mean, variance, eps=_TINY), scale, count


def _moments(rows: Tensor, group: ProcessGroup) -> tuple[Tensor, Tensor, Tensor]:
    """Each column's mean and variance over all ranks' rows, and how many rows there are."""
    mean, variance = kernels.column_moments(rows)
    if group.size == 1:
        return mean, variance, mean.new_full((), len(rows))
    own = mean.double()
    sums = torch.stack([torch.ones_like(own), own, variance + own.square()]) * len(rows)
    count, total, squares = group.all_reduce(sums)
    spread = (squares / count - (total / count).square()).clamp(min=0)
    return (total / count).to(mean), spread.to(mean), count[0].to(mean)


class BatchNorm(nn.BatchNorm1d):
    def forward(self, input: Tensor) -> Tensor:
        if collectives.step_group().size == 1:
            return super().forward(input)
        result: Tensor = _OverRanks.apply(input, self.weight, self.bias, self.eps)  # type: ignore[no-untyped-call]
        return result


class _OverRanks(torch.autograd.Function):
    """Made of torch's fused kernels, as composing it of sums takes several times as long."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
        ctx.group, ctx.eps = collectives.step_group(), eps
        mean, variance, count = _moments(rows, ctx.group)
        ctx.save_for_backward(rows, weight, mean, variance, count)
        return functional.batch_norm(rows, mean, variance, weight, bias, eps=eps)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        rows, weight, mean, variance, count = ctx.saved_tensors
        direct, for_weight, for_bias = kernels.batch_norm_backward(
            gradient, rows, weight, mean, variance, ctx.eps
        )
        # Every rank's rows also act through the mean and the variance.
        shares = ctx.group.all_reduce(torch.stack([for_weight, for_bias])) / count
        slope, shift = shares * weight * (variance + ctx.eps).rsqrt()
        indirect = functional.batch_norm(rows, mean, variance, slope, shift, eps=ctx.eps)
        return direct.sub_(indirect), for_weight, for_bias, None


@contextmanager
def calibrate_batch_norm(module: nn.Module) -> Iterator[None]:
    """Within this context, each batch norm in `module` takes its input's statistics for its own.

    Running averages lag behind a short run, and they describe augmented graphs, not the clean one.
    """

    def adopt(norm: Any, inputs: tuple[Tensor]) -> None:
        norm.running_mean = (rows := at_least_float32(inputs[0].detach())).mean(0)
        norm.running_var = (rows - norm.running_mean).square_().mean(0)

    with ExitStack() as hooks:
        for part in module.modules():
            if isinstance(part, nn.BatchNorm1d) and part.track_running_stats:
                hooks.enter_context(part.register_forward_pre_hook(adopt))
        yield
