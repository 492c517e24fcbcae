"""The device and the precision that the settings choose."""

import math
import os
import re
from collections.abc import Callable
from functools import wraps

import torch

from selfgraph.errors import InputError


def choose_device(name: str) -> torch.device:
    """The device called `name`; "auto" is the GPU if there is one that torch can run on."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() and _has_kernels("cuda") else "cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if str(name) not in available:
        raise InputError(f"There is no device {name!r}; this machine has {', '.join(available)}.")
    if str(name) != "cpu" and not _has_kernels(name):
        raise InputError(
            f"The installed PyTorch has no kernels for the GPU {name!r}: install a build that "
            "has them, or pass `device='cpu'`."
        )
    return torch.device(name)


def _has_kernels(gpu: str) -> bool:
    """Compiled code runs on later GPUs of its generation, and intermediate code on all later."""
    major, minor = torch.cuda.get_device_capability(gpu)
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    return not builds or any(  # A build for ROCm names its GPUs in another way.
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in builds
    )


def device_budget(device: torch.device) -> int:
    """This rank's share of the GPU's memory that is free, or that torch holds unused."""
    if device.type != "cuda":
        return 0
    unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    ranks = math.ceil(int(os.environ.get("LOCAL_WORLD_SIZE", 1)) / torch.cuda.device_count())
    return torch.cuda.mem_get_info(device)[0] // ranks + unused


def gpu_memory_errors[**P, Result](function: Callable[P, Result]) -> Callable[P, Result]:
    """A decorator that turns running out of GPU memory into one sentence."""

    @wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except torch.OutOfMemoryError as error:
            raise InputError(
                "The GPU ran out of memory: lower `dim=` or `batch_size=`, or pass `device='cpu'`."
            ) from error

    return guarded


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """The type called `name`; "auto" is bfloat16 where the hardware has instructions for it."""
    if name != "auto":
        return {"bf16": torch.bfloat16, "fp32": torch.float32}[name]
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32
