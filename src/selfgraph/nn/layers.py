"""Small pieces that encoders are built from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def glorot(rows: int, columns: int, generator: torch.Generator | None = None) -> nn.Parameter:
    """A Glorot-uniform weight that multiplies from the right."""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns), generator=generator))


class PReLU(nn.Module):
    """`torch.nn.PReLU` with one slope, for inputs of any precision."""

    def __init__(self) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.tensor([0.25]))

    def forward(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cpu:
            return functional.prelu(hidden, self.slope.to(hidden.dtype))
        result: Tensor = _VectorizedPReLU.apply(hidden, self.slope)  # type: ignore[no-untyped-call]
        return result


class _VectorizedPReLU(torch.autograd.Function):
    """On CPUs torch's own backward pass is a scalar loop, ten times slower than these kernels."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, slope: Tensor) -> Tensor:
        ctx.slope = slope.item()
        result = functional.leaky_relu(hidden, ctx.slope)
        # The next layer keeps the result anyway, and while the slope is positive it tells as much.
        kept, ctx.scale = (result, ctx.slope) if ctx.slope > 1e-4 else (hidden, 1.0)
        ctx.save_for_backward(kept)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        (kept,) = ctx.saved_tensors
        for_slope = kept.clamp(max=0).mul_(gradient).sum().reshape(1) / ctx.scale
        return torch.ops.aten.leaky_relu_backward(gradient, kept, ctx.slope, False), for_slope


@contextmanager
def calibrate_batch_norm(module: nn.Module) -> Iterator[None]:
    """Within this context, each batch norm in `module` takes its input's statistics for its own.

    Running averages lag behind a short run, and they describe augmented graphs, not the clean one.
    """

    def adopt(norm: Any, inputs: tuple[Tensor]) -> None:
        norm.running_mean = inputs[0].detach().mean(0)
        norm.running_var = (inputs[0].detach() - norm.running_mean).square_().mean(0)

    with ExitStack() as hooks:
        for part in module.modules():
            if isinstance(part, nn.BatchNorm1d):
                hooks.enter_context(part.register_forward_pre_hook(adopt))
        yield
