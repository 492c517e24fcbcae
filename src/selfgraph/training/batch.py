"""A batch, which may be the whole graph, a neighbour sample or several graphs of a collection."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy.sparse.csgraph import reverse_cuthill_mckee
from torch import Tensor

from selfgraph.graph import Graph, Matrix
from selfgraph.sparse import Adjacency, NodeFeatures, Operator, Segments, ranges

_PART_PAIRS = 16  # Fixed, so that a seed's draws do not depend on the number of threads.


@dataclass(frozen=True, eq=False)
class Batch:
    """Some nodes' features, the edges among them, and the graph of each node that is encoded."""

    features: NodeFeatures
    adjacency: Adjacency
    graphs: Segments
    patches: Tensor | None = None
    """If the batch is a forest of sampled trees, a row of node indices for each tree."""
    views: tuple[Operator, ...] = ()
    """The operators that the encoders multiply by, once `Method.prepare` has built them."""

    @classmethod
    def whole(
        cls,
        graph: Graph,
        features: Matrix,
        dtype: torch.dtype,
        device: torch.device | str = "cpu",
    ) -> Self:
        """All the data as one batch. Everything computed from it has precision `dtype`."""
        return cls(
            NodeFeatures.from_matrix(features, dtype, device),
            Adjacency.from_graph(graph, dtype, device),
            Segments(torch.tensor(graph.graphs.sizes, device=device)),
        )

    def select_graphs(self, graphs: Tensor) -> Batch:
        sizes = self.graphs.sizes[graphs]
        return self._restricted(ranges(self.graphs.starts[graphs], sizes), Segments(sizes))

    def reordered_for_locality(self) -> Batch:
        """One graph, renumbered so that a sparse product finds more of its rows in the cache."""
        weights = self.adjacency.weights
        order = reverse_cuthill_mckee(weights.to_scipy(), weights.symmetric).astype("int64")
        # That order runs from the fringe to the core, and threads take equal ranges of rows.
        # Taking parts from either end in turn keeps the last thread from doing most of the work.
        parts = np.array_split(order, 2 * _PART_PAIRS)
        order = np.concatenate(
            [parts[end] for pair in range(_PART_PAIRS) for end in (pair, -1 - pair)]
        )
        return self._induced(torch.as_tensor(order, device=weights.values.device), self.graphs)

    def select_nodes(self, nodes: Tensor) -> Batch:
        """These nodes, with the edges and the part of each view that lie among them."""
        return self._restricted(nodes, Segments.shard(nodes))

    def _induced(self, nodes: Tensor, graphs: Segments) -> Batch:
        return Batch(self.features.select(nodes), self.adjacency.subgraph(nodes), graphs)

    def _restricted(self, nodes: Tensor, graphs: Segments) -> Batch:
        views = tuple(view.restricted(nodes) for view in self.views)
        return replace(self._induced(nodes, graphs), views=views)
