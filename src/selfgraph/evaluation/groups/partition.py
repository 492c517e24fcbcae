"""Finding the groups: Leiden on a graph of nearest neighbours, at the resolution that fits best."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import graspologic_native
import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.arrays import one_hot
from selfgraph.evaluation.common.clusters import k_means, silhouette
from selfgraph.evaluation.common.nearest import nearest, search_memory
from selfgraph.evaluation.groups.points import Points
from selfgraph.graph import Array

_RESOLUTIONS = 2.0 ** np.arange(-4, 4)
_PENALTY = 0.02  # Times the log of the number of groups, as small ones are tight even in noise.
_MIN_NEIGHBORS, _MAX_NEIGHBORS = 7, 30
_MIN_SAMPLE, _MAX_SAMPLE = 6_000, 20_000
_ROWS_PER_GROUP = 10  # The least that a sample has for each group that is asked for.
_CENTERS = 400  # They stand for the sample's groups, which need not be round.
_COPIES = 7  # Of the sample: itself, its distinct rows, and the silhouette's in float64.
_BYTES_PER_LINK = 100  # In the graph of neighbours, and in each run of Leiden.
_DECIMALS = 5  # Points that agree this far differ only by rounding.


def partition(points: Points, clusters: int | None, seed: int) -> tuple[Array, float]:
    """Each point's group, and the groups' silhouette. Equal points are in one group.

    Among many points the groups are found in a sample, and each point joins the nearest.
    """
    size = _sample_size(points, clusters)
    sample = points[np.sort(np.random.default_rng(seed).permutation(len(points))[:size])]
    keys = (row.tobytes() for row in sample.round(_DECIMALS) + 0)
    copies = pd.factorize(np.fromiter(keys, object))[0]
    distinct, counts = sample[np.unique(copies, return_index=True)[1]], np.bincount(copies)
    if clusters is None:
        candidates = _of_any_number(distinct, counts, seed)
    else:
        candidates = _of_number(distinct, counts, clusters, seed)
    scored = ((groups[copies], silhouette(sample, groups[copies])) for groups in candidates)
    groups, score = max(scored, key=lambda pair: pair[1] - _PENALTY * np.log(pair[0].max() + 1))
    return groups if len(sample) == len(points) else _extended(points, sample, groups, seed), score


def partition_memory(points: Points, clusters: int | None) -> float:
    size, width = _sample_size(points, clusters), int(points.vectors.shape[1])
    threads = min(os.process_cpu_count() or 1, len(_RESOLUTIONS))
    links = _MAX_NEIGHBORS * min(size, _MAX_SAMPLE) * _BYTES_PER_LINK * (1 + threads)
    return _COPIES * 4 * width * size + max(links, search_memory(size, size, width, _MAX_NEIGHBORS))


def _sample_size(points: Points, clusters: int | None) -> int:
    usual = int(np.clip(len(points) // 10, _MIN_SAMPLE, _MAX_SAMPLE))
    return min(len(points), max(usual, _ROWS_PER_GROUP * (clusters or 0)))


def _of_any_number(distinct: Array, counts: Array, seed: int) -> Iterator[Array]:
    yield np.zeros(len(distinct), np.intp)
    if len(distinct) ** 2 <= 2 * counts.sum():  # A few vectors, each many times over.
        yield np.arange(len(distinct))
    yield from _communities(distinct, seed)


def _of_number(distinct: Array, counts: Array, clusters: int, seed: int) -> Iterator[Array]:
    """Communities that are merged down to the number, and plain k-means."""
    if clusters == 1 or clusters >= len(distinct):
        yield np.arange(len(distinct)) * (clusters > 1)
        return
    for groups in _communities(distinct, seed) if len(distinct) <= _MAX_SAMPLE else ():
        if groups.max() + 1 >= clusters:
            members = one_hot(groups).T * counts
            sizes = members.sum(axis=1)
            means = members @ distinct / sizes[:, None]
            yield k_means(means, clusters, seed, weights=sizes)[groups]
    yield k_means(distinct, clusters, seed, 3 if clusters <= 100 else 1, counts)


def _communities(points: Array, seed: int) -> list[Array]:
    """Leiden's, from coarse to fine. NetworkX takes over twenty times as long to find them."""
    if (size := len(points)) < 3:
        return []
    top = int(np.clip(np.sqrt(size) / 2.5, min(_MIN_NEIGHBORS, size // 3), _MAX_NEIGHBORS))
    rows, cosines = nearest(points, np.arange(size), top)
    weights = cosines.ravel().clip(1e-3).astype(float)
    links = sparse.csr_array((weights, rows.ravel(), np.arange(size + 1) * top), (size, size))
    links = (links + links.T).sorted_indices()
    parts = links.indptr.astype(np.int64), links.indices.astype(np.int32), links.data

    def leiden(resolution: float) -> Array:
        _, found = graspologic_native.leiden_csr(*parts, size, resolution, seed=seed)
        return pd.factorize(np.array([found[row] for row in range(size)]))[0]

    # A run uses one core, but releases the interpreter's lock.
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return [*pool.map(leiden, _RESOLUTIONS)]


def _extended(points: Points, sample: Array, groups: Array, seed: int) -> Array:
    """The group of each point's nearest centre. Each group has centres by its size."""
    if not groups.any():
        return np.zeros(len(points), groups.dtype)
    centers, owners = [], []
    for group in np.unique(groups):
        own = sample[groups == group]
        count = int(np.clip(len(own) * _CENTERS // len(sample), 1, len(own)))
        members = one_hot(pd.factorize(k_means(own, count, seed, n_init=1))[0]).T
        centers.append(members @ own / members.sum(axis=1)[:, None])
        owners += [group] * len(centers[-1])
    means = np.vstack(centers)
    offsets = np.vecdot(means, means) / 2
    closest = [(block @ means.T - offsets).argmax(axis=1) for _, block in points.blocks()]
    return np.array(owners)[np.concatenate(closest)]
