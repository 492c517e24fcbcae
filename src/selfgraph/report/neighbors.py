"""Every row's exact nearest neighbours by cosine.

A cosine is the same both ways, so each tile of the score matrix serves its rows and its columns.
That takes half the time of asking `nearest` for every row.
"""

from itertools import pairwise

import numpy as np

from selfgraph.arrays import unit_rows
from selfgraph.evaluation.common.nearest import nearest
from selfgraph.graph import Array

_BLOCK = 1024
# A candidate is one integer that sorts by row, then by distance, then by neighbour.
_ROW_BITS, _DISTANCE_BITS = 18, 27
_SCALE = 2.0 ** (_DISTANCE_BITS - 2)  # A distance, 1 − cosine, is at most about 2.


def all_nearest(vectors: Array, top: int) -> tuple[Array, Array]:
    """For each of up to 2¹⁸ rows, the `top` most similar other rows and their cosines."""
    unit, size = unit_rows(vectors), len(vectors)
    if not (top := min(top, size - 1)):
        return np.empty((size, 0), np.intp), np.empty((size, 0), np.float32)
    blocks = [*pairwise(np.linspace(0, size, -(-size // _BLOCK) + 1).astype(int))]
    best: Array = np.empty((size, top), np.int64)
    for start, stop in blocks:
        own = np.arange(stop - start)
        rows, cosines = nearest(unit[start:stop], own, top)
        best[start:stop] = np.sort(_packed(start + own[:, None], start + rows, cosines))
    for place, (start, stop) in enumerate(blocks[:-1]):
        to_beat, found = _unpacked(best[:, -1])[1], [best[start:].ravel()]
        for first, last in blocks[place + 1 :]:
            tile: Array = unit[start:stop] @ unit[first:last].T
            rows, columns, cosines = _above(tile, to_beat[start:stop, None])
            found.append(_packed(start + rows, first + columns, cosines))
            rows, columns, cosines = _above(tile, to_beat[first:last])
            found.append(_packed(first + columns, start + rows, cosines))
        merged: Array = np.sort(np.concatenate(found))
        starts = merged.searchsorted(np.arange(start, size) << (_DISTANCE_BITS + _ROW_BITS))
        best[start:] = merged[starts[:, None] + np.arange(top)]
    return _unpacked(best)


def _above(tile: Array, limits: Array) -> tuple[Array, Array, Array]:
    places = np.flatnonzero(tile > limits)
    rows, columns = np.divmod(places, tile.shape[1])
    return rows, columns, tile.ravel()[places]


def _packed(rows: Array, neighbors: Array, cosines: Array) -> Array:
    distances: Array = ((1 - cosines.astype(np.float64)).clip(0) * _SCALE).astype(np.int64)
    keys: Array = ((rows << _DISTANCE_BITS | distances) << _ROW_BITS) | neighbors
    return keys


def _unpacked(keys: Array) -> tuple[Array, Array]:
    distances: Array = (keys >> _ROW_BITS) % 2**_DISTANCE_BITS
    return keys % 2**_ROW_BITS, (1 - distances / _SCALE).astype(np.float32)
