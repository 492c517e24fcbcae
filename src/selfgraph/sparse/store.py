"""Matrices with a row per node, computed in pieces so that the same code serves any size.

Each rank computes and stores only its own blocks of rows. A matrix is kept on the GPU, in memory or
in a memory-mapped file: the first of these in which it fits.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Array, Matrix
from selfgraph.memory import mapped_array, mapping_of, resident_memory
from selfgraph.parallel import Context, Partition
from selfgraph.sparse.dense import product
from selfgraph.sparse.features import NodeFeatures
from selfgraph.sparse.footprint import MIN_PANEL_BYTES, held_memory, working_memory
from selfgraph.sparse.storage import RowIndex, Storage, aligned_array, read_rows, write_rows

type RowSource = Callable[[RowIndex], Tensor]
"""A float32 matrix as a function from row indices to rows, which it may store or compute.

A rank may ask by itself for a slice of its own rows. All ranks must ask together for an array.
"""

_MAX_PANEL_BYTES = 256  # For each row. Wider panels are no faster.
_MATRICES_AT_ONCE = 12
_MAX_BYTES_IN_MEMORY, _MAX_COPIED_BYTES = 2**29, 2**24
_SMALL_BYTES = 2**20
_MAX_FLOAT32_ROWS = 2**16
_SAMPLE_ROWS = 2**14


@dataclass(frozen=True, eq=False)
class StoredMatrix:
    """A `RowSource` whose values are stored: this rank's rows, as panels of columns."""

    panels: list[Storage]
    store: BlockStore

    def __call__(self, rows: RowIndex) -> Tensor:
        partition = self.store.partition
        if isinstance(rows, slice):
            return self._read(partition.place_of(rows))
        if partition.group.size == 1:
            return self._read(rows)
        own = partition.owns(rows)
        values = self._read(partition.places(rows[own]))
        whole = values.new_zeros(len(rows), values.shape[1])
        whole[own] = values
        return partition.group.all_reduce(whole)

    @property
    def width(self) -> int:
        return sum(panel.shape[1] for panel in self.panels)

    def map_panels(
        self, compute: Callable[[Tensor], Tensor] = lambda panel: panel, order: Array | None = None
    ) -> StoredMatrix:
        """Each panel changed by a function of all its rows, which are then put in this `order`."""
        store, panels = self.store, []
        for panel in self.panels:
            whole = compute(store.gather(panel))
            panels.append(store.new_panel(panel.shape[1], self.width))
            for rows in store.partition.blocks:
                taken = whole[rows if order is None else order[rows]]
                write_rows(panels[-1], store.partition.place_of(rows), taken)
            del whole, taken  # Free it before the next is gathered.
        return StoredMatrix(panels, store)

    def _read(self, places: RowIndex) -> Tensor:
        return torch.cat([self.store.read(panel, places) for panel in self.panels], 1).float()


@dataclass(frozen=True, eq=False)
class BlockStore:
    """Computes and stores matrices of `n_rows` rows, within the context's budget."""

    n_rows: int
    context: Context
    block_rows: int | None = None
    """None suits the device: a CPU's cache, or a GPU's many threads."""
    dtype: torch.dtype = torch.float32
    """Of the stored values."""

    @classmethod
    def in_memory(cls, n_rows: int) -> Self:
        """For work on the CPU of one process, with no budget."""
        return cls(n_rows, Context(torch.device("cpu"), sys.maxsize))

    def for_small_values(self) -> Self:
        """A store for values near 1. If large it holds float16, which halves a product's time."""
        return replace(self, dtype=torch.float16) if self.n_rows > _MAX_FLOAT32_ROWS else self

    def beside(self, size: float) -> Self:
        """A store that leaves room in the budget for `size` bytes of something else."""
        return replace(self, context=replace(self.context, budget=int(self.context.budget - size)))

    def in_float32(self) -> Self:
        return replace(self, dtype=torch.float32)

    @property
    def device(self) -> torch.device:
        return self.context.device

    @cached_property
    def partition(self) -> Partition:
        usual = 2**12 if self.device.type == "cpu" else 2**17
        return Partition(self.n_rows, self.block_rows or usual, self.context.group)

    @cached_property
    def sample(self) -> Array:
        """The rows to take statistics from: all of them, or a fixed random sample."""
        return self.sample_of(np.arange(self.n_rows))

    @staticmethod
    def sample_of(rows: Array, most: int = _SAMPLE_ROWS) -> Array:
        size = min(len(rows), most, _SAMPLE_ROWS)
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))

    def take(self, matrix: RowSource, rows: Array) -> Tensor:
        """`matrix(rows)`, a block at a time, as computing rows may take far more than they do."""
        count = math.ceil(len(rows) / self.partition.block_rows)
        return torch.cat([*map(matrix, np.array_split(rows, count or 1))])

    def read(self, array: Storage, rows: RowIndex) -> Tensor:
        """These rows of an array, which may be in a file."""
        return read_rows(array, rows).to(self.device)

    def read_matrix(self, matrix: Matrix, rows: RowIndex) -> Matrix:
        return read_rows(matrix, rows).numpy() if isinstance(matrix, np.ndarray) else matrix[rows]

    def read_features(self, matrix: Matrix, rows: RowIndex) -> NodeFeatures:
        return NodeFeatures.from_matrix(self.read_matrix(matrix, rows), device=self.device)

    def materialize(self, matrix: RowSource) -> StoredMatrix:
        """Compute and store this rank's rows."""
        first, blocks = _peek(map(matrix, self.partition.blocks))
        widths = self._panel_widths(width := first.shape[1])
        panels = [self.new_panel(each, width) for each in widths]
        for rows, block in zip(self.partition.blocks, blocks, strict=True):
            for panel, values in zip(panels, torch.split(block, widths, 1), strict=True):
                write_rows(panel, self.partition.place_of(rows), values)
        return StoredMatrix(panels, self)

    def collect(self, matrix: Callable[[Any], Tensor], parts: Sequence[Any] = ()) -> Array:
        """All rows as one array, on every rank.

        `parts` are arguments for `matrix` that give its rows in order. Any rank may get any.
        """
        if parts:
            results = self.context.group.map(lambda part: matrix(part).cpu(), parts)
        else:
            exchanged = self.partition.exchange(map(matrix, self.partition.blocks))
            results = (block.cpu() for block in exchanged)
        first, results = _peek(results)
        whole, start = self.new_array((self.n_rows, first.shape[1]), first.numpy().dtype), 0
        for block in results:
            write_rows(whole, slice(start, start + len(block)), block)
            start += len(block)
        return whole

    def replicated(self, matrix: RowSource) -> RowSource:
        """The same matrix, of which a rank may ask for any rows by itself."""
        if self.context.group.size == 1:
            return matrix
        whole = self.collect(matrix)
        return lambda rows: self.read(whole, rows)

    def cross(self, left: RowSource, right: RowSource) -> Tensor:
        """`left.T @ right`, summed in float64."""

        def block(rows: slice) -> Tensor:
            values = left(rows)
            return product(values.T, values if right is left else right(rows)).double()

        return self.context.group.all_reduce(reduce(torch.add, map(block, self.partition.blocks)))

    def gather(self, panel: Storage, reuse: Tensor | None = None) -> Tensor:
        """All ranks' rows of a panel, on the device. It may overwrite `reuse`, an earlier one."""
        partition, here = self.partition, isinstance(panel, Tensor) or self.device.type == "cpu"
        if partition.group.size == 1 and here and mapping_of(panel) is None:
            return self.read(panel, slice(None))
        whole = self._empty((self.n_rows, panel.shape[1]), self.dtype) if reuse is None else reuse
        for rows in partition.blocks:
            whole[rows] = self.read(panel, partition.place_of(rows))
        return partition.share(whole)

    def new_panel(self, width: int, whole_width: int) -> Storage:
        """Room for this rank's rows of some of a matrix's `whole_width` columns."""
        return self.new_storage((self.partition.n_own, width), self.dtype, whole_width / width)

    def new_storage(self, shape: tuple[int, ...], dtype: torch.dtype, count: float = 1) -> Storage:
        """Room for one of `count` such arrays, which go on the device or in files together."""
        size = math.prod(shape) * dtype.itemsize * count
        if self.fits_on_device(size):
            return self._empty(shape, dtype)
        allocate = aligned_array if self._fits(size, _MAX_BYTES_IN_MEMORY) else mapped_array
        return allocate(shape, _numpy_dtype(dtype))

    def new_array(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """Room on the host for what every rank has whole. Several ranks keep it in files."""
        most = math.inf if self.context.group.size == 1 else _MAX_COPIED_BYTES
        fits = self._fits(math.prod(shape) * np.dtype(dtype).itemsize, most)
        return (np.empty if fits else mapped_array)(shape, dtype)

    def fits_on_device(self, size: float) -> bool:
        return size < self.context.device_budget / _MATRICES_AT_ONCE

    def _empty(self, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
        if self.device.type != "cpu":
            return torch.empty(shape, dtype=dtype, device=self.device)
        return torch.from_numpy(aligned_array(shape, _numpy_dtype(dtype)))

    def _fits(self, size: float, most: float) -> bool:
        """Whether a matrix may stay in memory, beside the others and a stage's work."""
        room = self.context.budget - working_memory(self.n_rows)
        if size > min(most, (room - held_memory(self.n_rows)) / _MATRICES_AT_ONCE):
            return not size
        return size < _SMALL_BYTES or resident_memory() + 2 * size <= room

    def _panel_widths(self, width: int) -> list[int]:
        """A product holds one panel whole, and that may take half of the spare memory."""
        spare = self.context.budget - held_memory(self.n_rows)
        spare = min(spare, self.context.device_budget / 2 or math.inf)
        row_bytes = _MAX_PANEL_BYTES if self.dtype == torch.float32 else _MAX_PANEL_BYTES // 2
        while row_bytes > MIN_PANEL_BYTES and row_bytes * self.n_rows > spare / 2:
            row_bytes //= 2
        most = row_bytes // self.dtype.itemsize
        return [min(most, width - start) for start in range(0, width, most)]


def _peek[T](items: Iterable[T]) -> tuple[T, Iterator[T]]:
    first = next(items := iter(items))
    return first, chain([first], items)


def _numpy_dtype(dtype: torch.dtype) -> Any:
    return torch.empty(0, dtype=dtype).numpy().dtype
