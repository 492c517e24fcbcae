"""Exact nearest neighbours by cosine similarity, computed one tile of the score matrix at a time.

scikit-learn's `NearestNeighbors` cannot exclude given pairs, and `similar` does not load it.
"""

import numpy as np
from scipy import sparse

from selfgraph.arrays import unit_rows
from selfgraph.graph import Array
from selfgraph.graph.features import inverse

_TILE = 512, 8192


def nearest(
    vectors: Array,
    queries: Array,
    top: int,
    excluded: sparse.csr_array | None = None,
    candidates: Array | None = None,
    tile: tuple[int, int] = _TILE,
) -> tuple[Array, Array]:
    """For each row number in `queries`, the `top` most similar other rows and their cosines.

    Pairs with an entry in `excluded` are skipped. Where too few rows remain, the cosine is −∞.
    `candidates` are the only rows to offer, in order. One `tile` of the scores is made at a time,
    and the vectors are never copied whole.
    """
    offered = np.arange(len(vectors)) if candidates is None else candidates
    positions = inverse(offered, len(vectors))
    places = np.zeros((len(queries), min(top, len(offered))), np.intp)
    scores = np.full(places.shape, -np.inf, np.float32)
    for start in range(0, len(offered), tile[1]):
        targets = unit_rows(vectors[offered[start : start + tile[1]]])
        for first in range(0, len(queries), tile[0]):
            some = queries[batch := slice(first, first + tile[0])]
            cosines = unit_rows(vectors[some]) @ targets.T
            skipped = np.array([np.arange(len(some)), some])  # Each row itself.
            if excluded is not None:
                skipped = np.hstack([skipped, excluded[some].nonzero()])
            columns = positions[skipped[1]] - start
            inside = (columns >= 0) & (columns < len(targets))
            cosines[skipped[0, inside], columns[inside]] = -np.inf
            places[batch], scores[batch] = _merged(places[batch], scores[batch], cosines, start)
    return offered[places], scores


def search_memory(n_queries: int, n_candidates: int, width: int, top: int) -> int:
    """The bytes that `nearest` takes, beside its result."""
    rows, columns = min(n_queries, _TILE[0]), min(n_candidates, _TILE[1])
    tile = 16 * rows * columns + 12 * width * (rows + columns)
    return tile + 64 * rows * min(top, n_candidates) + 16 * n_candidates


def _merged(places: Array, scores: Array, tile: Array, start: int) -> tuple[Array, Array]:
    """The best of those so far and of a tile, whose first column has the place `start`."""
    top = places.shape[1]
    kept = min(top, tile.shape[1])
    columns = np.sort(tile.argpartition(-kept, axis=1)[:, -kept:], axis=1)
    places = np.hstack([places, columns + start])
    scores = np.hstack([scores, np.take_along_axis(tile, columns, 1)])
    order = np.argsort(-scores, axis=1, kind="stable")[:, :top]
    return np.take_along_axis(places, order, 1), np.take_along_axis(scores, order, 1)
