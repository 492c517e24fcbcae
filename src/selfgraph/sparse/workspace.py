"""Matrices with a row per node, made block by block, so that no size of graph needs other code.

Whatever treats each node alone goes by blocks of rows, and propagation by panels of columns. The
ranks take blocks and panels in turn, and a matrix that is large for the budget lives in a file.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Array, Graph, Matrix
from selfgraph.memory import mapped_array, release
from selfgraph.parallel import team
from selfgraph.sparse.features import NodeFeatures
from selfgraph.sparse.operator import Operator

Nodes: TypeAlias = slice | Array
PerNode: TypeAlias = Callable[[Nodes], Tensor]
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


def least_memory(graph: Graph) -> float:
    """The bytes that any job on this graph takes, once all that can be in files is."""
    entries = (graph.adjacency.nnz + graph.n_nodes) * (3 if graph.directed else 1)
    return _LIBRARIES + _BYTES_AN_EDGE * entries + 4 * (4 * _NARROWEST_PANEL + 8) * graph.n_nodes


@dataclass(frozen=True, eq=False)
class Panels:
    """A stored matrix, cut into panels of columns."""

    parts: list[Array]
    device: torch.device

    def __call__(self, nodes: Nodes) -> Tensor:
        return torch.cat([_taken(part, nodes) for part in self.parts], 1).to(self.device)


@dataclass(frozen=True, eq=False)
class Workspace:
    """Where the matrices of `count` nodes are made, within about `budget` bytes."""

    count: int
    budget: int
    device: torch.device

    @property
    def sample(self) -> Array:
        """The nodes to take statistics from: all, or the same random ones every time."""
        drawn = np.random.default_rng(0).choice(self.count, min(self.count, _SAMPLE_ROWS), False)
        return np.sort(drawn)

    def features(self, matrix: Matrix, nodes: Nodes) -> NodeFeatures:
        rows = _taken(matrix, nodes).numpy() if isinstance(matrix, np.ndarray) else matrix[nodes]
        return NodeFeatures.from_matrix(rows, device=self.device)

    def store(self, matrix: PerNode, blocks: Sequence[slice] = ()) -> Panels:
        width = matrix(slice(0, 1)).shape[1]
        fitting = self.budget // (_PANELS_IN_BUDGET * 4 * max(1, self.count))
        most = min(max(fitting // _NARROWEST_PANEL, 1) * _NARROWEST_PANEL, _WIDEST_PANEL)
        count = min(width, math.ceil(width / most / team.size()) * team.size())
        columns = np.array_split(np.arange(width), count)
        parts = [self._empty(self.count, len(each), width, _MOST_IN_MEMORY) for each in columns]
        self._fill(parts, team.share(blocks or self._blocks, lambda nodes: matrix(nodes).cpu()))
        return Panels(parts, self.device)

    def propagate(self, view: Operator, matrix: Panels) -> Panels:
        def multiply(part: Array) -> Tensor:
            return view.multiply(_taken(part, slice(None)).to(self.device)).cpu()

        width, parts = sum(part.shape[1] for part in matrix.parts), []
        for product in team.share(matrix.parts, multiply):
            parts.append(self._empty(len(product), product.shape[1], width, _MOST_IN_MEMORY))
            self._fill(parts[-1:], torch.split(product, 64 * _BLOCK_ROWS))
            del product  # Or it would stay while the next is made.
        return Panels(parts, self.device)

    def collect(self, matrix: Callable[[Any], Tensor], blocks: Sequence[Any] = ()) -> Array:
        """The matrix as one array. `blocks`, if given, are what it is to be called with."""
        results = team.share(blocks or self._blocks, lambda block: matrix(block).cpu())
        first = next(results)
        whole = self._empty(self.count, first.shape[1], first.shape[1], self.budget)
        self._fill([whole], (block for each in ([first], results) for block in each))
        return whole

    @property
    def _blocks(self) -> list[slice]:
        return [
            slice(start, start + _BLOCK_ROWS) for start in range(0, self.count or 1, _BLOCK_ROWS)
        ]

    def _empty(self, count: int, width: int, whole_width: int, most: int) -> Array:
        """Some columns of a matrix, which is kept in memory if it has at most `most` bytes."""
        in_memory = 4 * count * whole_width <= min(most, self.budget // 16)
        return (np.empty if in_memory else mapped_array)((count, width), np.float32)

    def _fill(self, parts: list[Array], blocks: Iterable[Tensor]) -> None:
        start = 0
        for block in blocks:
            columns = torch.split(block, [part.shape[1] for part in parts], 1)
            for part, values in zip(parts, columns, strict=True):
                torch.from_numpy(part[start : start + len(block)]).copy_(values)
            release(*parts)
            start += len(block)


def _taken(array: Array, nodes: Nodes) -> Tensor:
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
