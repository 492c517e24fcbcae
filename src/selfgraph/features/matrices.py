"""Helpers that take a dense or a sparse matrix of features."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Matrix, Membership
from selfgraph.wording import listed

FEW_ROWS = 10
"""With fewer rows than this, a pattern in a column may be chance."""

_MAX_SPARSE_DENSITY = 0.15  # Below this, the sparse product is faster than the dense one.
_MIN_SPARSE_WIDTH = 32  # Fewer columns than this are measurements, however many zeros they hold.
_BLOCK_CELLS = 2**17  # Few enough to stay in the cache.


def frame_matrix(frame: pd.DataFrame) -> Array:
    """Numeric columns as floats, with NaN for gaps. Float32 ones are not widened, nor copied."""
    if others := [str(name) for name, kind in frame.dtypes.items() if kind.kind not in "biuf"]:
        raise InputError(f"Numbers are needed in {listed(others)}: convert it, or leave it out.")
    types = (getattr(kind, "numpy_dtype", getattr(kind, "subtype", kind)) for kind in frame.dtypes)
    return frame.to_numpy(np.result_type(np.float32, *set(types)), na_value=np.nan)


def column_blocks(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A few columns at a time: enough to vectorise the work, without a copy of the whole."""
    step = max(1, 8 * _BLOCK_CELLS // max(1, len(frame)))
    return (frame.iloc[:, start : start + step] for start in range(0, frame.shape[1], step))


def spaced_rows(count: int, most: int = 1000) -> slice:
    """At most `most` of `count` rows, evenly spaced."""
    return slice(None, None, max(1, math.ceil(count / most)))


def refuse_infinities(matrix: Any, names: Sequence[object]) -> None:
    if np.isinf(matrix if isinstance(matrix, np.ndarray) else matrix.data).any():
        row, column = (int(axis[0]) for axis in (abs(matrix) == np.inf).nonzero())
        raise InputError(
            f"Features must be finite, but row {row} of column {names[column]!r} is infinite."
        )


def as_dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def is_sparse(matrix: Matrix) -> bool:
    """Whether it is wide and mostly zero, however it is stored."""
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    gaps = np.count_nonzero(np.isnan(values))
    known = max(1, matrix.shape[0] * matrix.shape[1] - gaps)
    return sparse_enough(matrix.shape[1], float((np.count_nonzero(values != 0) - gaps) / known))


def sparse_enough(width: int, density: float) -> bool:
    return width >= _MIN_SPARSE_WIDTH and density < _MAX_SPARSE_DENSITY


def varies(matrix: Matrix) -> bool:
    """Whether some rows differ from others, gaps aside."""
    if not isinstance(matrix, np.ndarray):
        return bool((matrix.nanmax(axis=0).toarray() > matrix.nanmin(axis=0).toarray()).any())
    # The first rows nearly always settle it.
    parts = (matrix[:100], matrix)
    return any((np.fmax.reduce(rows) > np.fmin.reduce(rows)).any() for rows in parts)


def are_sparse(blocks: list[Matrix]) -> bool:
    """Whether these blocks, side by side, are wide and mostly zero."""
    rows, width = blocks[0].shape[0], sum(block.shape[1] for block in blocks)
    filled = sum(np.count_nonzero(b != 0) if isinstance(b, np.ndarray) else b.nnz for b in blocks)
    return sparse_enough(width, float(filled / max(1, rows * width)))


def hstack(blocks: list[Matrix]) -> Matrix:
    """Blocks side by side: sparse if the whole is, and otherwise dense."""
    if len(blocks) == 1:
        return blocks[0]
    if are_sparse(blocks):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack([as_dense(block) for block in blocks])


def vstack(blocks: Sequence[Matrix]) -> Matrix:
    """Blocks one below another: sparse if any is."""
    if len(blocks) == 1:
        return blocks[0]
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.vstack([*map(as_dense, blocks)])
    return sparse.vstack([*map(sparse.csr_array, blocks)], format="csr")


def scale_columns(matrix: Matrix, factors: Array) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix * factors
    values = matrix.data * factors[matrix.indices]
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def row_blocks(matrix: Matrix) -> Iterator[tuple[slice, Array]]:
    step = max(64, _BLOCK_CELLS // matrix.shape[1])
    for start in range(0, matrix.shape[0], step):
        yield slice(start, start + step), as_dense(matrix[start : start + step])


def map_rows(matrix: Matrix, change: Callable[[Array], Array]) -> Array:
    """Apply `change` to blocks of rows. The float32 result is the only copy of the whole."""
    changed = np.empty(matrix.shape, np.float32)
    for rows, block in row_blocks(matrix):
        changed[rows] = change(block)
    return changed


def log_totals(graphs: Membership, features: Matrix) -> Matrix:
    """The sum of each graph's rows, on a signed logarithmic scale."""
    count = len(graphs.owners)
    members = np.ones(count, np.float32), (graphs.owners, np.arange(count))
    totals = sparse.csr_array(members, (len(graphs), count)) @ features
    values = totals if isinstance(totals, np.ndarray) else totals.data
    values[...] = np.sign(values) * np.log1p(abs(values))
    return totals
