"""Exact nearest neighbours by cosine similarity, computed one tile of the score matrix at a time.

scikit-learn's `NearestNeighbors` cannot exclude given pairs, and `similar` does not load it.
"""

import numpy as np
from scipy import sparse

from selfgraph.evaluation.common.scaling import unit_rows
from selfgraph.graph import Array

_TILE = 512, 8192  # Queries by candidates: 16 MB of scores, however many vectors there are.


def nearest(
    vectors: Array, queries: Array, top: int, excluded: sparse.csr_array | None = None
) -> tuple[Array, Array]:
    """For each row number in `queries`, the `top` most similar other rows and their cosines.

    Pairs with an entry in `excluded` are skipped. Where too few rows remain, the cosine is −∞.
    """
    unit, top = unit_rows(vectors), min(top, len(vectors))
    rows = np.empty((len(queries), top), np.intp)
    scores = np.empty((len(queries), top), np.float32)
    for start in range(0, len(queries), _TILE[0]):
        batch = slice(start, start + _TILE[0])
        rows[batch], scores[batch] = _search(unit, queries[batch], top, excluded)
    return rows, scores


def _search(
    unit: Array, queries: Array, top: int, excluded: sparse.csr_array | None
) -> tuple[Array, Array]:
    """`nearest` for one batch of queries. It merges each tile's best into the best so far."""
    skip_queries, skip_rows = np.arange(len(queries)), queries  # No row is its own neighbour.
    if excluded is not None:
        pairs = excluded[queries].nonzero()
        skip_queries, skip_rows = np.hstack([(skip_queries, skip_rows), pairs])
    rows, scores = np.empty((len(queries), 0), np.intp), np.empty((len(queries), 0), np.float32)
    for start in range(0, len(unit), _TILE[1]):
        tile = unit[queries] @ unit[start : start + _TILE[1]].T
        inside = (skip_rows >= start) & (skip_rows < start + _TILE[1])
        tile[skip_queries[inside], skip_rows[inside] - start] = -np.inf
        kept = min(top, tile.shape[1])
        columns = np.sort(tile.argpartition(-kept, axis=1)[:, -kept:], axis=1)
        rows = np.hstack([rows, columns + start])
        scores = np.hstack([scores, np.take_along_axis(tile, columns, 1)])
        order = np.argsort(-scores, axis=1, kind="stable")[:, :top]
        rows, scores = np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)
    return rows, scores
