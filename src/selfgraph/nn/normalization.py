"""Batch normalisation whose statistics span all ranks. Torch's own runs only on GPUs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.parallel import across, team
from selfgraph.sparse import widened


def standardized(columns: Tensor, eps: float) -> Tensor:
    """Each column less its mean, over its spread."""
    # One fused kernel each way. Its float32 scale makes it keep its statistics in float32.
    scale = widened(columns.new_ones(columns.shape[1]))
    if across.is_spread():
        return _over_ranks(columns, scale, torch.zeros_like(scale), eps)
    return functional.batch_norm(columns, None, None, scale, training=True, eps=eps)


class BatchNorm(nn.BatchNorm1d):
    def forward(self, input: Tensor) -> Tensor:
        if across.is_spread():
            return _over_ranks(input, self.weight, self.bias, self.eps)
        return super().forward(input)


def _over_ranks(rows: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    result: Tensor = _OverRanks.apply(rows, weight, bias, eps)  # type: ignore[no-untyped-call]
    return result


class _OverRanks(torch.autograd.Function):
    """Made of torch's fused kernels, as composing it of sums takes several times as long."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
        own = torch.native_batch_norm(rows, weight, None, None, None, True, 0, eps)
        mean, variance = own[1].double(), own[2].double().pow(-2) - eps
        sums = torch.stack([torch.ones_like(mean), mean, variance + mean.square()]) * len(rows)
        count, total, squares = team.summed(sums)
        mean = total / count
        mean, variance = mean.to(weight), (squares / count - mean.square()).clamp(min=0).to(weight)
        ctx.save_for_backward(rows, weight, mean, variance, count.to(weight))
        ctx.eps = eps
        return functional.batch_norm(rows, mean, variance, weight, bias, eps=eps)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        rows, weight, mean, variance, count = ctx.saved_tensors
        direct, for_weight, for_bias = torch.ops.aten.native_batch_norm_backward(
            gradient.contiguous(),
            rows,
            weight,
            mean,
            variance,
            None,
            None,
            False,
            ctx.eps,
            [True] * 3,
        )
        # Every rank's rows also act through the mean and the variance.
        shares = team.summed(torch.stack([for_weight, for_bias])) / count
        slope, shift = shares * weight * (variance + ctx.eps).rsqrt()
        indirect = functional.batch_norm(rows, mean, variance, slope, shift, eps=ctx.eps)
        return direct.sub_(indirect), for_weight, for_bias, None


@contextmanager
def calibrate_batch_norm(module: nn.Module) -> Iterator[None]:
    """Within this context, each batch norm in `module` takes its input's statistics for its own.

    Running averages lag behind a short run, and they describe augmented graphs, not the clean one.
    """

    def adopt(norm: Any, inputs: tuple[Tensor]) -> None:
        norm.running_mean = (rows := widened(inputs[0].detach())).mean(0)
        norm.running_var = (rows - norm.running_mean).square_().mean(0)

    with ExitStack() as hooks:
        for part in module.modules():
            if isinstance(part, nn.BatchNorm1d) and part.track_running_stats:
                hooks.enter_context(part.register_forward_pre_hook(adopt))
        yield
