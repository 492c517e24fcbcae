"""Exact nearest neighbours by cosine similarity, computed one tile of the score matrix at a time.

scikit-learn's `NearestNeighbors` cannot exclude given pairs, and `similar` does not load it.
"""

import numpy as np
from scipy import sparse

from selfgraph.arrays import unit_rows
from selfgraph.graph import Array
from selfgraph.graph.features import inverse


def nearest(
    vectors: Array,
    queries: Array,
    top: int,
    excluded: sparse.csr_array | None = None,
    candidates: Array | None = None,
    tile: tuple[int, int] = (512, 8192),
) -> tuple[Array, Array]:
    """For each row number in `queries`, the `top` most similar other rows and their cosines.

    Pairs with an entry in `excluded` are skipped. Where too few rows remain, the cosine is −∞.
    `candidates` are the only rows to offer, in order. One `tile` of the scores is made at a time.
    """
    unit = unit_rows(vectors)
    offered = np.arange(len(unit)) if candidates is None else candidates
    targets, top = unit if len(offered) == len(unit) else unit[offered], min(top, len(offered))
    positions = inverse(offered, len(unit))
    rows = np.empty((len(queries), top), np.intp)
    scores = np.empty((len(queries), top), np.float32)
    for start in range(0, len(queries), tile[0]):
        batch = slice(start, start + tile[0])
        skipped = np.array([np.arange(len(some := queries[batch])), some])  # Each row itself.
        if excluded is not None:
            skipped = np.hstack([skipped, excluded[some].nonzero()])
        skipped[1] = positions[skipped[1]]
        rows[batch], scores[batch] = _search(unit[some], targets, top, skipped, tile[1])
    return offered[rows], scores


def _search(
    queries: Array, targets: Array, top: int, skipped: Array, width: int
) -> tuple[Array, Array]:
    """`nearest` for one batch of queries. It merges each tile's best into the best so far."""
    skip_queries, skip_rows = skipped
    rows, scores = np.empty((len(queries), 0), np.intp), np.empty((len(queries), 0), np.float32)
    for start in range(0, len(targets), width):
        tile = queries @ targets[start : start + width].T
        inside = (skip_rows >= start) & (skip_rows < start + width)
        tile[skip_queries[inside], skip_rows[inside] - start] = -np.inf
        kept = min(top, tile.shape[1])
        columns = np.sort(tile.argpartition(-kept, axis=1)[:, -kept:], axis=1)
        rows = np.hstack([rows, columns + start])
        scores = np.hstack([scores, np.take_along_axis(tile, columns, 1)])
        order = np.argsort(-scores, axis=1, kind="stable")[:, :top]
        rows, scores = np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)
    return rows, scores
