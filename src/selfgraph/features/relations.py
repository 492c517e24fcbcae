"""Weight each relation's edges by how well `link_test` could predict them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array, Graph
from selfgraph.graph.edges import adjacency_of, edges_at_once
from selfgraph.graph.row_ranges import by_row_ranges
from selfgraph.sparse import BlockStore
from selfgraph.sparse.streaming import map_ranges, row_ranges
from selfgraph.spill import filtered

_MARGIN = 2.5  # Standard errors, by which an AUC must beat chance.
_FULL_WEIGHT_GAIN = 0.1  # A relation that beats chance by this much AUC gets the full weight.
_MIN_WEIGHT = 0.02
_HUB_RATIO = 8  # Of the degrees of its ends, at which an edge gets half the weight.


@dataclass(frozen=True)
class RelationScore(Saved, kind="relation score"):
    """How well positions that were fitted without some of a relation's edges predict those."""

    name: str = saved_as("name")
    auc: float = saved_as("auc", default=0.5)
    """Against pairs of the same nodes, shuffled, so that degrees and types predict nothing."""
    tested: int = saved_as("tested", default=0)
    """The number of hidden edges. It is 0 if the relation has too few edges on cycles."""

    @property
    def margin(self) -> float:
        """How far off the AUC may be by chance."""
        return _MARGIN / math.sqrt(6 * self.tested) if self.tested else 0.5

    @property
    def gain(self) -> float:
        """By how much the AUC surely beats chance."""
        return max(0, self.auc - 0.5 - self.margin)


def relation_weights(scores: Sequence[RelationScore]) -> dict[str, float]:
    """The weight of each relation that counts for less than the best one."""
    full = min(_FULL_WEIGHT_GAIN, max((score.gain for score in scores), default=0))
    weak = [score for score in scores if score.tested and score.gain < full]
    return {score.name: max(score.gain / full, _MIN_WEIGHT) for score in weak}


def with_weak_hubs(graph: Graph, store: BlockStore) -> Graph:
    """Less weight for an edge whose one end has many times the other's degree.

    That two tracks are on one album says much, but that both are MP3 files says little.
    """
    if not (adjacency := graph.adjacency).nnz:
        return graph
    degrees = np.diff(graph.undirected().adjacency.indptr).astype(np.float32)

    def factors(rows: slice, part: sparse.csr_array) -> Array:
        return hub_factors(degrees[rows].repeat(np.diff(part.indptr)), degrees[part.indices])

    def weakened(rows: slice, part: sparse.csr_array) -> sparse.csr_array:
        weights = part.data * (factors(rows, part) / mean)
        return sparse.csr_array((weights, part.indices, part.indptr), part.shape)

    mean = sum(factors(*each).sum(dtype=float) for each in row_ranges(adjacency)) / adjacency.nnz
    return graph.replace(adjacency=map_ranges(weakened, adjacency, store))


def hub_factors(first: Array, second: Array) -> Array:
    """For each edge, from the degrees of its two ends."""
    factors: Array = 1 / (1 + np.maximum(first, second) / np.minimum(first, second) / _HUB_RATIO)
    return factors


def reweighted(graph: Graph, weights: Mapping[str, float], store: BlockStore) -> Graph:
    """The graph with each edge multiplied by the largest weight among its relations.

    A relation that is not named has the weight 1.
    """
    if not weights or (edges := graph.edges) is None or (relations := edges.relations) is None:
        return graph
    by_relation = np.array([weights.get(name, 1.0) for name in relations.categories])
    size, both_ways = graph.n_nodes, not graph.directed

    def largest(sources: Array, targets: Array, codes: Array) -> sparse.csr_array:
        found = sparse.csr_array((size, size))
        for weight in np.unique(by_relation[by_relation > 0]):
            own = (by_relation == weight)[codes]
            found = found.maximum(
                weight * adjacency_of(sources[own], targets[own], size, both_ways)
            )
        return found

    columns: Sequence[Array] = edges.sources, edges.targets, relations.codes
    step = edges_at_once(graph.adjacency)
    if not by_relation.all():  # Edges that count for nothing need not be sorted.
        counted = (by_relation > 0)[relations.codes]
        columns = [filtered(column, counted, step) for column in columns]
    factors = by_row_ranges(largest, columns, size, both_ways, step)
    adjacency = map_ranges(lambda rows, part: part.multiply(factors[rows]), graph.adjacency, store)
    return graph.replace(adjacency=adjacency)
