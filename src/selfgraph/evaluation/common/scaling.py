"""Normalising vectors before a probe or a nearest-neighbour search."""

import numpy as np

from selfgraph.arrays import unit_rows
from selfgraph.graph import Array, Matrix


def center_and_scale(vectors: Matrix, *, normalize: bool = True) -> Array:
    """Centre the columns, and scale the matrix so that the mean squared row length is one.

    With `normalize`, each row is first scaled to length one. The result is dense float32.
    """
    rows = np.asarray(vectors.toarray() if hasattr(vectors, "toarray") else vectors)
    rows = rows if rows.dtype == np.float32 else np.asarray(rows, np.float64)
    rows = unit_rows(rows) if normalize else rows
    centred: Array = np.subtract(rows, rows.mean(axis=0, dtype=np.float64), out=np.empty_like(rows))
    centred /= np.sqrt(np.einsum("ij,ij->", centred, centred, dtype=np.float64) / len(rows)) or 1
    return centred.astype(np.float32, order="C", copy=False)
