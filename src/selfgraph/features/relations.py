"""Weight each relation's edges by how well `link_test` could predict them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array, Graph
from selfgraph.graph.edges import adjacency_of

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


def with_weak_hubs(graph: Graph) -> Graph:
    """Less weight for an edge whose one end has many times the other's degree.

    That two tracks are on one album says much, but that both are MP3 files says little.
    """
    if not (adjacency := graph.adjacency).nnz:
        return graph
    degrees = np.diff(graph.undirected().adjacency.indptr).astype(np.float32)
    ends = degrees.repeat(np.diff(adjacency.indptr)), degrees[adjacency.indices]
    factors = hub_factors(*ends)
    parts = adjacency.data * (factors / factors.mean()), adjacency.indices, adjacency.indptr
    return graph.replace(adjacency=sparse.csr_array(parts, adjacency.shape))


def hub_factors(first: Array, second: Array) -> Array:
    """For each edge, from the degrees of its two ends."""
    factors: Array = 1 / (1 + np.maximum(first, second) / np.minimum(first, second) / _HUB_RATIO)
    return factors


def reweighted(graph: Graph, weights: Mapping[str, float]) -> Graph:
    """The graph with each edge multiplied by the largest weight among its relations."""
    if not weights or graph.edges is None or (relations := graph.edges.relations) is None:
        return graph
    by_edge = np.array([weights.get(name, 1.0) for name in relations.categories])[relations.codes]
    factors = sparse.csr_array(graph.adjacency.shape)
    for weight in np.unique(by_edge):
        ends = graph.edges.sources[by_edge == weight], graph.edges.targets[by_edge == weight]
        factors = factors.maximum(weight * adjacency_of(*ends, graph.n_nodes, not graph.directed))
    return graph.replace(adjacency=sparse.csr_array(graph.adjacency.multiply(factors)))
