"""The edges of new nodes, as rows that are added to a known graph's adjacency."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from selfgraph.arrays import one_hot
from selfgraph.features.relations import hub_factors
from selfgraph.graph import Array, Graph
from selfgraph.sparse import DEGREE_POWERS, Adjacency, Normalization


@dataclass(frozen=True, eq=False)
class Links:
    """Edges between some new nodes and known ones, in the order of the new nodes."""

    n_nodes: int
    node_type: int
    """The code of the new nodes' type."""
    owners: Array
    neighbors: Array
    """Each edge's new node, and its known one. No pair repeats."""
    weights: Array
    """Two rows: of the edges out of the new node, and into it. NaN is the usual, and 0 is none."""

    @cached_property
    def degrees(self) -> Array:
        return np.bincount(self.owners, minlength=self.n_nodes)


class Step(NamedTuple):
    """The new nodes' rows of a normalised adjacency."""

    loops: Array
    """A column, with each node's weight for itself."""
    matrix: Array
    """A column for each of the `neighbors`."""
    neighbors: Array

    def sum(self, known: Array) -> Array:
        """The weighted sum of the neighbours' rows of a matrix."""
        return np.asarray(self.matrix @ known[self.neighbors])

    def mean(self, known: Array) -> Array:
        """The weighted mean of those that are not zeros."""
        rows = known[self.neighbors]
        return np.asarray(self.matrix @ rows / (self.matrix @ rows.any(axis=1)[:, None] + 1e-30))


@dataclass(frozen=True, eq=False)
class NewEdges:
    """The new nodes' rows of an `Adjacency`."""

    weights: Step
    own_totals: Array
    neighbor_totals: Array
    """The weight of each node's outgoing edges, with its loop."""

    @cached_property
    def sizes(self) -> Array:
        """Each node's number of neighbours, counting itself."""
        return np.asarray(1 + (self.weights.matrix > 0).sum(axis=1))

    @cached_property
    def normalized(self) -> Step:
        return self._divided(*DEGREE_POWERS[Adjacency.normalized])

    def view(self, view: Normalization) -> Step:
        return (
            self.normalized if view is Adjacency.normalized else self._divided(*DEGREE_POWERS[view])
        )

    def _divided(self, target_power: float, source_power: float) -> Step:
        loops, matrix, neighbors = self.weights
        targets = (loops + matrix.sum(axis=1, keepdims=True)) ** target_power
        loops = loops / (targets * self.own_totals[:, None] ** source_power)
        return Step(loops, matrix / (targets * self.neighbor_totals**source_power), neighbors)


class KnownEdges:
    """What the new edges' weights and normalisations depend on.

    `weighted` is the `given` graph as the model weights it, by relation and perhaps with weak
    hubs. A new edge is weighted like the known ones between nodes of the same two types.
    """

    def __init__(self, given: Graph, weighted: Graph, weak_hubs: bool = False) -> None:
        self.directed, self.weak_hubs = given.directed, weak_hubs
        types = given.index.types
        self.types = np.zeros(given.n_nodes, int) if types is None else np.asarray(types.codes)
        edges, final = given.undirected().adjacency, weighted.undirected()
        self.degrees = np.diff(edges.indptr)
        expected = edges.data
        if weak_hubs:
            ends = self.degrees.repeat(self.degrees), self.degrees[edges.indices]
            expected = expected * hub_factors(*ends)
        self.counts = self._by_types(edges, np.ones(edges.nnz))
        self.usual_weights = _ratios(self._by_types(edges, edges.data), self.counts)
        # An `Adjacency` divides the weights by the largest.
        scaled = final.adjacency.data / final.adjacency.data.max(initial=0)
        totals = self._by_types(final.adjacency, scaled)
        self.factors = _ratios(totals, self._by_types(edges, expected))
        self.totals = Adjacency.from_graph(final).out_degrees().numpy()
        self.outgoing_totals = self.totals
        if self.directed:
            self.outgoing_totals = Adjacency.from_graph(weighted).out_degrees().numpy()

    def attach(self, links: Links) -> tuple[NewEdges, NewEdges]:
        """The new nodes' edges in both directions, and those that lead into them."""
        types = links.node_type, self.types[links.neighbors]
        weights = np.where(np.isnan(links.weights), self.usual_weights[types], links.weights)
        weights *= self.factors[types]
        if self.weak_hubs:
            weights *= hub_factors(links.degrees[links.owners], self.degrees[links.neighbors] + 1)
        outgoing, incoming = weights
        total = np.bincount(links.owners, either := weights.max(axis=0), links.n_nodes)
        loops = np.where(links.degrees > 0, total / links.degrees.clip(min=1), 1)
        both = _rows(links, either, loops, loops + total, self.totals)
        if not self.directed:
            return both, both
        totals = loops + np.bincount(links.owners, outgoing, links.n_nodes)
        return both, _rows(links, incoming, loops, totals, self.outgoing_totals)

    def _by_types(self, edges: sparse.csr_array, values: Array) -> Array:
        """The sum of the edges' values for each pair of types."""
        members = one_hot(self.types, self.types.max() + 1)
        matrix = sparse.csr_array((values, edges.indices, edges.indptr), edges.shape)
        return np.asarray((members.T @ matrix @ members).toarray())


def _ratios(totals: Array, counts: Array) -> Array:
    """A pair of types without edges gets the ratio over all pairs."""
    overall = totals.sum() / counts.sum() if counts.any() else 1
    return np.divide(totals, counts, out=np.full(counts.shape, overall, float), where=counts > 0)


def _rows(
    links: Links, weights: Array, loops: Array, own_totals: Array, known_totals: Array
) -> NewEdges:
    """The totals are of the outgoing weights."""
    neighbors, weights = links.neighbors, weights.astype(np.float32)
    matrix = weights * (links.owners == np.arange(links.n_nodes)[:, None])
    step = Step(loops[:, None].astype(np.float32), matrix, neighbors)
    return NewEdges(step, own_totals.astype(np.float32), known_totals[neighbors] + weights)
