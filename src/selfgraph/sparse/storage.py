"""Reading and writing rows of an array, whether it is on the device, in memory or in a file."""

import math
import mmap

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from selfgraph.graph import Array
from selfgraph.memory import mapping_of

type RowIndex = slice | Array
type Storage = Array | Tensor
"""A tensor is on the device. An array is in the host's memory, or is mapped from a file."""

_CACHE_LINE = 64
_MAPPED_BYTES = 2**25  # The most of a file that is mapped at once.
_NEARBY_BYTES = 2**21  # Touching one page may map this many bytes around it.


def aligned_array(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An empty array that starts on a cache line. NumPy asks for huge pages, and torch does not."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def read_rows(array: Storage, rows: RowIndex) -> Tensor:
    """From a file they are copied, and its pages are released."""
    if isinstance(array, Tensor):
        return array[rows]
    if mapping_of(array) is None:
        return torch.from_numpy(array[rows])
    source = array[rows] if isinstance(rows, slice) else array
    step = max(1, _MAPPED_BYTES // max(1, source.strides[0]))
    if isinstance(rows, slice):
        copy = aligned_array(source.shape, array.dtype)
        for start in range(0, len(copy), step):
            copy[start : start + step] = part = source[start : start + step]
            _release(part)
        return torch.from_numpy(copy)
    copy, order = np.empty((len(rows), *array.shape[1:]), array.dtype), np.argsort(rows)
    for group in np.split(order, np.flatnonzero(np.diff(rows[order] // step)) + 1):
        if len(group):
            copy[group] = array[rows[group]]
            _release(array[rows[group[0]] : rows[group[-1]] + 1 or None])
    return torch.from_numpy(copy)


def take(array: Storage, index: Tensor) -> Tensor:
    """The rows at these indices, on the indices' device."""
    if mapping_of(array) is not None:
        return read_rows(array, index.cpu().numpy()).to(index.device)
    whole = torch.as_tensor(array)
    return whole.index_select(0, index.to(whole.device)).to(index.device)


def count_up_to(ascending: Storage, limits: Tensor) -> Tensor:
    """For each limit, how many of the values do not exceed it."""
    if mapping_of(ascending) is None:
        whole = torch.as_tensor(ascending)
        return torch.searchsorted(whole, limits.to(whole.device), right=True).to(limits.device)
    assert isinstance(ascending, np.ndarray)
    wanted, counts = limits.cpu().numpy(), np.zeros(len(limits), np.int64)
    step = _MAPPED_BYTES // ascending.itemsize
    for start in range(0, len(ascending), step):
        part = ascending[start : start + step]
        counts[wanted >= part[-1]] += len(part)
        inside = (part[0] <= wanted) & (wanted < part[-1])
        counts[inside] += part.searchsorted(wanted[inside], "right")
        _release(part)
    return torch.from_numpy(counts).to(limits.device)


def write_rows(array: Storage, rows: slice, values: Tensor) -> None:
    part = array[rows]
    if isinstance(part, Tensor):
        part.copy_(values)
    else:
        torch.from_numpy(part).copy_(values)
        _release(part)


def _release(part: Array) -> None:
    """Drop the pages in and around this part of a file. To go over all of it would take longer."""
    if (mapping := mapping_of(part)) is None or not hasattr(mmap, "MADV_DONTNEED"):
        return
    origin = np.frombuffer(mapping, np.uint8).ctypes.data
    start, stop = (address - origin for address in np.lib.array_utils.byte_bounds(part))
    start = max(0, start - _NEARBY_BYTES) // mmap.PAGESIZE * mmap.PAGESIZE
    mapping.madvise(mmap.MADV_DONTNEED, start, stop + _NEARBY_BYTES - start)
