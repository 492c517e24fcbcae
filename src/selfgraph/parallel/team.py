"""The ranks that torchrun started, and how they divide work. Each holds the graph; none a disk."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from selfgraph.errors import TeamError
from selfgraph.launch import launched_rank

T = TypeVar("T")

_rank, _size = 0, 1


def rank() -> int:
    return _rank


def size() -> int:
    return _size


@contextmanager
def together(timeout: float = 300) -> Iterator[int]:
    """Within this context, every `fit` and `transform` is shared among torchrun's ranks.

    All must make the same calls, and all get the whole result. It gives this process's rank. A
    killed rank is noticed at once, and one that only falls silent after `timeout` seconds.
    """
    global _rank, _size
    with ExitStack() as cleanup:
        if launched_rank() is not None and not distributed.is_initialized():
            backend = "gloo"
            if torch.cuda.is_available():
                backend = "cpu:gloo,cuda:nccl"
                torch.cuda.set_device(
                    int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count()
                )
            _call(distributed.init_process_group, backend, timeout=timedelta(seconds=timeout))
            cleanup.callback(distributed.destroy_process_group)
        before = _rank, _size
        if distributed.is_initialized():
            _rank, _size = distributed.get_rank(), distributed.get_world_size()
        try:
            yield _rank
        finally:
            _rank, _size = before


def everyones(value: T) -> list[T]:
    """Each rank's value, which should be small."""
    values = [value] * _size
    if _size > 1:
        _call(distributed.all_gather_object, values, value)
    return values


def first(value: T) -> T:
    """The first rank's value."""
    values = [value]
    if _size > 1:
        _call(distributed.broadcast_object_list, values)
    return values[0]


def adopt(module: torch.nn.Module) -> None:
    """Take the first rank's state. Eigenvectors, for one, differ in sign between processors."""
    if _size > 1:
        module.load_state_dict(first({k: v.cpu() for k, v in module.state_dict().items()}))


def agreed(values: Tensor, source: int = 0) -> Tensor:
    """One rank's tensor, written over the others'."""
    if _size > 1:
        _call(distributed.broadcast, values, source)
    return values


def summed(values: Tensor) -> Tensor:
    """The sum of the ranks' tensors, written over each."""
    if _size > 1:
        _call(distributed.all_reduce, values)
    return values


def my_part(items: Tensor) -> Tensor:
    return items.tensor_split(_size)[_rank]


def share(tasks: Sequence[T], compute: Callable[[T], Tensor]) -> Iterator[Tensor]:
    """Each task's result, in order and on every rank, although only one rank computed it."""
    if _size == 1:
        yield from map(compute, tasks)
        return
    for start in range(0, len(tasks), _size):
        turn = tasks[start : start + _size]
        mine = compute(turn[_rank]).contiguous() if _rank < len(turn) else torch.empty(0)
        for source, (shape, dtype) in enumerate(everyones((mine.shape, mine.dtype))[: len(turn)]):
            yield agreed(mine if source == _rank else torch.empty(shape, dtype=dtype), source)


def _call(collective: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    try:
        collective(*arguments, **options)
    except RuntimeError as error:
        raise TeamError(
            f"Rank {os.environ.get('RANK', _rank)} lost touch with another rank, which has died or "
            f"cannot be reached ({str(error).splitlines()[0].split('] ')[-1][:80]}): "
            "start the job again, with --resume to keep its progress."
        ) from error
