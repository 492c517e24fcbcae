"""Correlation and batch norm over all ranks' rows. Torch's `SyncBatchNorm` needs GPUs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from selfgraph.parallel import ProcessGroup, collectives
from selfgraph.sparse import at_least_float32, kernels, product

_EPS = 1e-12  # Added to variances, so that a constant column is standardised to zeros.


def correlation(first: Tensor, second: Tensor) -> Tensor:
    """Pearson's correlation of each column of `first` with each of `second`, in float32.

    >>> correlation(torch.tensor([[1.0], [2.0]]), torch.tensor([[5.0, 0.0], [3.0, 8.0]]))
    tensor([[-1.,  1.]])
    """
    result: Tensor = _Correlation.apply(first, second)
    return result


class _Correlation(torch.autograd.Function):
    """2.5 to 3 times as fast as autograd: the backward pass reads its sums off the correlations."""

    @staticmethod
    def forward(ctx: Any, first: Tensor, second: Tensor) -> Tensor:
        group = collectives.step_group()
        left, left_scale, count = _standardized(first, group)
        right, right_scale, _ = _standardized(second, group)
        correlations = group.all_reduce(at_least_float32(product(left.T, right))) / count
        # Times the number of ranks, because their gradients are averaged afterwards.
        share = group.size / count
        ctx.save_for_backward(left, right, left_scale * share, right_scale * share, correlations)
        return correlations

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        left, right, left_scale, right_scale, correlations = ctx.saved_tensors
        weighted = gradient * correlations

        def gradient_of(
            own: Tensor, other: Tensor, weights: Tensor, total: Tensor, scale: Tensor
        ) -> Tensor:
            return product(other, weights * scale).addcmul_(own, (-total * scale).to(own.dtype))

        return (
            gradient_of(left, right, gradient.T, weighted.sum(1), left_scale),
            gradient_of(right, left, gradient, weighted.sum(0), right_scale),
        )


def _standardized(rows: Tensor, group: ProcessGroup) -> tuple[Tensor, Tensor, Tensor]:
    """The standardised rows, each column's 1 / standard deviation, and all ranks' row count."""
    mean, variance, count = _moments(rows, group)
    scale = (variance + _EPS).rsqrt()
    return functional.batch_norm(rows, mean, variance, eps=_EPS), scale, count


def _moments(rows: Tensor, group: ProcessGroup) -> tuple[Tensor, Tensor, Tensor]:
    """Each column's mean and variance over all ranks' rows, and how many rows there are."""
    mean, variance = kernels.column_moments(rows)
    if group.size == 1:
        return mean, variance, mean.new_full((), len(rows))
    own = mean.double()
    sums = torch.stack([torch.ones_like(own), own, variance + own.square()]) * len(rows)
    count, total, squares = group.all_reduce(sums)
    joint_variance = (squares / count - (total / count).square()).clamp(min=0)
    return (total / count).to(mean), joint_variance.to(mean), count[0].to(mean)


class BatchNorm(nn.BatchNorm1d):
    def forward(self, input: Tensor) -> Tensor:
        if collectives.step_group().size == 1:
            return super().forward(input)
        result: Tensor = _SyncBatchNorm.apply(input, self.weight, self.bias, self.eps)
        return result


class _SyncBatchNorm(torch.autograd.Function):
    """Built on torch's fused kernels: 3 to 5 times as fast as the formula under autograd."""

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
    """Within this context, each batch norm in `module` sets its running statistics to its input's.

    Running averages lag behind a short run, and they describe augmented graphs, not the clean one.
    """

    def set_statistics(norm: Any, inputs: tuple[Tensor]) -> None:
        norm.running_mean = (rows := at_least_float32(inputs[0].detach())).mean(0)
        norm.running_var = (rows - norm.running_mean).square_().mean(0)

    with ExitStack() as hooks:
        for part in module.modules():
            if isinstance(part, nn.BatchNorm1d) and part.track_running_stats:
                hooks.enter_context(part.register_forward_pre_hook(set_statistics))
        yield
