"""Vectors as the probes and searches read them."""

import numpy as np

from selfgraph.graph import Array, Matrix


def unit_rows(vectors: Array) -> Array:
    """Rows of length one, in float32. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    lengths[lengths == 0] = 1
    unit: Array = np.divide(vectors, lengths, out=np.empty(vectors.shape, np.float32))
    return unit


def prepared(vectors: Matrix, *, unit: bool = True) -> Array:
    """Centred, and scaled to a mean squared length of one; for nodes, from `unit` rows."""
    rows = np.asarray(vectors.toarray() if hasattr(vectors, "toarray") else vectors)
    rows = rows if rows.dtype == np.float32 else np.asarray(rows, np.float64)
    rows = unit_rows(rows) if unit else rows
    centred: Array = np.subtract(rows, rows.mean(axis=0, dtype=np.float64), out=np.empty_like(rows))
    centred /= np.sqrt(np.einsum("ij,ij->", centred, centred, dtype=np.float64) / len(rows)) or 1
    return centred.astype(np.float32, order="C", copy=False)


def principal_axes(rows: Array) -> Array:
    """Orthonormal columns that span the rows, and along which they are uncorrelated."""
    if len(rows) < rows.shape[1]:
        return np.linalg.svd(rows.T.astype(np.float64), full_matrices=False).U.astype(rows.dtype)
    return np.linalg.eigh((rows.T @ rows).astype(np.float64)).eigenvectors.astype(rows.dtype)


def copies(rows: Array, tolerance: float) -> Array:
    """A number for each row, shared by those that differ by under `tolerance` of their length.

    Collections often repeat a graph many times, and its vectors then differ only by rounding.
    """
    # Along any one direction, equal rows lie side by side.
    order = np.argsort(rows @ np.random.default_rng(0).normal(size=rows.shape[1]))
    gaps = np.linalg.norm(np.diff(rows[order], axis=0), axis=1)
    numbers = np.zeros(len(rows), np.intp)
    numbers[order[1:]] = np.cumsum(gaps > tolerance * np.linalg.norm(rows[order[1:]], axis=1))
    return numbers


def distinct(rows: Array, copies: Array, classes: Array) -> tuple[Array, Array]:
    """Of these `rows`, one of each set of copies in a class; and each set's size, its weight."""
    sets = copies[rows] * (classes.max() + 1) + classes[rows]
    _, firsts, counts = np.unique(sets, return_index=True, return_counts=True)
    order = firsts.argsort()
    return rows[firsts[order]], counts[order]
