"""A graph's edges for a `BlockStore`, which are read a range of rows or a few entries at a time."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import pad

from selfgraph.graph import Graph
from selfgraph.graph.edges import transposed, weight_range
from selfgraph.parallel import Context
from selfgraph.sparse.adjacency import DEGREE_POWERS, Adjacency, Normalization
from selfgraph.sparse.diffusion import Series
from selfgraph.sparse.propagation import RowRange, SparseRows, own_ranges
from selfgraph.sparse.storage import RowIndex, Storage, count_up_to, take, write_rows
from selfgraph.sparse.store import BlockStore, StoredMatrix
from selfgraph.sparse.streaming import cut_by_entries


@dataclass(frozen=True, eq=False)
class StoredAdjacency:
    """A + I, weighted as an `Adjacency` is. It holds nothing for each edge that must be in memory.

    Each rank multiplies only its own rows. Its entries are the edges, numbered without the loops.

    >>> store = BlockStore.in_memory(2)
    >>> step = StoredAdjacency.from_graph(Graph([[0, 1], [1, 0]]), store).view(Adjacency.mean)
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

    @classmethod
    def of(cls, adjacency: Adjacency) -> Self:
        """A copy of edges that are held whole, for this rank alone."""
        weights = adjacency.weights
        graph = Graph(weights.to_scipy().T, directed=not weights.symmetric)
        context = Context(weights.values.device, sys.maxsize)
        return cls.from_graph(graph, BlockStore(graph.n_nodes, context))

    @property
    def symmetric(self) -> bool:
        return self.reverse is None

    @cached_property
    def offsets(self) -> Tensor:
        """Each row's first entry, and then the number of entries."""
        return torch.tensor(self.edges.indptr, device=self.store.device)

    @cached_property
    def counts(self) -> Tensor:
        """Each node's number of edges, without its loop."""
        return self.offsets.diff()

    @cached_property
    def sums(self) -> Tensor:
        """Their total weight, where the heaviest edge weighs 1. All ranks must ask together."""
        if not self._is_weighted:
            return self.counts.float()
        sums = torch.zeros(self.store.n_rows, dtype=torch.float32, device=self.store.device)
        for rows, offsets, entries in self._ranges:
            if entries.stop > entries.start:
                sums[rows] = torch.segment_reduce(self._weights(entries), "sum", offsets=offsets)
        return self.store.context.group.all_reduce(sums)

    @property
    def outgoing(self) -> Tensor:
        """The same for the edges out of each node."""
        return (self.reverse or self).sums

    @property
    def loops(self) -> Tensor:
        """Each node's mean edge weight."""
        counts = self.counts + (self.reverse or self).counts
        return torch.where(counts > 0, (self.sums + self.outgoing) / counts, 1)

    @property
    def degrees(self) -> Tensor:
        return self.sums + self.loops

    def view(self, normalization: Normalization) -> SparseRows:
        """What that method of `Adjacency` would give."""
        is_usual = normalization is Adjacency.normalized
        return self.normalized if is_usual else self._divided(*DEGREE_POWERS[normalization])

    @cached_property
    def normalized(self) -> SparseRows:
        """Â, which is kept, as most products are with it."""
        return self._divided(*DEGREE_POWERS[Adjacency.normalized])

    def propagate(self, series: Series, matrix: StoredMatrix) -> StoredMatrix:
        """The product of a sum over walks and `matrix`."""
        return self.view(series.step).propagate(matrix, series.polynomial(self.symmetric))

    def scaled(self, left: Tensor, right: Tensor) -> SparseRows:
        """With each row multiplied by its value in `left`, and each column by that in `right`."""
        store = self.store
        own = sum(entries.stop - entries.start for *_, entries in self._ranges)
        stored, ranges, start = store.new_storage((own,), torch.float32), [], 0
        for rows, offsets, entries in self._ranges:
            columns, size = self._columns[entries], entries.stop - entries.start
            values = left[rows].repeat_interleave(offsets.diff(), output_size=size)
            if self._is_weighted:
                values *= self._weights(entries)
            place, start = slice(start, start + size), start + size
            values *= right.index_select(0, store.read(columns, slice(None)))
            write_rows(stored, place, values)
            ranges.append(RowRange(rows, offsets, columns, stored[place]))
        return SparseRows(ranges, left * self.loops * right)

    def draw(self, nodes: Tensor, quantiles: Tensor) -> Tensor:
        """For each node, its neighbour at this quantile of its edges' weight, or else itself."""
        drawn, linked = nodes.clone(), self.counts[nodes] > 0
        drawn[linked] = self.sources(self.entries_at(nodes[linked], quantiles[linked]))
        return drawn

    def entries_at(self, nodes: Tensor, quantiles: Tensor) -> Tensor:
        """The entries at these quantiles of the weight of these rows, which must have some."""
        first, counts = self.offsets.index_select(0, nodes), self.counts.index_select(0, nodes)
        if not self._is_weighted:
            steps = (quantiles * counts).long()
        else:
            totals = self._cumulative_shares
            steps = count_up_to(totals, take(totals, first) + quantiles) - 1 - first
        return first + steps.clamp_(max=counts - 1)

    def sources(self, entries: Tensor) -> Tensor:
        """The node that each of these entries comes from."""
        return take(self._columns, entries).long()

    def weights(self, entries: Tensor) -> Tensor:
        if not self._is_weighted:
            return torch.ones_like(entries, dtype=torch.float32)
        return self._weights(entries.cpu().numpy())

    def _divided(self, target_power: float, source_power: float) -> SparseRows:
        out_degrees = self.outgoing + self.loops
        return self.scaled(self.degrees**-target_power, out_degrees**-source_power)

    @cached_property
    def _cumulative_shares(self) -> Storage:
        """The total of the shares before each entry.

        Each row's shares add up to one, so light rows are resolved as finely as heavy ones.
        """
        cumulative, total = self.store.new_storage((self.edges.nnz,), torch.float64), 0.0
        for rows in cut_by_entries(self.edges.indptr):
            entries = slice(*self.edges.indptr[[rows.start, rows.stop]])
            totals = self.sums[rows].repeat_interleave(self.counts[rows])
            shares = self._weights(entries).double() / totals
            running = pad(shares, (1, 0), value=total).cumsum(0)
            write_rows(cumulative, entries, running[:-1])
            total = float(running[-1])
        return cumulative

    @cached_property
    def _ranges(self) -> list[tuple[slice, Tensor, slice]]:
        return [*own_ranges(self.edges.indptr, self.store)]

    @cached_property
    def _columns(self) -> Storage:
        """The graph's own, or a copy on the device if it fits there."""
        columns = self.edges.indices
        fits = self.store.fits_on_device(columns.nbytes)
        return self.store.read(columns, slice(None)) if fits else columns

    @cached_property
    def _weight_range(self) -> tuple[float, float]:
        return weight_range(self.edges)

    @property
    def _is_weighted(self) -> bool:
        return self._weight_range[0] < self._weight_range[1]

    def _weights(self, entries: RowIndex) -> Tensor:
        """Scaled to a range in which float32 degrees neither overflow nor vanish."""
        weights = self.store.read(self.edges.data, entries) / self._weight_range[1]
        return weights.float().clamp_(min=1e-30)
