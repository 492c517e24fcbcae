"""Exact nearest neighbours by cosine, a tile of scores at a time."""

import numpy as np
from scipy import sparse

from selfgraph.evaluation.common.rows import unit_rows
from selfgraph.graph import Array

_TILE = 512, 8192  # Queries by candidates: 16 MB of scores, however many there are.
_GROUP = 16


def nearest(
    vectors: Array, queries: Array, top: int, banned: sparse.csr_array | None = None
) -> tuple[Array, Array]:
    """For each row in `queries`, the `top` other rows and their cosines: −∞ where none remain."""
    unit, top = unit_rows(vectors), min(top, len(vectors))
    rows, scores = (np.empty((len(queries), top), kind) for kind in (np.intp, np.float32))
    for first in range(0, len(queries), _TILE[0]):
        block = slice(first, first + _TILE[0])
        rows[block], scores[block] = _search(unit, queries[block], top, banned)
    return rows, scores


def _search(
    unit: Array, queries: Array, top: int, banned: sparse.csr_array | None
) -> tuple[Array, Array]:
    asking, who, whom = unit[queries], np.arange(len(queries)), queries
    if banned is not None:
        who, whom = np.hstack([(who, whom), banned[queries].nonzero()])
    rows, scores = (np.empty((len(queries), 0), kind) for kind in (np.intp, np.float32))
    for start in range(0, len(unit), _TILE[1]):
        tile = asking @ unit[start : start + _TILE[1]].T
        inside = (whom >= start) & (whom < start + _TILE[1])
        tile[who[inside], whom[inside] - start] = -np.inf
        columns = _largest(tile, top)
        rows = np.hstack([rows, columns + start])
        scores = np.hstack([scores, np.take_along_axis(tile, columns, 1)])
        order = np.argsort(-scores, axis=1, kind="stable")[:, :top]
        rows, scores = (np.take_along_axis(each, order, 1) for each in (rows, scores))
    return rows, scores


def _largest(tile: Array, top: int) -> Array:
    """The columns of each row's `top` largest values, in order of column.

    They lie in the `top` groups of columns with the largest maxima, which are quick to find.
    """
    count, width = tile.shape
    columns, groups = np.broadcast_to(np.arange(width), tile.shape), width // _GROUP
    if groups > top:
        grouped = groups * _GROUP
        best = _largest(tile[:, :grouped].reshape(count, _GROUP, groups).max(axis=1), top)
        members = best[:, None] + groups * np.arange(_GROUP)[:, None]
        columns = np.hstack([members.reshape(count, -1), columns[:, grouped:]])
    kept = min(top, width)
    places = np.take_along_axis(tile, columns, 1).argpartition(-kept, axis=1)[:, -kept:]
    return np.sort(np.take_along_axis(columns, places, 1), axis=1)
