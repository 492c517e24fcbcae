"""PReLU. On CPUs torch's own backward pass is a scalar loop, ten times slower than this one.

An infomax loss reads its activations H only through their sum and their scores Hv, so their
gradient is a few outer products. `allow_low_rank_grad` lets those reach PReLU as they are,
which spares it several passes over a matrix as large as H.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.sparse import column_sums, kernels


class PReLU(nn.Module):
    """`torch.nn.PReLU` with one slope, for any precision. `inplace` may overwrite the input."""

    def __init__(self, *, inplace: bool = False) -> None:
        super().__init__()
        self.slope, self.inplace = nn.Parameter(torch.tensor([0.25], dtype=torch.float32)), inplace

    def forward(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cpu:
            return functional.prelu(hidden, self.slope.to(hidden.dtype))
        result: Tensor = _PReLU.apply(hidden, self.slope, self.inplace)  # type: ignore[no-untyped-call]
        return result


def allow_low_rank_grad(hidden: Tensor) -> Tensor:
    """The same tensor. If a PReLU made it, the gradients of its `scores` will bypass it as factors.

    The weights' gradients are unchanged, but `hidden`'s own must not be asked for.
    """
    maker: Any = hidden.grad_fn
    if hasattr(maker, "factors"):
        maker.factors = {}
    return hidden


def scores(hidden: Tensor, direction: Tensor) -> Tensor:
    """A column with each row's product with `direction`, which is one row."""
    result: Tensor = _Scores.apply(hidden, direction.to(hidden.dtype))  # type: ignore[no-untyped-call]
    return result


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, direction: Tensor) -> Tensor:
        ctx.save_for_backward(hidden, direction)
        return hidden @ direction.T

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        hidden, direction = ctx.saved_tensors
        gradient = gradient.to(hidden.dtype)  # They differ under autocast.
        for_direction = column_sums(hidden, gradient[:, 0])
        factors = getattr(ctx.next_functions[0][0], "factors", None)
        if factors is None:
            return gradient @ direction, for_direction
        # An earlier backward pass may have stopped short of the PReLU, and left its own here.
        factors[id(ctx)] = gradient, direction
        return None, for_direction


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, slope: Tensor, inplace: bool) -> Tensor:
        ctx.slope, ctx.factors = slope.item(), None
        ctx.set_materialize_grads(False)
        # The next layer keeps the result anyway, and while the slope is positive it tells as much.
        invertible = ctx.slope > 1e-4
        result = functional.leaky_relu(hidden, ctx.slope, inplace and invertible)
        if result is hidden:
            ctx.mark_dirty(hidden)
        kept, ctx.scale = (result, ctx.slope) if invertible else (hidden, 1.0)
        ctx.save_for_backward(kept)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None) -> tuple[Tensor | None, Tensor | None, None]:
        (kept,), factors, ctx.factors = ctx.saved_tensors, [*(ctx.factors or {}).values()], None
        if factors and gradient is not None and gradient.stride(0) == 0:  # From a sum of the rows.
            factors, gradient = [*factors, (kept.new_ones(len(kept), 1), gradient[:1])], None
        scratch = _negative_part(kept)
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
        for_hidden = kernels.leaky_relu_backward(gradient, kept, ctx.slope, scratch)
        return for_hidden, for_slope.reshape(1) / ctx.scale, None


def _negative_part(values: Tensor) -> Tensor:
    """min(values, 0). A bfloat16's bits have its sign, and integers need no conversion."""
    bits = values.view(torch.int16) if values.dtype == torch.bfloat16 else values
    return bits.clamp(max=0).view(values.dtype)
