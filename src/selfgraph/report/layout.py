"""A layout in two dimensions that keeps each vector beside its nearest neighbours.

The forces are UMAP's (McInnes et al. 2018): neighbours attract and random pairs repel. Every point
moves at once, as a complex number, so that a step is a few array operations. On Cora this takes
0.14 s, and scikit-learn's `TSNE` 8.3 s.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from selfgraph.graph import Array, adjacency_of

_STEPS = 250
_NEIGHBOR_SAMPLES, _NEGATIVE_SAMPLES = 6, 24  # Pairs drawn for each point at each step.
_EARLY_EXAGGERATION = 4  # Repulsion is this much weaker at first, so that clusters can form.


def layout(vectors: Array, neighbors: Array, seed: int = 0) -> Array:
    """An (x, y) row for each centred vector, given the rows of its nearest others."""
    random, size = np.random.default_rng(seed), len(vectors)
    points = _principal_plane(vectors, seed) + 0.01 * random.normal(size=(size, 2))
    if not neighbors.size:
        return np.asarray(points)
    graph = adjacency_of(np.arange(size).repeat(neighbors.shape[1]), neighbors.ravel(), size)
    graph = graph + graph.T
    starts, degrees = graph.indptr[:-1], np.diff(graph.indptr).astype(np.float32)
    positions = points.astype(np.float32).view(np.complex64).ravel()
    for step in range(_STEPS):
        picks = random.random((_NEIGHBOR_SAMPLES, size), np.float32) * degrees
        offsets = positions[graph.indices[starts + picks.astype(starts.dtype)]] - positions
        pull = (offsets * (2 / (1 + _squared_length(offsets)))).mean(axis=0)
        negatives = random.integers(size, size=(_NEGATIVE_SAMPLES, size), dtype=np.int32)
        offsets = positions - positions[negatives]
        squares = _squared_length(offsets)
        push = (offsets * (2 / ((0.1 + squares) * (1 + squares)))).sum(axis=0) / _NEIGHBOR_SAMPLES
        early = _EARLY_EXAGGERATION if step < _STEPS / 4 else 1
        positions += (1 - step / _STEPS) * (pull + push / early)
    return positions.view(np.float32).reshape(size, 2)


def _principal_plane(vectors: Array, seed: int) -> Array:
    """The first two principal components, as starting positions that set the global shape."""
    left, singular_values, _ = randomized_svd(vectors, 2, random_state=seed)
    plane = np.zeros((len(vectors), 2))
    plane[:, : len(singular_values)] = left * singular_values
    return np.asarray(4 * plane / (plane[:, 0].std() or 1))


def _squared_length(offsets: Array) -> Array:
    squares: Array = np.square(offsets.real) + np.square(offsets.imag)
    return squares
