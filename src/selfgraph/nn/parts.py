"""Small pieces that encoders are built from."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.sparse import Ones, matmul


def glorot(rows: int, columns: int, generator: torch.Generator | None = None) -> nn.Parameter:
    """A Glorot-uniform weight that multiplies from the right."""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns), generator=generator))


def dropout(values: Tensor, rate: float, generator: torch.Generator) -> Tensor:
    """Dropout that draws from `generator` instead of the global one."""
    if not rate:
        return values
    keep = torch.rand(values.shape, generator=generator, device=generator.device) >= rate
    return values * keep / (1 - rate)


class Bias(nn.Module):
    """Adds in place, so it must follow a product: one is always new, and is never saved."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, product: Tensor) -> Tensor:
        return product.add_(Ones(len(product), 1) @ self.bias.to(product.dtype)[None])


class Linear(nn.Module):
    """HW + b in the precision of H."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.weight, self.shift = glorot(inputs, outputs, generator), Bias(outputs)

    def forward(self, rows: Tensor) -> Tensor:
        result: Tensor = self.shift(matmul(rows, self.weight))
        return result


class PReLU(nn.Module):
    """`torch.nn.PReLU` with one slope, for inputs of any precision.

    With `inplace` it may overwrite its input.
    """

    def __init__(self, *, inplace: bool = False) -> None:
        super().__init__()
        self.slope, self.inplace = nn.Parameter(torch.tensor([0.25])), inplace

    def forward(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cpu:
            return functional.prelu(hidden, self.slope.to(hidden.dtype))
        result: Tensor = _VectorizedPReLU.apply(hidden, self.slope, self.inplace)  # type: ignore[no-untyped-call]
        return result


class _VectorizedPReLU(torch.autograd.Function):
    """On CPUs torch's own backward pass is a scalar loop, ten times slower than these kernels."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, slope: Tensor, inplace: bool) -> Tensor:
        ctx.slope = slope.item()
        # The next layer keeps the result anyway, and while the slope is positive it tells as much.
        invertible = ctx.slope > 1e-4
        result = functional.leaky_relu(hidden, ctx.slope, inplace and invertible)
        if result is hidden:
            ctx.mark_dirty(hidden)
        kept, ctx.scale = (result, ctx.slope) if invertible else (hidden, 1.0)
        ctx.save_for_backward(kept)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (kept,) = ctx.saved_tensors
        scratch = _negative_part(kept)
        for_slope = scratch.mul_(gradient).sum().reshape(1) / ctx.scale
        torch.ops.aten.leaky_relu_backward(gradient, kept, ctx.slope, False, grad_input=scratch)
        return scratch, for_slope, None


def _negative_part(values: Tensor) -> Tensor:
    """min(values, 0). A bfloat16's bits have its sign, and integers need no conversion."""
    bits = values.view(torch.int16) if values.dtype == torch.bfloat16 else values
    return bits.clamp(max=0).view(values.dtype)
