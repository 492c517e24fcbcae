"""A regularised spectral embedding: the vectors from which nodes get their positions."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import hardshrink, normalize

from selfgraph.features.hashing import random_vectors
from selfgraph.graph import Array, Graph
from selfgraph.sparse import (
    BlockStore,
    RowIndex,
    RowSource,
    SparseRows,
    StoredAdjacency,
    leading_eigenvectors,
    strengths,
)
from selfgraph.sparse.storage import read_rows
from selfgraph.sparse.streaming import components as all_components
from selfgraph.sparse.streaming import map_ranges

_OVERSAMPLING = 16
_SAMPLED_WEIGHTS = 2**22
_ROUNDING_ERROR = 3e-4  # Smaller values are zeroed, lest they tell interchangeable nodes apart.
_MIN_COMPONENT_SHARE = 1 / 20  # Of the largest component's nodes.
_REGULARISATION = 0.5  # Times the mean degree. Without it, dangling chains lead the spectrum.
_NOISE_SHARE = 0.98  # Of the weakest axis's strength, which is taken off every axis's.
_NEGATIVE_WEIGHT = 0.75  # Trees have as many negative eigenvalues as positive, but they add little.


@dataclass(frozen=True, eq=False)
class Spectrum:
    vectors: RowSource
    """A row of unit length for each node of a large component, and zeros for the others."""
    signs: Array
    """Of each column's eigenvalue. Along a negative one, linked nodes are opposite."""
    components: Array
    """Each node's component, or −1 if that is small."""


def spectrum(
    graph: Graph, store: BlockStore, rank: int, rounds: int, guess: RowSource | None = None
) -> Spectrum:
    """The leading eigenvectors of an undirected graph, weighted by how far they stand out.

    Small components are left out, as each would take an axis for itself. With a `guess` of the
    result or of its first columns, up to a rotation, fewer rounds are enough.
    """
    components = large_components(graph.adjacency)
    edges = StoredAdjacency.from_graph(graph, store := store.for_small_values())
    matrix = _regularised(edges, torch.from_numpy(components >= 0).to(store.device))
    # Linked nodes of two types must come out alike, and not opposite.
    negative_weight = _NEGATIVE_WEIGHT if graph.index.types is None else 0

    def start(rows: RowIndex) -> Tensor:
        drawn = random_vectors(graph.index.hashes[rows], rank + _OVERSAMPLING).to(store.device)
        if guess:  # A row of the eigenvectors is about as long as the root of its node's degree.
            lengths = edges.counts[rows, None].sqrt()
            width = (guessed := guess(rows)).shape[1]
            drawn[:, :width] = (guessed + 0.01 * drawn[:, :width]) * lengths
        return drawn.mul_(torch.from_numpy(components[rows, None] >= 0).to(store.device))

    values, vectors = leading_eigenvectors(matrix, start, store, rank, rounds, negative_weight)
    strength = strengths(values, negative_weight).to(store.device)
    weights = strength - _NOISE_SHARE * strength[-1]

    def positions(rows: RowIndex) -> Tensor:
        return hardshrink(normalize(vectors(rows) * weights), _ROUNDING_ERROR)

    return Spectrum(positions, np.sign(values.numpy()), components)


def log_weighted(graph: Graph, store: BlockStore) -> Graph:
    """With the heaviest weights on a logarithmic scale, as each would otherwise take an axis."""
    if not graph.weighted:
        return graph
    weights = graph.adjacency.data
    heavy = np.quantile(
        read_rows(weights[:: 1 + len(weights) // _SAMPLED_WEIGHTS], slice(None)), 0.9
    )
    changed = map_ranges(lambda _, part: (part / heavy).log1p(), graph.adjacency, store)
    return graph.replace(adjacency=changed)


def random_by_component(graph: Graph, width: int) -> RowSource:
    """Random rows that are alike within each component of an undirected graph."""
    hashes, components = graph.index.hashes, all_components(graph.adjacency)
    lowest = np.full(components.max(initial=0) + 1, np.iinfo(np.int64).max)
    np.minimum.at(lowest, components, hashes)

    def drawn(rows: RowIndex) -> Tensor:
        shared = random_vectors(~lowest[components[rows]], width)
        return normalize(shared.add_(random_vectors(hashes[rows], width), alpha=0.5))

    return drawn


def large_components(adjacency: sparse.csr_array) -> Array:
    """Each node's component in an undirected graph, or −1 if that is small beside the largest."""
    components = all_components(adjacency)
    sizes = np.bincount(components)
    large = (sizes > 1) & (sizes >= _MIN_COMPONENT_SHARE * sizes.max())
    return np.where(large[components], components, -1)


def _regularised(edges: StoredAdjacency, kept: Tensor) -> SparseRows:
    """(D + τ)^−½ (A + I) (D + τ)^−½ among the kept nodes."""
    degrees = edges.degrees
    scales = (degrees + _REGULARISATION * degrees[kept].mean()).rsqrt().where(kept, 0)
    return edges.scaled(scales, scales)
