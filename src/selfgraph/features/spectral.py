"""A regularised spectral embedding: the vectors from which nodes get their positions."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch.nn.functional import hardshrink, normalize

from selfgraph.features.hashing import random_vectors
from selfgraph.graph import Array, Graph
from selfgraph.sparse import (
    Adjacency,
    BlockStore,
    RowIndex,
    RowSource,
    SparseMatrix,
    leading_eigenvectors,
    strengths,
)

_OVERSAMPLING = 16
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
    result, up to a rotation, fewer rounds are enough.
    """
    components = large_components(graph.adjacency)
    matrix = _regularised(graph, components >= 0, store.device)
    # Linked nodes of two types must come out alike, and not opposite.
    negative_weight = _NEGATIVE_WEIGHT if graph.index.types is None else 0

    def start(rows: RowIndex) -> Tensor:
        drawn = random_vectors(graph.index.hashes[rows], rank + _OVERSAMPLING).to(store.device)
        if guess:  # A row of the eigenvectors is about as long as the root of its node's degree.
            lengths = torch.from_numpy(np.diff(graph.adjacency.indptr)[rows, None]).to(drawn).sqrt()
            drawn[:, :rank] = (guess(rows) + 0.01 * drawn[:, :rank]) * lengths
        return drawn.mul_(torch.from_numpy(components[rows, None] >= 0).to(store.device))

    values, vectors = leading_eigenvectors(matrix, start, store, rank, rounds, negative_weight)
    strength = strengths(values, negative_weight).to(store.device)
    weights = strength - _NOISE_SHARE * strength[-1]

    def positions(rows: RowIndex) -> Tensor:
        return hardshrink(normalize(vectors(rows) * weights), _ROUNDING_ERROR)

    return Spectrum(positions, np.sign(values.numpy()), components)


def log_weighted(graph: Graph) -> Graph:
    """With the heaviest weights on a logarithmic scale, as each would otherwise take an axis."""
    adjacency, weights = graph.adjacency, graph.adjacency.data
    if not len(weights) or weights.min() == weights.max():
        return graph
    parts = np.log1p(weights / np.quantile(weights, 0.9)), adjacency.indices, adjacency.indptr
    return graph.replace(adjacency=sparse.csr_array(parts, adjacency.shape))


def random_by_component(graph: Graph, width: int) -> RowSource:
    """Random rows that are alike within each component of an undirected graph."""
    hashes, components = graph.index.hashes, _components(graph.adjacency)
    lowest = np.full(components.max(initial=0) + 1, np.iinfo(np.int64).max)
    np.minimum.at(lowest, components, hashes)

    def drawn(rows: RowIndex) -> Tensor:
        shared = random_vectors(~lowest[components[rows]], width)
        return normalize(shared.add_(random_vectors(hashes[rows], width), alpha=0.5))

    return drawn


def large_components(adjacency: sparse.csr_array) -> Array:
    """Each node's component in an undirected graph, or −1 if that is small beside the largest."""
    components = _components(adjacency)
    sizes = np.bincount(components)
    large = (sizes > 1) & (sizes >= _MIN_COMPONENT_SHARE * sizes.max())
    return np.where(large[components], components, -1)


def _components(adjacency: sparse.csr_array) -> Array:
    # For a symmetric matrix, "strong" gives the same components without making a transpose.
    return connected_components(adjacency, connection="strong")[1]


def _regularised(graph: Graph, kept: Array, device: torch.device) -> SparseMatrix:
    """(D + τ)^−½ (A + I) (D + τ)^−½ among the kept nodes."""
    matrix = Adjacency.from_graph(graph, device=device).weights
    pattern, values = matrix.pattern, matrix.values
    degrees = matrix.row_sums()
    scales = (degrees + _REGULARISATION * degrees[kept].mean()).rsqrt()
    scales[~kept] = 0
    for entries, rows in pattern.entry_chunks():
        values[entries] *= scales[rows] * scales[pattern.columns[entries]]
    return matrix
