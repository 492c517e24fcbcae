"""Matrices with a row per node, made block by block, so that no size of graph needs other code.

Whatever treats each node alone goes by blocks of rows, and propagation by panels of columns. The
ranks take blocks and panels in turn, and a matrix that is large for the budget lives in a file.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Array, Graph, Matrix
from selfgraph.memory import mapped_array, release
from selfgraph.parallel import Context
from selfgraph.sparse.features import NodeFeatures
from selfgraph.sparse.operator import Operator

RowIndex: TypeAlias = slice | Array
RowSource: TypeAlias = Callable[[RowIndex], Tensor]
"""A float32 matrix that gives the rows of any nodes, whether it stores or computes them."""

_NARROWEST_PANEL = 8
_WIDEST_PANEL = 64  # Wider ones are no faster: a row is already four cache lines.
_PANELS_IN_BUDGET = 12  # A diffusion holds three, beside the graph.
_BLOCK_ROWS = 4096
_MOST_IN_MEMORY = 2**27
_SAMPLE_ROWS = 2**14

# Measured, and rounded up.
_LIBRARIES = 0.6e9
_BYTES_AN_EDGE = 20  # Each direction's index and weight, normalised and shifted, and one more.


def baseline_memory(graph: Graph) -> float:
    """The bytes that any job on this graph takes, once all that can be in files is."""
    entries = (graph.adjacency.nnz + graph.n_nodes) * (3 if graph.directed else 1)
    return _LIBRARIES + _BYTES_AN_EDGE * entries + 4 * (4 * _NARROWEST_PANEL + 8) * graph.n_nodes


@dataclass(frozen=True, eq=False)
class StoredMatrix:
    """A stored matrix, cut into panels of columns."""

    parts: list[Array]
    device: torch.device

    def __call__(self, nodes: RowIndex) -> Tensor:
        return torch.cat([_taken(part, nodes) for part in self.parts], 1).to(self.device)


@dataclass(frozen=True, eq=False)
class BlockStore:
    """Where the matrices of `n_rows` rows are made, within the context's budget."""

    n_rows: int
    context: Context
    block_rows: int = field(default_factory=lambda: _BLOCK_ROWS)

    @property
    def device(self) -> torch.device:
        return self.context.device

    @property
    def sample(self) -> Array:
        """The nodes to take statistics from: all, or the same random ones every time."""
        drawn = np.random.default_rng(0).choice(self.n_rows, min(self.n_rows, _SAMPLE_ROWS), False)
        return np.sort(drawn)

    def read_features(self, matrix: Matrix, nodes: RowIndex) -> NodeFeatures:
        rows = _taken(matrix, nodes).numpy() if isinstance(matrix, np.ndarray) else matrix[nodes]
        return NodeFeatures.from_matrix(rows, device=self.device)

    def materialize(self, matrix: RowSource, blocks: Sequence[slice] = ()) -> StoredMatrix:
        width, ranks = matrix(slice(0, 1)).shape[1], self.context.group.size
        fitting = self.context.budget // (_PANELS_IN_BUDGET * 4 * max(1, self.n_rows))
        most = min(max(fitting // _NARROWEST_PANEL, 1) * _NARROWEST_PANEL, _WIDEST_PANEL)
        count = min(width, math.ceil(width / most / ranks) * ranks)
        columns = np.array_split(np.arange(width), count)
        parts = [self._empty(self.n_rows, len(each), width, _MOST_IN_MEMORY) for each in columns]
        self._fill(parts, self._compute(matrix, blocks))
        return StoredMatrix(parts, self.device)

    def propagate(self, view: Operator, matrix: StoredMatrix) -> StoredMatrix:
        def multiply(part: Array) -> Tensor:
            return view.multiply(_taken(part, slice(None)).to(self.device)).cpu()

        width, parts = sum(part.shape[1] for part in matrix.parts), []
        for product in self.context.group.map(multiply, matrix.parts):
            parts.append(self._empty(len(product), product.shape[1], width, _MOST_IN_MEMORY))
            self._fill(parts[-1:], torch.split(product, 64 * _BLOCK_ROWS))
            del product  # Or it would stay while the next is made.
        return StoredMatrix(parts, self.device)

    def collect(self, matrix: Callable[[Any], Tensor], blocks: Sequence[Any] = ()) -> Array:
        """The matrix as one array. `blocks`, if given, are what it is to be called with."""
        results = self._compute(matrix, blocks)
        first = next(results)
        whole = self._empty(self.n_rows, first.shape[1], first.shape[1], self.context.budget)
        self._fill([whole], (block for each in ([first], results) for block in each))
        return whole

    def _compute(self, matrix: Callable[[Any], Tensor], blocks: Sequence[Any]) -> Iterator[Tensor]:
        starts = range(0, self.n_rows or 1, self.block_rows)
        blocks = blocks or [slice(start, start + self.block_rows) for start in starts]
        return self.context.group.map(lambda block: matrix(block).cpu(), blocks)

    def _empty(self, count: int, width: int, whole_width: int, most: int) -> Array:
        """Some columns of a matrix, which is kept in memory if it has at most `most` bytes."""
        in_memory = 4 * count * whole_width <= min(most, self.context.budget // 16)
        return (np.empty if in_memory else mapped_array)((count, width), np.float32)

    def _fill(self, parts: list[Array], blocks: Iterable[Tensor]) -> None:
        start = 0
        for block in blocks:
            columns = torch.split(block, [part.shape[1] for part in parts], 1)
            for part, values in zip(parts, columns, strict=True):
                torch.from_numpy(part[start : start + len(block)]).copy_(values)
            release(*parts)
            start += len(block)


def _taken(array: Array, nodes: RowIndex) -> Tensor:
    """Some rows. Those of a file are copied out, so that none of it stays in memory."""
    if not isinstance(array, np.memmap):
        return torch.from_numpy(array[nodes])
    count = len(range(len(array))[nodes]) if isinstance(nodes, slice) else len(nodes)
    rows = np.empty((count, array.shape[1]), array.dtype)
    if isinstance(nodes, slice):
        source = array[nodes]
        for start in range(0, count, step := 64 * _BLOCK_ROWS):
            rows[start : start + step] = source[start : start + step]
            release(array)
    else:  # Reading one row maps its neighbours too, so scattered rows are read in order.
        for group in np.array_split(np.argsort(nodes), 1 + array.nbytes // _MOST_IN_MEMORY):
            rows[group] = array[nodes[group]]
            release(array)
    return torch.from_numpy(rows)
