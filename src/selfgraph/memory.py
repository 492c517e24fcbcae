"""The memory budget, the heap, and arrays in memory-mapped files."""

import ctypes
import mmap
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, cast
from weakref import WeakSet

import numpy as np
import psutil
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from selfgraph.errors import BudgetError, InputError

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
if _GLIBC:
    _GLIBC.malloc.restype, _GLIBC.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
_HEAP_BLOCK, _MAX_RESERVED = 2**24, 2**32

_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*([KMGT])(i?)B?\s*", re.IGNORECASE)
_inputs: WeakSet[mmap.mmap] = WeakSet()

LIBRARY_BYTES = 7 * 10**8
"""For Python and the libraries. What a process holds beyond this before a job is its caller's."""
_NEGLIGIBLE_BYTES = 2**20
# The budget, and the resident bytes that do not count against it.
_limit: ContextVar[tuple[int, int] | None] = ContextVar("limit", default=None)


def parse_size(text: str) -> int | None:
    """The bytes in a size, or None if it is not one.

    >>> parse_size("8GB"), parse_size("1.5 kiB"), parse_size("lots")
    (8000000000, 1536, None)
    """
    if (match := _SIZE.fullmatch(text)) is None:
        return None
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** ("KMGT".index(prefix.upper()) + 1))


def check_budget(needed: float, budget: float, remedy: str = "") -> None:
    """Raise if `needed` bytes are over the budget. `remedy` ends the message, after its advice."""
    if needed > budget:
        shown = max(needed, budget + 1e8)  # Or the two might be rounded to the same figure.
        raise BudgetError(
            f"This job needs about {_in_gigabytes(shown)} of memory, but its budget is "
            f"{_in_gigabytes(budget)}: raise `memory=` or free some{remedy}."
        )


@contextmanager
def memory_limit(size: str | None, reserved: int = 0) -> Iterator[None]:
    """Within this block, `selfgraph.spill` keeps to the budget, and `require` refuses by it.

    Without a `size`, a limit that is already in force stays so. The `reserved` bytes, which a later
    step will need, count as taken.
    """
    outer = _limit.get() if size is None else None
    budget, uncounted = outer or (budget_of(size), max(0, resident_memory() - LIBRARY_BYTES))
    token = _limit.set((budget, uncounted - reserved))
    try:
        require(_NEGLIGIBLE_BYTES)
        yield
    finally:
        _limit.reset(token)


def within_memory[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Run a function in the `memory_limit` that its keyword `memory` gives."""

    @wraps(function)
    def run(*arguments: P.args, **keywords: P.kwargs) -> R:
        with memory_limit(cast(str | None, keywords.get("memory"))):
            return function(*arguments, **keywords)

    return run


def current_limit() -> int:
    return sys.maxsize if (limit := _limit.get()) is None else limit[0]


def require(size: float, remedy: str = "") -> None:
    """Refuse the next step if `size` more bytes would be over the current limit."""
    if size < _NEGLIGIBLE_BYTES or (limit := _limit.get()) is None:
        return
    budget, uncounted = limit
    # Freed pages are slow to get again, so they are kept until half the budget is used.
    if 2 * (resident_memory() - uncounted + size) > budget:
        check_budget(_memory_in_use() - uncounted + size, budget, remedy)


def _memory_in_use() -> int:
    release()
    return_freed_memory()
    return resident_memory()


def resident_memory() -> int:
    return int(psutil.Process().memory_info().rss)


def _in_gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e8 else f"{size / 1e9:.1g} GB"


def budget_of(size: str | None) -> int:
    """The bytes in `size`, or for None this rank's share of the available memory.

    A job within another, such as a fit in `compare`, gets at most what that one leaves.
    """
    if not (own := _available_memory() if size is None else parse_size(str(size))):
        raise InputError(f"memory must be a size such as '8GB', or None, not {size!r}.")
    if (limit := _limit.get()) is None:
        return own
    budget, uncounted = limit
    return min(own, budget - max(0, _memory_in_use() - uncounted - LIBRARY_BYTES))


def _available_memory() -> int:
    ranks = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    machine = psutil.virtual_memory().available // ranks + resident_memory()
    return int(min([machine, *(limit // ranks for limit in _container_limits())]))


def _container_limits(proc: Path = Path("/proc"), sys: Path = Path("/sys")) -> Iterator[int]:
    """The memory limits of this process's cgroup and its ancestors, in cgroup v1 or v2."""
    if not (groups := proc / "self/cgroup").exists():
        return
    for line in groups.read_text().splitlines():
        _, controller, name = line.split(":", 2)
        file = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents) if file else ():
            limit = sys / "fs/cgroup" / controller / level / str(file)
            if limit.exists() and (text := limit.read_text().strip()).isdecimal():
                yield int(text)


def return_freed_memory() -> None:
    """Return to the system the freed memory that Arrow and glibc are holding."""
    pa.default_memory_pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


@contextmanager
def reserved_heap(size: int = _MAX_RESERVED) -> Iterator[None]:
    """Within this block, glibc reuses up to `size` bytes of freed memory instead of unmapping it.

    Otherwise every step faults its large tensors in again, which can double its time. `mallopt`
    would do the same, but cannot be undone. So this grows the heap by blocks that are never
    touched, and frees all but the highest: glibc serves any size from the gap below that one, and
    cannot trim it. The gap is address space, and takes memory only where it is used.
    """
    if _GLIBC is None:
        yield
        return
    count, highest = min(size, _MAX_RESERVED) // _HEAP_BLOCK, None
    # glibc takes blocks of this size from the heap only after it has seen one freed.
    for is_last_round in (False, True):
        blocks = [_GLIBC.malloc(_HEAP_BLOCK) for _ in range(count)]
        if is_last_round and all(blocks):  # If address space is short, nothing is reserved.
            highest = max(blocks, default=None)
        for block in set(blocks) - {highest}:
            _GLIBC.free(block)
    try:
        yield
    finally:
        _GLIBC.free(highest)
        return_freed_memory()


def mapped_array(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array in an unnamed temporary file, which vanishes with the process however it ends."""
    with tempfile.TemporaryFile() as file:
        if hasattr(os, "posix_fallocate"):  # Otherwise a full disk would be a crash, not an error.
            size = int(np.prod(shape)) * np.dtype(dtype).itemsize
            try:
                os.posix_fallocate(file.fileno(), 0, size)
            except OSError as error:
                raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error
        return np.memmap(file, dtype, "w+", shape=shape)


def mapped_input(array: NDArray[Any]) -> NDArray[Any]:
    """Register a fully written mapped array, so that every `release` drops its pages."""
    assert isinstance(array.base, mmap.mmap)
    _inputs.add(array.base)
    return array


def mapping_of(array: Any) -> mmap.mmap | None:
    """The mapped file that holds all of an array's values, if one does."""
    while isinstance(array, np.ndarray) and not isinstance(array.base, mmap.mmap):
        array = array.base
    # A copy-on-write array's changes are in its pages alone.
    mapped = isinstance(array, np.memmap) and array.mode != "c"
    return cast(mmap.mmap, array.base) if mapped else None


def mapped_bytes(array: NDArray[Any]) -> int:
    """The memory that reading all of an array adds."""
    return 0 if mapping_of(array) is None else array.nbytes


def release(*arrays: Any) -> None:
    """Drop these and the registered arrays' mapped pages from memory. Their files keep the data."""
    mappings = [*_inputs, *filter(None, map(mapping_of, arrays))]
    for mapping in mappings if hasattr(mmap, "MADV_DONTNEED") else ():
        mapping.madvise(mmap.MADV_DONTNEED)


def row_chunks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """An array's rows in chunks of 64 MB. A mapped array's pages are released after each."""
    step = max(1, 2**26 * len(array) // max(1, array.nbytes))
    for start in range(0, len(array), step):
        yield array[start : start + step]
        release(array)


def all_finite(array: NDArray[Any]) -> bool:
    return all(np.isfinite(rows).all() for rows in row_chunks(array))
