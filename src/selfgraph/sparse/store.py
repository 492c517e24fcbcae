"""Matrices with a row per node, computed in pieces so that the same code serves any size.

Row-wise functions run on blocks of rows, and propagation on panels of columns. Ranks take blocks
and panels in turn. A matrix that is large for the budget is kept in a memory-mapped file.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Array, Graph, Matrix
from selfgraph.memory import mapped_array, release
from selfgraph.parallel import Context
from selfgraph.sparse.dense import product
from selfgraph.sparse.features import NodeFeatures
from selfgraph.sparse.operator import Operator

type RowIndex = slice | Array
type RowSource = Callable[[RowIndex], Tensor]
"""A float32 matrix as a function from row indices to rows, which it may store or compute."""

_MIN_PANEL_WIDTH = 8
_MAX_PANEL_WIDTH = 64  # Wider ones are no faster: a row is already four cache lines.
_PANELS_IN_BUDGET = 12  # A diffusion holds three, beside the graph.
_COPY_ROWS = 2**18  # Rows copied to or from a file before its pages are released.
_MAX_BYTES_IN_MEMORY = 2**27
_SAMPLE_ROWS = 2**14

# Measured, and rounded up.
_LIBRARY_BYTES = 0.6e9
_BYTES_PER_EDGE = 20  # Each direction's index and weight, normalised and shifted, and one more.


def baseline_memory(graph: Graph) -> float:
    """The bytes that any fit or transform of this graph needs, with all node matrices in files."""
    entries = (graph.adjacency.nnz + graph.n_nodes) * (3 if graph.directed else 1)
    return (
        _LIBRARY_BYTES + _BYTES_PER_EDGE * entries + 4 * (4 * _MIN_PANEL_WIDTH + 8) * graph.n_nodes
    )


@dataclass(frozen=True, eq=False)
class StoredMatrix:
    """A `RowSource` whose values are stored, as panels of columns."""

    panels: list[Array]
    device: torch.device

    def __call__(self, nodes: RowIndex) -> Tensor:
        return torch.cat([_read_rows(panel, nodes) for panel in self.panels], 1).to(self.device)


@dataclass(frozen=True, eq=False)
class BlockStore:
    """Computes and stores matrices of `n_rows` rows, within the context's budget."""

    n_rows: int
    context: Context
    block_rows: int = 4096

    @classmethod
    def in_memory(cls, n_rows: int) -> Self:
        """For work on the CPU of one process, with no budget."""
        return cls(n_rows, Context(torch.device("cpu"), sys.maxsize))

    @property
    def device(self) -> torch.device:
        return self.context.device

    @property
    def sample(self) -> Array:
        """The rows to take statistics from: all of them, or a fixed random sample."""
        return self.sample_of(np.arange(self.n_rows))

    @staticmethod
    def sample_of(rows: Array, most: int = _SAMPLE_ROWS) -> Array:
        size = min(len(rows), most, _SAMPLE_ROWS)
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))

    def read(self, array: Array, nodes: RowIndex) -> Tensor:
        """These rows of an array, which may be in a file."""
        return _read_rows(array, nodes).to(self.device)

    def read_matrix(self, matrix: Matrix, nodes: RowIndex) -> Matrix:
        return (
            _read_rows(matrix, nodes).numpy() if isinstance(matrix, np.ndarray) else matrix[nodes]
        )

    def read_features(self, matrix: Matrix, nodes: RowIndex) -> NodeFeatures:
        return NodeFeatures.from_matrix(self.read_matrix(matrix, nodes), device=self.device)

    def materialize(self, matrix: RowSource, blocks: Sequence[slice] = ()) -> StoredMatrix:
        """Compute and store all rows, by default in blocks of `block_rows`."""
        width, ranks = matrix(slice(0, 1)).shape[1], self.context.group.size
        affordable = self.context.budget // (_PANELS_IN_BUDGET * 4 * max(1, self.n_rows))
        panel_width = min(
            max(affordable // _MIN_PANEL_WIDTH, 1) * _MIN_PANEL_WIDTH, _MAX_PANEL_WIDTH
        )
        count = min(width, math.ceil(width / panel_width / ranks) * ranks)
        columns = np.array_split(np.arange(width), count)
        panels = [
            self._allocate(self.n_rows, len(each), width, _MAX_BYTES_IN_MEMORY) for each in columns
        ]
        self._fill(panels, self._compute(matrix, blocks))
        return StoredMatrix(panels, self.device)

    def propagate(self, view: Operator, matrix: StoredMatrix) -> StoredMatrix:
        """`view @ matrix`, a panel at a time."""

        def multiply(panel: Array) -> Tensor:
            return view.multiply(_read_rows(panel, slice(None)).to(self.device)).cpu()

        width, panels = sum(panel.shape[1] for panel in matrix.panels), []
        for result in self.context.group.map(multiply, matrix.panels):
            panels.append(self._allocate(len(result), result.shape[1], width, _MAX_BYTES_IN_MEMORY))
            self._fill(panels[-1:], torch.split(result, _COPY_ROWS))
            del result  # Free it before the next one is computed.
        return StoredMatrix(panels, self.device)

    def collect(self, matrix: Callable[[Any], Tensor], blocks: Sequence[Any] = ()) -> Array:
        """Compute all rows into one array. `blocks` are the arguments to call `matrix` with."""
        results = self._compute(matrix, blocks)
        first = next(results)
        width, dtype = first.shape[1], first.numpy().dtype
        whole = self._allocate(self.n_rows, width, width, self.context.budget, dtype)
        self._fill([whole], chain([first], results))
        return whole

    def cross(self, left: RowSource, right: RowSource) -> Tensor:
        """`left.T @ right`, summed in float64."""

        def block(rows: slice) -> Tensor:
            values = left(rows)
            return product(values.T, values if right is left else right(rows))

        return reduce(torch.add, (each.double() for each in self._compute(block, ()))).to(
            self.device
        )

    def _compute(self, matrix: Callable[[Any], Tensor], blocks: Sequence[Any]) -> Iterator[Tensor]:
        starts = range(0, self.n_rows or 1, self.block_rows)
        blocks = blocks or [slice(start, start + self.block_rows) for start in starts]
        return self.context.group.map(lambda block: matrix(block).cpu(), blocks)

    def _allocate(
        self, count: int, width: int, whole_width: int, max_bytes: int, dtype: Any = np.float32
    ) -> Array:
        """A panel of a matrix `whole_width` wide. It is in a file if that matrix is too large."""
        in_memory = 4 * count * whole_width <= min(max_bytes, self.context.budget // 16)
        return (np.empty if in_memory else mapped_array)((count, width), dtype)

    def _fill(self, panels: list[Array], blocks: Iterable[Tensor]) -> None:
        start = 0
        for block in blocks:
            columns = torch.split(block, [panel.shape[1] for panel in panels], 1)
            for panel, values in zip(panels, columns, strict=True):
                torch.from_numpy(panel[start : start + len(block)]).copy_(values)
            release(*panels)
            start += len(block)


def _read_rows(array: Array, nodes: RowIndex) -> Tensor:
    """These rows. From a mapped file they are copied, and the file's pages are released."""
    if not isinstance(array, np.memmap):
        return torch.from_numpy(array[nodes])
    if isinstance(nodes, slice):
        source = array[nodes]
        rows = np.empty(source.shape, array.dtype)
        for start in range(0, len(rows), _COPY_ROWS):
            rows[start : start + _COPY_ROWS] = source[start : start + _COPY_ROWS]
            release(array)
    else:  # Reading one row maps its neighbours too, so scattered rows are read in order.
        rows = np.empty((len(nodes), array.shape[1]), array.dtype)
        for group in np.array_split(np.argsort(nodes), 1 + array.nbytes // _MAX_BYTES_IN_MEMORY):
            rows[group] = array[nodes[group]]
            release(array)
    return torch.from_numpy(rows)
