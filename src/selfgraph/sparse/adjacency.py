"""A graph's edges on a device, and their normalisations."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from selfgraph.graph import Graph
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
        weights = SparseMatrix.from_scipy(
            _with_self_loops(graph),
            torch.promote_types(dtype, torch.float32),
            device,
            symmetric=not graph.directed,
        )
        return cls(weights, dtype)

    def out_degrees(self) -> Tensor:
        return self.weights.T.row_sums()

    def unnormalized(self) -> SparseMatrix:
        return self.weights

    def normalized(self) -> SparseMatrix:
        """Â: each weight over the square root of its target's in-degree and source's out-degree."""
        weights, pattern = self.weights, self.weights.pattern
        targets = weights.row_sums().rsqrt().index_select(0, pattern.rows)
        sources = self.out_degrees().rsqrt().index_select(0, pattern.columns)
        return replace(weights, values=targets.mul_(sources).mul_(weights.values).to(self.dtype))

    def mean(self) -> SparseMatrix:
        """D⁻¹(A + I): the mean of a node and its neighbours. Each row sums to one."""
        return self._divided_by(self.weights.row_sums(), self.weights.pattern.rows)

    def relative(self) -> SparseMatrix:
        """Each weight over its target's mean edge weight, which is that of its self-loop."""
        pattern = self.weights.pattern
        return self._divided_by(self.weights.values[pattern.diagonal], pattern.rows)

    def transition(self) -> SparseMatrix:
        """(A + I)D⁻¹: one step of a random walk. Each column sums to one."""
        return self._divided_by(self.out_degrees(), self.weights.pattern.columns)

    def keep_edges(self, keep: Tensor, survival: float) -> Self:
        """Only the self-loops and the entries that `keep` marks, each with chance `survival`."""
        pattern = self.weights.pattern
        # Dropped edges become zeros, so the pattern and its transpose are reused as they are.
        values = self.weights.values * (keep | pattern.diagonal)
        return replace(self, weights=SparseMatrix(pattern, values))

    def subgraph(self, nodes: Tensor) -> "Adjacency":
        """These nodes, in this order, and the edges among them."""
        return Adjacency(self.weights.restricted(nodes), self.dtype)

    def _divided_by(self, degrees: Tensor, ends: Tensor) -> SparseMatrix:
        values = self.weights.values / degrees.index_select(0, ends)
        return SparseMatrix(self.weights.pattern, values.to(self.dtype))


def _with_self_loops(graph: Graph) -> sparse.csr_array:
    """Each loop weighs its node's mean edge weight, so that the unit of weight never matters."""
    incoming = sparse.csr_array(graph.adjacency.T if graph.directed else graph.adjacency, copy=True)
    if incoming.nnz:
        # Scaled to a range in which float32 degrees neither overflow nor vanish.
        incoming.data = np.maximum(incoming.data / incoming.data.max(), 1e-30)
    total = incoming.sum(axis=0) + incoming.sum(axis=1)
    count = np.diff(incoming.indptr) + np.bincount(incoming.indices, minlength=graph.n_nodes)
    loops = np.divide(total, count, out=np.ones(graph.n_nodes), where=count > 0)
    return sparse.csr_array(incoming + sparse.diags_array(loops))
