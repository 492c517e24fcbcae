"""Every call to a private torch operator. Each has a public fallback for a torch that lacks it."""

import os
import platform
import threading
from functools import partial
from typing import Any

import torch
from torch import Tensor

from selfgraph.sparse.operator import at_least_float32

_ATEN = ("batch_norm_update_stats", "leaky_relu_backward", "native_batch_norm_backward")
OPERATORS: dict[str, Any] = {name: getattr(torch.ops.aten, name, None) for name in _ATEN}
"""The private operators that this torch has. Clearing it selects all the fallbacks."""
if platform.machine() in {"x86_64", "AMD64"}:
    OPERATORS["_linear_pointwise"] = getattr(torch.ops.mkldnn, "_linear_pointwise", None)

_CACHE_VARIABLES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
_environment_lock, _this_thread = threading.Lock(), threading.local()


def limit_kernel_caches() -> None:
    """Keep at most 64 compiled oneDNN kernels, unless the user's environment says otherwise.

    Each shape of product takes a megabyte or more, and mini-batches keep bringing new shapes. The
    limits can only be given as environment variables, which are read at a thread's first product.
    So they are set for one small product and removed again. oneDNN keeps the limits it has read.
    """
    if hasattr(_this_thread, "limited"):
        return
    _this_thread.limited = True
    with _environment_lock:
        unset = [name for name in _CACHE_VARIABLES if name not in os.environ]
        os.environ.update(dict.fromkeys(unset, "64"))
        try:
            square = torch.ones(64, 64, dtype=torch.float32, device="cpu")
            float32_product(square, square)
            torch.mm(square.bfloat16(), square.bfloat16())
        finally:
            for name in unset:
                del os.environ[name]


def float32_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` by oneDNN: twice as fast as torch's MKL on an AMD CPU with AVX-512."""
    if not (operator := OPERATORS.get("_linear_pointwise")):
        return left @ right
    linear = partial(operator, B=None, attr="none", scalars=[], algorithm="")
    if not (right.is_contiguous() or right.T.is_contiguous()):
        right = right.contiguous()  # Any other layout gets a kernel a hundred times slower.
    # oneDNN copies its first factor if that is transposed, so in XᵀG the smaller one goes first.
    swap = left.T.is_contiguous() and right.shape[1] < left.shape[0] < left.shape[1]
    result: Tensor = linear(right.T, left) if swap else linear(left, right.T)
    # A copy, since autograd would not let a bias be added to a view in place.
    return result.T.clone(memory_format=torch.contiguous_format) if swap else result


def leaky_relu_backward(gradient: Tensor, inputs: Tensor, slope: float, scratch: Tensor) -> Tensor:
    """The gradient of `leaky_relu`'s input. It may be written into `scratch`."""
    if not (operator := OPERATORS.get("leaky_relu_backward")):
        return torch.where(inputs > 0, gradient, gradient * slope)
    # Autograd cannot take a second derivative through a reused tensor.
    out = {} if torch.is_grad_enabled() else {"grad_input": scratch}
    result: Tensor = operator(gradient, inputs, slope, False, **out)
    return result


def column_moments(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each column's mean and biased variance in float32 or more, 25 times as fast as `var_mean`."""
    if not (operator := OPERATORS.get("batch_norm_update_stats")):
        variance, mean = torch.var_mean(at_least_float32(rows), 0, correction=0)
        return mean, variance
    # Given running statistics in float32, the kernel computes its own in float32.
    running = at_least_float32(rows.new_zeros(2, rows.shape[1]))
    mean, variance = operator(rows, running[0], running[1], 0.0)
    return mean, variance


def batch_norm_backward(
    gradient: Tensor, rows: Tensor, weight: Tensor, mean: Tensor, variance: Tensor, eps: float
) -> tuple[Tensor, ...]:
    """The gradients of a batch norm's input, weight and bias, with its statistics held fixed."""
    if operator := OPERATORS.get("native_batch_norm_backward"):
        inputs = gradient.contiguous(), rows, weight, mean, variance
        saved = mean, (variance + eps).rsqrt()  # CUDA requires these even outside training.
        return tuple(operator(*inputs, *saved, False, eps, [True] * 3))
    scaled = gradient * (variance + eps).rsqrt()
    for_bias = at_least_float32(gradient).sum(0)
    return (scaled * weight).to(rows.dtype), (scaled * (rows - mean)).sum(0), for_bias
