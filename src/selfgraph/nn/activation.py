"""PReLU with a vectorised backward pass, 5 to 9 times as fast as torch's on a CPU.

An infomax loss reads the activations H only through their sum and their scores Hv, so H's gradient
is a sum of a few outer products. After `allow_low_rank_grad`, PReLU receives the factors of those
products instead of a dense gradient, which saves several passes over a matrix as large as H.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.sparse import column_sums, is_large, kernels


class PReLU(nn.Module):
    """`torch.nn.PReLU` with one slope, for any precision. `inplace` may overwrite the input."""

    def __init__(self, *, inplace: bool = False) -> None:
        super().__init__()
        self.slope, self.inplace = nn.Parameter(torch.tensor([0.25], dtype=torch.float32)), inplace

    def forward(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cpu:
            return functional.prelu(hidden, self.slope.to(hidden.dtype))
        result: Tensor = _PReLU.apply(hidden, self.slope, self.inplace)
        return result


def allow_low_rank_grad(hidden: Tensor) -> Tensor:
    """Return `hidden`. If a PReLU made it, `row_dots` will hand that PReLU its gradient as factors.

    The weights' gradients are unchanged, but `hidden`'s own must not be asked for.
    """
    node: Any = hidden.grad_fn
    if hasattr(node, "factors"):
        node.factors = {}
    return hidden


def row_dots(hidden: Tensor, direction: Tensor) -> Tensor:
    """`hidden @ direction.T`, where `direction` is one row."""
    result: Tensor = _RowDots.apply(hidden, direction.to(hidden.dtype))
    return result


class _RowDots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, direction: Tensor) -> Tensor:
        ctx.save_for_backward(hidden, direction)
        if hidden.dtype == torch.float32 and is_large(hidden):  # Twice as fast as MKL's.
            kernels.limit_kernel_caches()
            return kernels.float32_product(hidden, direction.T)
        return hidden @ direction.T

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        hidden, direction = ctx.saved_tensors
        gradient = gradient.to(hidden.dtype)  # They differ under autocast.
        for_direction = column_sums(hidden, gradient[:, 0])
        factors = getattr(ctx.next_functions[0][0], "factors", None)
        if factors is None:
            return gradient @ direction, for_direction
        # Keyed, to replace factors left by an earlier backward pass that stopped before the PReLU.
        factors[id(ctx)] = gradient, direction
        return None, for_direction


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, slope: Tensor, inplace: bool) -> Tensor:
        ctx.slope, ctx.factors = slope.item(), None
        ctx.set_materialize_grads(False)
        # The next layer saves the result anyway, and a positive slope lets it stand for the input.
        invertible = ctx.slope > 1e-4
        result = functional.leaky_relu(hidden, ctx.slope, inplace and invertible)
        if result is hidden:
            ctx.mark_dirty(hidden)
        saved, ctx.scale = (result, ctx.slope) if invertible else (hidden, 1.0)
        ctx.save_for_backward(saved)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None) -> tuple[Tensor | None, Tensor | None, None]:
        (saved,), factors, ctx.factors = ctx.saved_tensors, [*(ctx.factors or {}).values()], None
        if factors and gradient is not None and gradient.stride(0) == 0:  # From a sum of the rows.
            factors, gradient = [*factors, (saved.new_ones(len(saved), 1), gradient[:1])], None
        scratch = _negative_part(saved)
        if gradient is not None:
            for column, row in factors:
                gradient = gradient.addmm(column, row)
            for_slope = scratch.mul_(gradient).sum()
        elif factors:
            columns, rows = zip(*factors, strict=True)
            sums = [column_sums(scratch, column[:, 0]) for column in columns]
            for_slope = (torch.cat(sums) * torch.cat(rows)).sum()
            gradient = torch.mm(torch.cat(columns, 1), torch.cat(rows), out=scratch)
        else:
            return None, None, None
        for_hidden = kernels.leaky_relu_backward(gradient, saved, ctx.slope, scratch)
        return for_hidden, for_slope.reshape(1) / ctx.scale, None


def _negative_part(values: Tensor) -> Tensor:
    """min(values, 0). A bfloat16 viewed as int16 has the same sign, and clamps faster."""
    bits = values.view(torch.int16) if values.dtype == torch.bfloat16 else values
    return bits.clamp(max=0).view(values.dtype)
