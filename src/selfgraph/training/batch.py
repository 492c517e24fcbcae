"""A batch: the whole graph, a sampled block and a stack of molecules are all the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from scipy.sparse.csgraph import reverse_cuthill_mckee
from torch import Tensor

from selfgraph.collection import Collection
from selfgraph.graph import Matrix
from selfgraph.sparse import Adjacency, NeighborSampler, NodeFeatures, Operator, Segments, ranges

_PAIRS = 16  # Not the number of threads, on which a seed's draws would then depend.


@dataclass(frozen=True, eq=False)
class Batch:
    """Some nodes' features, the edges among them, and the graph of each node that is encoded."""

    features: NodeFeatures
    adjacency: Adjacency
    graphs: Segments
    patches: Tensor | None = None
    """If the batch is a forest of sampled patches, each one's rows."""
    views: tuple[Operator, ...] = ()
    """A method's views of the edges, once it has prepared the batch."""

    @classmethod
    def whole(
        cls,
        data: Collection,
        features: Matrix,
        dtype: torch.dtype,
        device: torch.device | str = "cpu",
    ) -> Self:
        """All the data as one batch. Everything computed from it follows its precision."""
        return cls(
            NodeFeatures.from_matrix(features, dtype, device),
            Adjacency.from_graph(data.nodes, dtype, device),
            Segments(torch.tensor(data.sizes, device=device)),
        )

    def select_graphs(self, graphs: Tensor) -> "Batch":
        sizes = self.graphs.sizes[graphs]
        return self._induced(ranges(self.graphs.starts[graphs], sizes), Segments(sizes))

    def reordered_for_locality(self) -> "Batch":
        """One graph, renumbered so that a sparse product finds more of its rows in the cache."""
        weights = self.adjacency.weights
        order = reverse_cuthill_mckee(weights.to_scipy(), weights.symmetric).astype("int64")
        # That order runs from the fringe to the core, and threads take equal runs of rows. Parts
        # are therefore taken from either end in turn, or the last thread would do the most work.
        parts = np.array_split(order, 2 * _PAIRS)
        order = np.concatenate([parts[end] for pair in range(_PAIRS) for end in (pair, -1 - pair)])
        return self._induced(torch.as_tensor(order, device=weights.values.device), self.graphs)

    def select_nodes(self, nodes: Tensor) -> "Batch":
        """These nodes, with the edges and the part of each view that lie among them."""
        views = tuple(view.restricted(nodes) for view in self.views)
        return replace(self._induced(nodes, Segments.part(nodes)), views=views)

    def sample_neighbors(
        self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator
    ) -> "Batch":
        """These nodes and a sample of their neighbourhoods."""
        block = self._sampler.sample(centres, fanouts, generator)
        return Batch(self.features.select(block.nodes), block, Segments.part(centres))

    def sample_subgraph(
        self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator
    ) -> "Batch":
        """These nodes and a sample of their neighbourhoods, as a graph of its own."""
        nodes = self._sampler.sample(centres, fanouts, generator).nodes
        return self._induced(nodes, Segments.part(nodes))

    def sample_patches(
        self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator
    ) -> "Batch":
        """A separate sampled tree for each of these nodes."""
        block = self._sampler.patches(centres, fanouts, generator)
        bounds = pairwise([0, *block.weights.pattern.reach[::-1], len(block.nodes)])
        levels = [
            torch.arange(*span, device=centres.device).view(len(centres), -1) for span in bounds
        ]
        features = self.features.select(block.nodes)
        return Batch(features, block, Segments.part(centres), torch.cat(levels, 1))

    def _induced(self, nodes: Tensor, graphs: Segments) -> "Batch":
        return Batch(self.features.select(nodes), self.adjacency.subgraph(nodes), graphs)

    @cached_property
    def _sampler(self) -> NeighborSampler:
        return NeighborSampler(self.adjacency)
