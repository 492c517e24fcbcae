"""The processes that torchrun started, and the collective operations among them.

Every rank opens its own copy of the input. No shared file system is needed.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from selfgraph.errors import InputError, TeamError
from selfgraph.launch import launched_rank


@dataclass(frozen=True)
class ProcessGroup:
    """This process's view of torch's default group. With one rank, nothing is communicated."""

    rank: int = 0
    size: int = 1

    def all_gather_object[T](self, value: T) -> list[T]:
        """Every rank's value, in rank order. Values are pickled, so they should be small."""
        values = [value] * self.size
        self._call("all_gather_object", values, value)
        return values

    def broadcast_object[T](self, value: T) -> T:
        """Rank 0's value."""
        values = [value]
        self._call("broadcast_object_list", values)
        return values[0]

    def broadcast_state(self, module: torch.nn.Module) -> None:
        """Load rank 0's state into `module`. Eigenvectors, say, differ in sign between CPUs."""
        if self.size > 1:
            state = {name: value.cpu() for name, value in module.state_dict().items()}
            module.load_state_dict(self.broadcast_object(state))

    def broadcast(self, values: Tensor, source: int = 0) -> Tensor:
        """Overwrite `values` with those of rank `source`, and return them."""
        self._call("broadcast", values, source)
        return values

    def all_reduce(self, values: Tensor) -> Tensor:
        """Overwrite `values` with their sum over the ranks, and return them."""
        self._call("all_reduce", values)
        return values

    def share(self, blocks: Sequence[Tensor]) -> None:
        """Fill in the other ranks' blocks, in place. Of every `size` blocks, each rank has one."""
        owned = [(index % self.size, block) for index, block in enumerate(blocks)]
        if self.size == 1 or not owned:
            return
        if not blocks[0].is_cpu:  # Gloo sends a GPU's tensors only in collectives.
            for owner, block in owned:
                self.broadcast(block, owner)
            return
        # Gloo's own all-gather copies each block three times, and takes four times as long.
        others = [rank for rank in range(self.size) if rank != self.rank]
        with _connection_errors(self.rank):
            requests = [distributed.irecv(b, owner) for owner, b in owned if owner != self.rank]
            own = blocks[self.rank :: self.size]
            requests += [distributed.isend(block, rank) for block in own for rank in others]
            for request in filter(None, requests):
                request.wait()

    def shard(self, items: Tensor) -> Tensor:
        """This rank's part of the items."""
        return items.tensor_split(self.size)[self.rank]

    def map[T](self, compute: Callable[[T], Tensor], tasks: Sequence[T]) -> Iterator[Tensor]:
        """Each task's result, in order. One rank computes it and broadcasts it to the others."""
        if self.size == 1:
            yield from map(compute, tasks)
            return
        for start in range(0, len(tasks), self.size):
            turn = tasks[start : start + self.size]
            own = compute(turn[self.rank]).contiguous() if self.rank < len(turn) else torch.empty(0)
            layouts = self.all_gather_object((own.shape, own.dtype))[: len(turn)]
            for source, (shape, dtype) in enumerate(layouts):
                buffer = own if source == self.rank else torch.empty(shape, dtype=dtype)
                yield self.broadcast(buffer, source)

    def _call(self, name: str, *arguments: Any) -> None:
        # By name, because a torch built without `distributed` lacks these functions.
        if self.size > 1:
            with _connection_errors(self.rank):
                getattr(distributed, name)(*arguments)


ONE_PROCESS = ProcessGroup()

_together_group = ContextVar("together_group", default=ONE_PROCESS)


def current_group() -> ProcessGroup:
    """The group of the enclosing `together` block. Estimators read it once, into a `Context`."""
    return _together_group.get()


@contextmanager
def together(timeout: float = 300) -> Iterator[int]:
    """Share every `fit` and `transform` in this block among torchrun's ranks. Yields the rank.

    All ranks must make the same calls, and all get the whole result. A killed rank is noticed at
    once, and one that stops responding after `timeout` seconds.
    """
    with ExitStack() as cleanup:
        if (rank := launched_rank()) is not None and not _is_initialized():
            _init_process_group(rank, timeout)
            cleanup.callback(distributed.destroy_process_group)
        group = ONE_PROCESS
        if _is_initialized():
            group = ProcessGroup(distributed.get_rank(), distributed.get_world_size())
        cleanup.callback(_together_group.reset, _together_group.set(group))
        yield group.rank


def _is_initialized() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def _init_process_group(rank: int, timeout: float) -> None:
    if not distributed.is_available():
        raise InputError(
            "This is one of several processes, but its torch was built without "
            "torch.distributed: start one process, or install a torch that has it."
        )
    backend = "gloo"
    if torch.cuda.is_available():
        gpus = torch.cuda.device_count()
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % gpus)
        # NCCL needs a GPU for each rank. Gloo takes CUDA tensors too, through the CPU.
        if distributed.is_nccl_available() and int(os.environ.get("LOCAL_WORLD_SIZE", 1)) <= gpus:
            backend = "cpu:gloo,cuda:nccl"
    with _connection_errors(rank):
        distributed.init_process_group(backend, timeout=timedelta(seconds=timeout))


@contextmanager
def _connection_errors(rank: int) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).splitlines()[0].split("] ")[-1][:80]
        raise TeamError(
            f"Rank {rank} lost touch with another rank, which has died or cannot be reached "
            f"({cause}): start the job again, with `resume=True` to keep its progress."
        ) from error
