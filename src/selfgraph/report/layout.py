"""A map in two dimensions that keeps each vector beside its nearest neighbours.

The forces are UMAP's (McInnes et al. 2018): neighbours attract and random pairs repel. Every point
moves at once, as a complex number, so that a step is a few array operations.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from selfgraph.graph import Array, linked

_STEPS = 250
_PULLS, _PUSHES = 6, 24  # Pairs drawn for each point at each step.
_EARLY_PULL = 4  # Groups form first, while they can still pass through one another.


def layout(vectors: Array, neighbors: Array, seed: int = 0) -> Array:
    """An (x, y) row for each centred vector, given the rows of its nearest others."""
    random, size = np.random.default_rng(seed), len(vectors)
    points = _principal_plane(vectors, seed) + 0.01 * random.normal(size=(size, 2))
    if not neighbors.size:
        return np.asarray(points)
    near = linked(np.arange(size).repeat(neighbors.shape[1]), neighbors.ravel(), size)
    near = near + near.T
    starts, counts = near.indptr[:-1], np.diff(near.indptr).astype(np.float32)
    places = points.astype(np.float32).view(np.complex64).ravel()
    for step in range(_STEPS):
        picks = (random.random((_PULLS, size), np.float32) * counts).astype(starts.dtype)
        gaps = places[near.indices[starts + picks]] - places
        pull = (gaps * (2 / (1 + _squared(gaps)))).mean(axis=0)
        gaps = places - places[random.integers(size, size=(_PUSHES, size), dtype=np.int32)]
        squares = _squared(gaps)
        push = (gaps * (2 / ((0.1 + squares) * (1 + squares)))).sum(axis=0) / _PULLS
        early = _EARLY_PULL if step < _STEPS / 4 else 1
        places += (1 - step / _STEPS) * (pull + push / early)
    return places.view(np.float32).reshape(size, 2)


def _principal_plane(vectors: Array, seed: int) -> Array:
    """The start, which gives the map its arrangement at large."""
    left, sizes, _ = randomized_svd(vectors, 2, random_state=seed)
    plane = np.zeros((len(vectors), 2))
    plane[:, : len(sizes)] = left * sizes
    return np.asarray(4 * plane / (plane[:, 0].std() or 1))


def _squared(gaps: Array) -> Array:
    squares: Array = np.square(gaps.real) + np.square(gaps.imag)
    return squares
