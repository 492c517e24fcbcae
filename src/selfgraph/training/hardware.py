"""Where training runs, in what precision, and how it gets its memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from selfgraph.errors import InputError
from selfgraph.memory import GLIBC, return_freed_memory
from selfgraph.training.loop import Callback

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.
_MB = 2**20


def choose_device(name: str) -> torch.device:
    """The device called `name`; "auto" is the GPU if there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if str(name) not in available:
        raise InputError(f"There is no device {name!r}; this machine has {', '.join(available)}.")
    return torch.device(name)


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """The type called `name`; "auto" is bfloat16 where the hardware has instructions for it."""
    if name != "auto":
        return {"bf16": torch.bfloat16, "fp32": torch.float32}[name]
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


@contextmanager
def reuse_memory() -> Iterator[Callback]:
    """Have glibc keep freed tensors for the next step, and return them to the system afterwards.

    Left alone, it unmaps each large tensor, and faulting the pages in again takes several times
    as long as the arithmetic done on them. This gives a callback for the training loop.
    """
    if GLIBC is None:
        yield lambda epoch, loss: None
        return
    GLIBC.mallopt(_M_MMAP_THRESHOLD, 1024 * _MB)
    GLIBC.mallopt(_M_TRIM_THRESHOLD, 2047 * _MB)

    def release_holes(epoch: int, loss: float) -> None:
        # The heap takes some epochs to settle, and leaves holes that no tensor will fit again.
        # Filling them again costs a step's time, so this is only at epochs 2, 32, 512 and so on.
        if epoch.bit_count() == 1 and epoch.bit_length() % 4 == 2:
            return_freed_memory()

    try:
        yield release_holes
    finally:
        # The old values cannot be read. These are where glibc's own adjustment would end up.
        GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * _MB)
        GLIBC.mallopt(_M_TRIM_THRESHOLD, 64 * _MB)
        return_freed_memory()
