"""Neighbour sampling, vectorised in torch and on the graph's own device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import torch
from torch import Tensor

from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.pattern import Pattern, ranges
from selfgraph.sparse.stored_adjacency import StoredAdjacency


@dataclass(frozen=True, eq=False)
class SampledAdjacency(Adjacency):
    """The edges sampled around some nodes, the centres. Nodes are listed hop by hop from those.

    Drawn edges share the weight of all their row's edges, and sources keep their degrees in the
    whole graph, so a sample's normalisations are unbiased estimates of the whole graph's.
    """

    nodes: Tensor
    """Each column's node in the whole graph."""
    loops: Tensor
    outgoing: Tensor
    """For each node of the whole graph, the weight of its self-loop and of its other edges."""
    survival: float = 1.0

    def out_degrees(self) -> Tensor:
        return self.loops[self.nodes] + self.survival * self.outgoing[self.nodes]

    def keep_edges(self, keep: Tensor, survival: float) -> Self:
        return replace(super().keep_edges(keep, survival), survival=self.survival * survival)


class NeighborSampler:
    """Draws neighbours in proportion to the weights of their edges. It reads only those edges."""

    def __init__(
        self, edges: Adjacency | StoredAdjacency, dtype: torch.dtype = torch.float32
    ) -> None:
        """`dtype` is the samples' precision, which an `Adjacency` has of its own."""
        if isinstance(edges, Adjacency):
            dtype, edges = edges.dtype, StoredAdjacency.of(edges)
        self.edges, self.dtype, self.loops = edges, dtype, edges.loops
        self._local_index = torch.full_like(edges.counts, -1)

    def sample(
        self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator
    ) -> SampledAdjacency:
        """The centres' neighbourhoods. Each node is held once, with at most `fanout` edges in."""
        return self._grow(centres, fanouts, generator, trees=False)

    def patches(
        self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator
    ) -> SampledAdjacency:
        """A separate tree for each centre, drawn with replacement and stored level by level."""
        return self._grow(centres, fanouts, generator, trees=True)

    def full_neighborhood(self, centres: Tensor) -> SampledAdjacency:
        """Every edge into the centres."""
        return self._grow(centres, [len(self.loops)], None, trees=False)

    def subgraph(self, nodes: Tensor) -> Adjacency:
        """The subgraph induced by these nodes, in this order."""
        around = self.full_neighborhood(nodes).weights
        among = around.select_entries(around.pattern.columns < len(nodes))
        pattern = replace(among.pattern, shape=(len(nodes), len(nodes)))
        return Adjacency(SparseMatrix(pattern, among.values, self.edges.symmetric), self.dtype)

    def _grow(
        self,
        centres: Tensor,
        fanouts: Sequence[int],
        generator: torch.Generator | None,
        trees: bool,
    ) -> SampledAdjacency:
        levels, hops = [centres], []
        size, local_index = len(centres), self._local_index
        arange = partial(torch.arange, device=local_index.device, dtype=local_index.dtype)
        local_index[centres] = indices = arange(size)
        for fanout in fanouts:
            counts, drawn, values = self._draw(levels[-1], fanout, generator, trees)
            new_nodes = drawn if trees else drawn[local_index[drawn] < 0].unique()
            owners = indices
            indices = arange(size, size + len(new_nodes))
            if not trees:
                local_index[new_nodes] = indices
            columns = indices if trees else local_index[drawn]
            hops.append(
                _with_loops_first(counts, (owners, columns), (self.loops[levels[-1]], values))
            )
            levels.append(new_nodes)
            size += len(new_nodes)
        nodes = torch.cat(levels)
        local_index[centres if trees else nodes] = -1
        counts, columns, values = (torch.cat(parts) for parts in zip(*hops, strict=True))
        layer_rows = tuple(sum(map(len, levels[:depth])) for depth in range(len(fanouts), 0, -1))
        weights = SparseMatrix(Pattern.from_counts(counts, columns, size, layer_rows), values)
        return SampledAdjacency(weights, self.dtype, nodes, self.loops, self.edges.outgoing)

    def _draw(
        self, nodes: Tensor, fanout: int, generator: torch.Generator | None, replace: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The number of draws for each node, the neighbours drawn, and their edge weights."""
        edges, degrees = self.edges, self.edges.counts[nodes].long()
        counts = torch.full_like(degrees, fanout) if replace else degrees.clamp(max=fanout)
        owners = torch.repeat_interleave(counts)

        def per_draw(per_node: Tensor) -> Tensor:
            return per_node.index_select(0, owners)

        targets, values = per_draw(nodes.long()), per_draw(edges.sums[nodes] / counts)
        if generator is not None:
            shape, device = owners.shape, generator.device
            quantiles = torch.rand(shape, generator=generator, device=device, dtype=torch.float64)
        if replace:  # A node without neighbours draws itself, with a weight of zero.
            return counts, edges.draw(targets, quantiles), values
        starts = edges.offsets[nodes].long()
        entries = ranges(starts, counts)
        if generator is None:
            return counts, edges.sources(entries), edges.weights(entries)
        # One draw from each of `fanout` equal slices of the row's weight.
        quantiles = quantiles.add_(entries - per_draw(starts)).div_(fanout)
        takes_all = per_draw(degrees <= fanout)
        entries = entries.where(takes_all, edges.entries_at(targets, quantiles))
        return counts, edges.sources(entries), edges.weights(entries).where(takes_all, values)


def _with_loops_first(counts: Tensor, *parts: tuple[Tensor, Tensor]) -> tuple[Tensor, ...]:
    """Put a self-loop before each row's `counts` edges. Returns the row sizes and merged parts."""
    edges = ranges((counts + 1).cumsum(0) - counts, counts)
    merged = (
        loops.repeat_interleave(counts + 1).index_copy_(0, edges, others) for loops, others in parts
    )
    return counts + 1, *merged
