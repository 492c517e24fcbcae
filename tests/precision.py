"""Compare a fast path with a plain one in float64, in value and in gradient."""

import pytest
import torch

PRECISIONS = {torch.float64: 1e-12, torch.float32: 1e-5, torch.bfloat16: 1e-2}
precisions = pytest.mark.parametrize("dtype", PRECISIONS)


def drawn(*shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator).bfloat16().double()


def agree(fast, plain, dtype, *inputs):
    """In value and in every gradient, relative to the size of the whole."""

    def results(function, precision):
        leaves = [each.to(precision, copy=True).requires_grad_() for each in inputs]
        value = function(*leaves)
        return value, *torch.autograd.grad(value, leaves, drawn(*value.shape).to(value.dtype))

    for found, exact in zip(results(fast, dtype), results(plain, torch.float64), strict=True):
        assert found.shape == exact.shape
        assert (found - exact).norm() <= PRECISIONS[dtype] * exact.norm()
