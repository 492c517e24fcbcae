"""MVGRL's distance view: a softmax, over each row, of reciprocal hop distances."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Operator
from selfgraph.sparse.segments import Segments

MAX_PAIRS = 100_000_000


@dataclass(frozen=True, eq=False)
class Distance(Operator):
    """Sparse plus rank one for each graph: all pairs get `shared`, and `near` ones get more."""

    near: SparseMatrix
    shared: Tensor
    graphs: Segments

    @property
    def shape(self) -> tuple[int, int]:
        return self.near.shape

    @property
    def cost(self) -> int:
        return self.near.cost + 2 * self.shape[0]

    def multiply(self, dense: Tensor) -> Tensor:
        return self.near.multiply(dense).addcmul_(self.shared, self._graph_sums(dense))

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return self.near.multiply_transposed(dense).add_(self._graph_sums(dense * self.shared))

    def _graph_sums(self, dense: Tensor) -> Tensor:
        return self.graphs.sum(dense).to(self.shared.dtype).index_select(0, self.graphs.owners)


def distance(adjacency: Adjacency, graphs: Segments, hops: int = 3) -> Distance:
    """The view in which a node itself, and any node beyond `hops`, has a logit of zero."""
    step = adjacency.weights.to_scipy().astype(bool)
    sizes = graphs.sizes[graphs.owners].cpu().numpy()
    seen = frontier = sparse.eye_array(len(sizes), dtype=bool, format="csr")
    near = sparse.csr_array(step.shape)
    for hop in range(1, hops + 1):
        # Checked before the product, which is where memory would run out.
        if seen.nnz + np.minimum(frontier @ np.diff(step.indptr), sizes).sum() > MAX_PAIRS:
            raise InputError(
                f"The distance view is too large: up to {hop} hops may join over {MAX_PAIRS:,} "
                "pairs of nodes, so lower `hops=` or use the ppr view."
            )
        frontier = (frontier @ step) > seen
        seen = seen + frontier
        near = near + np.expm1(1 / hop) * frontier
    shared = 1 / (near.sum(axis=1) + sizes)
    rows = sparse.csr_array(sparse.diags_array(shared) @ near)
    matrix = SparseMatrix.from_scipy(rows, adjacency.dtype, graphs.sizes.device)
    return Distance(matrix, matrix.values.new_tensor(shared)[:, None], graphs)
