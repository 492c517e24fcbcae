"""A graph's edges for a `BlockStore`: each rank reads its own rows, a range at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import pad

from selfgraph.graph import Graph
from selfgraph.graph.edges import transposed
from selfgraph.sparse.propagation import RowRange, SparseRows, own_ranges
from selfgraph.sparse.storage import Storage, write_rows
from selfgraph.sparse.store import BlockStore
from selfgraph.sparse.streaming import weight_range


@dataclass(frozen=True, eq=False)
class StoredAdjacency:
    """A + I, weighted as an `Adjacency` is. It holds nothing for each edge that must be in memory.

    >>> from selfgraph import Graph
    >>> store = BlockStore.in_memory(2)
    >>> step = StoredAdjacency.from_graph(Graph([[0, 1], [1, 0]]), store).mean()
    >>> step.propagate(store.materialize(torch.eye(2).__getitem__))(slice(None))
    tensor([[0.5000, 0.5000],
            [0.5000, 0.5000]])
    """

    edges: sparse.csr_array
    """Row i holds the edges into node i. It may be mapped from files."""
    store: BlockStore
    reverse: StoredAdjacency | None = None
    """The edges out of each node, if the graph is directed."""

    @classmethod
    def from_graph(cls, graph: Graph, store: BlockStore) -> Self:
        if not graph.directed:
            return cls(graph.adjacency, store)
        return cls(transposed(graph.adjacency), store, cls(graph.adjacency, store))

    @cached_property
    def counts(self) -> Tensor:
        """Each node's number of edges, without its loop."""
        return torch.from_numpy(np.diff(self.edges.indptr)).to(self.store.device)

    @cached_property
    def sums(self) -> Tensor:
        """Their total weight, where the heaviest edge weighs 1."""
        if not self._is_weighted:
            return self.counts.float()
        sums = torch.zeros(self.store.n_rows, dtype=torch.float32, device=self.store.device)
        for rows, offsets, entries in self._ranges:
            if entries.stop > entries.start:
                sums[rows] = torch.segment_reduce(self._weights(entries), "sum", offsets=offsets)
        return self.store.context.group.all_reduce(sums)

    @property
    def loops(self) -> Tensor:
        """Each node's mean edge weight."""
        reverse = self.reverse or self
        counts = self.counts + reverse.counts
        return torch.where(counts > 0, (self.sums + reverse.sums) / counts, 1)

    @property
    def degrees(self) -> Tensor:
        return self.sums + self.loops

    def normalized(self) -> SparseRows:
        """Â: each weight over the square root of its target's in-degree and source's out-degree."""
        return self._normalized

    @cached_property
    def _normalized(self) -> SparseRows:
        return self.scaled(self.degrees.rsqrt(), ((self.reverse or self).sums + self.loops).rsqrt())

    def mean(self) -> SparseRows:
        """D⁻¹(A + I): the mean of a node and its neighbours."""
        return self.scaled(1 / (degrees := self.degrees), torch.ones_like(degrees))

    def scaled(self, left: Tensor, right: Tensor) -> SparseRows:
        """With each row multiplied by its value in `left`, and each column by that in `right`."""
        store = self.store
        stored = store.new_storage((sum(map(len, self._columns)),), torch.float32)
        ranges, start = [], 0
        for (rows, offsets, entries), columns in zip(self._ranges, self._columns, strict=True):
            size = len(columns)
            values = left[rows].repeat_interleave(offsets.diff(), output_size=size)
            if self._is_weighted:
                values *= self._weights(entries)
            place = slice(start, start := start + size)
            values *= right.index_select(0, store.read(columns, slice(None)))
            write_rows(stored, place, values)
            ranges.append(RowRange(rows, offsets, columns, stored[place]))
        return SparseRows(ranges, left * self.loops * right)

    def draw(self, nodes: Tensor, quantiles: Tensor) -> Tensor:
        """For each node, its neighbour at this quantile of its edges' weight, or else itself.

        All ranks must ask together.
        """
        drawn, (ordered, order) = torch.zeros_like(nodes), nodes.sort()
        for (rows, offsets, entries), stored in zip(self._ranges, self._columns, strict=True):
            bounds = torch.searchsorted(ordered, ordered.new_tensor([rows.start, rows.stop]))
            chosen = order[slice(*bounds.tolist())]
            if not len(chosen := chosen[self.counts[nodes[chosen]] > 0]):
                continue
            first, counts = offsets[nodes[chosen] - rows.start], self.counts[nodes[chosen]]
            steps = (quantiles[chosen] * counts).long()
            if self._is_weighted:
                # Each row's shares add up to one, so light rows are resolved as well as heavy ones.
                totals = self.sums[rows].repeat_interleave(offsets.diff())
                heights = pad((self._weights(entries).double() / totals).cumsum(0), (1, 0))
                ends = torch.searchsorted(heights, heights[first] + quantiles[chosen], right=True)
                steps = ends - 1 - first
            columns = self.store.read(stored, slice(None))
            drawn[chosen] = columns[first + steps.clamp_(max=counts - 1)].long()
        return self.store.context.group.all_reduce(drawn).where(self.counts[nodes] > 0, nodes)

    @cached_property
    def _ranges(self) -> list[tuple[slice, Tensor, slice]]:
        return [*own_ranges(self.edges.indptr, self.store)]

    @cached_property
    def _columns(self) -> list[Storage]:
        """Those of each range: the graph's own, or copies on the device if they fit there."""
        columns: list[Storage] = [self.edges.indices[entries] for *_, entries in self._ranges]
        if self.store.fits_on_device(sum(each.nbytes for each in columns)):
            return [self.store.read(each, slice(None)) for each in columns]
        return columns

    @cached_property
    def _weight_range(self) -> tuple[float, float]:
        return weight_range(self.edges)

    @property
    def _is_weighted(self) -> bool:
        return self._weight_range[0] < self._weight_range[1]

    def _weights(self, entries: slice) -> Tensor:
        """Scaled to a range in which float32 degrees neither overflow nor vanish."""
        weights = self.store.read(self.edges.data, entries) / self._weight_range[1]
        return weights.float().clamp_(min=1e-30)
