"""A graph's edges on a device, and their normalisations."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from selfgraph.graph import Graph
from selfgraph.memory import release
from selfgraph.sparse.matrix import SparseMatrix


@dataclass(frozen=True, eq=False)
class Adjacency:
    """A + I, where row i holds the edges into node i.

    `weights` stay in at least float32; `dtype` is the precision of the operators made from them.

    >>> adjacency = Adjacency.from_graph(Graph([[0, 1], [1, 0]]))
    >>> adjacency.normalized() @ torch.eye(2)
    tensor([[0.5000, 0.5000],
            [0.5000, 0.5000]])
    """

    weights: SparseMatrix
    dtype: torch.dtype

    @classmethod
    def from_graph(
        cls, graph: Graph, dtype: torch.dtype = torch.float32, device: torch.device | str = "cpu"
    ) -> Self:
        exact = dtype == torch.float64
        looped = _with_self_loops(graph, np.float64 if exact else np.float32)
        weights = SparseMatrix.from_scipy(
            looped, dtype if exact else torch.float32, device, symmetric=not graph.directed
        )
        return cls(weights, dtype)

    def out_degrees(self) -> Tensor:
        return self.weights.T.row_sums()

    def unnormalized(self) -> SparseMatrix:
        return self.weights

    def normalized(self) -> SparseMatrix:
        """Â: each weight over the square root of its target's in-degree and source's out-degree."""
        return self._normalized

    @cached_property
    def _normalized(self) -> SparseMatrix:
        weights, pattern = self.weights, self.weights.pattern
        targets = weights.row_sums().rsqrt()
        sources = targets if weights.symmetric else self.out_degrees().rsqrt()
        values = sources.index_select(0, pattern.columns)
        for entries, rows in pattern.entry_chunks():
            values[entries] *= targets.index_select(0, rows)
        return replace(weights, values=values.mul_(weights.values).to(self.dtype))

    def mean(self) -> SparseMatrix:
        """D⁻¹(A + I): the mean of a node and its neighbours. Each row sums to one."""
        return self._divided_by(self.weights.row_sums(), self.weights.pattern.rows)

    def relative(self) -> SparseMatrix:
        """Each weight over its target's mean edge weight, which is that of its self-loop."""
        pattern = self.weights.pattern
        return self._divided_by(self.weights.values[pattern.loops], pattern.rows)

    def transition(self) -> SparseMatrix:
        """(A + I)D⁻¹: one step of a random walk. Each column sums to one."""
        return self._divided_by(self.out_degrees(), self.weights.pattern.columns)

    def keep_edges(self, keep: Tensor, survival: float) -> Self:
        """Keep the self-loops and the entries in `keep`, a mask drawn with chance `survival`."""
        pattern = self.weights.pattern
        # Dropped edges become zeros, so the pattern and its transpose are reused as they are.
        values = self.weights.values * (keep | pattern.diagonal)
        return replace(self, weights=SparseMatrix(pattern, values))

    def subgraph(self, nodes: Tensor) -> Adjacency:
        """The subgraph induced by these nodes, in this order."""
        return Adjacency(self.weights.restricted(nodes), self.dtype)

    def _divided_by(self, degrees: Tensor, ends: Tensor) -> SparseMatrix:
        values = self.weights.values / degrees.index_select(0, ends)
        return SparseMatrix(self.weights.pattern, values.to(self.dtype))


type Normalization = Callable[[Adjacency], SparseMatrix]

DEGREE_POWERS: dict[Normalization, tuple[float, float]] = {
    Adjacency.normalized: (0.5, 0.5),
    Adjacency.mean: (1, 0),
    Adjacency.transition: (0, 1),
    Adjacency.unnormalized: (0, 0),
}
"""The powers of its target's degree, and of its source's, by which each divides a weight."""


def _with_self_loops(graph: Graph, dtype: type[np.floating]) -> sparse.csr_array:
    """A + I. A loop has its node's mean edge weight, so the unit of weight does not matter."""
    given = graph.adjacency
    # Scaled to a range in which float32 degrees neither overflow nor vanish.
    scaled = np.divide(given.data, given.data.max(initial=0), out=np.empty(given.nnz, dtype))
    release(given.data)
    edges = sparse.csr_array(
        (scaled.clip(1e-30, out=scaled), given.indices, given.indptr), given.shape
    )
    total, count = edges @ np.ones(graph.n_nodes, dtype), np.diff(edges.indptr)
    if graph.directed:
        edges = sparse.csr_array(edges.T)
        total, count = total + edges @ np.ones_like(total), count + np.diff(edges.indptr)
    loops = np.divide(total, count, out=np.ones_like(total), where=count > 0)
    looped = sparse.csr_array(edges + sparse.diags_array(loops))
    release(given.indices)
    return looped
