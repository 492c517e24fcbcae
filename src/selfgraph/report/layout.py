"""A layout in two dimensions. It keeps the distances among few vectors, and the neighbours of many.

For many, the forces are UMAP's (McInnes et al. 2018): neighbours attract and random pairs repel.
Every point moves at once, so that a step is a few array operations. On Cora this takes 0.14 s, and
scikit-learn's `TSNE` 8.3 s.
"""

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof
from sklearn.utils.extmath import randomized_svd

from selfgraph.evaluation.common.scaling import center_and_scale
from selfgraph.graph import Array, adjacency_of

MAX_BY_DISTANCE = 50
"""Among so few points, a point's ten neighbours are too many of the others to tell it anything."""

_STEPS = 250
_NEIGHBOR_SAMPLES, _NEGATIVE_SAMPLES = 4, 8  # Pairs drawn for each point at each step.
_REPULSION = 0.5
_EARLY_EXAGGERATION = 4  # Repulsion is this much weaker at first, so that clusters can form.


def layout(vectors: Array, neighbors: Array, seed: int = 0) -> Array:
    """An (x, y) row for each vector, given the rows of its nearest others by cosine."""
    random, centred = np.random.default_rng(seed), center_and_scale(vectors)
    noise: Array = 0.01 * random.normal(size=(len(vectors), 2))  # It parts equal vectors.
    start: Array = _principal_plane(centred, seed) + noise
    if len(vectors) > MAX_BY_DISTANCE:
        return _by_neighbors(start, neighbors, random)
    distances = squareform(pdist(centred))
    if len(vectors) < 3 or not distances.any():
        return start
    points: Array = smacof(distances, init=start, n_init=1, random_state=seed)[0]
    return np.asarray(points + noise)


def _principal_plane(vectors: Array, seed: int) -> Array:
    """The first two principal components, as starting positions that set the global shape."""
    sample: Array = vectors[:: 1 + len(vectors) // 5000]
    axes: Array = randomized_svd(sample, 2, random_state=seed)[2]
    plane = np.zeros((len(vectors), 2))
    plane[:, : len(axes)] = vectors @ axes.T
    return np.asarray(4 * plane / (plane[:, 0].std() or 1))


def _by_neighbors(start: Array, neighbors: Array, random: np.random.Generator) -> Array:
    size = len(start)
    graph = adjacency_of(np.arange(size).repeat(neighbors.shape[1]), neighbors.ravel(), size, True)
    firsts, degrees = graph.indptr[:-1], np.diff(graph.indptr)
    # Drawing takes longer than a step, so the steps take turns with a few draws.
    picks: Array = random.integers(degrees, size=(16, _NEIGHBOR_SAMPLES, size))
    draws: Array = graph.indices[firsts + picks].astype(np.intp)
    orders = [random.permutation(size) for _ in range(17)]
    points: Array = np.ascontiguousarray(start.T, np.float32)
    for step in range(_STEPS):
        offsets: Array = points.take(draws[step % len(draws)], axis=1) - points[:, None]
        pull: Array = (offsets * (2 / (1 + _squared_length(offsets)))).mean(axis=1)
        push = _push(points, orders[step % len(orders)], random)
        early = _EARLY_EXAGGERATION if step < _STEPS / 4 else 1
        points += (1 - step / _STEPS) * (pull + _REPULSION / early * push)
    return points.T


def _push(points: Array, order: Array, random: np.random.Generator) -> Array:
    """Each point's repulsion from some others: those at random shifts of a shuffled list."""
    size, shuffled = len(order), np.tile(points.take(order, axis=1), 2)
    push: Array = np.zeros_like(points)
    for shift in random.integers(size, size=_NEGATIVE_SAMPLES):
        offsets: Array = points - shuffled[:, shift : shift + size]
        squares = _squared_length(offsets)
        push += offsets * (2 / ((0.1 + squares) * (1 + squares)))
    return push


def _squared_length(offsets: Array) -> Array:
    squares: Array = np.square(offsets[0]) + np.square(offsets[1])
    return squares
