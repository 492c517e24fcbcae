"""Node features, which are a matrix or a data frame: checked, reordered and joined."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from selfgraph.arrays import Array, Features, Matrix
from selfgraph.errors import InputError
from selfgraph.index import NodeIndex

MATRIX_COLUMN = "features"
"""The column that a matrix becomes beside a table's columns."""


def checked_matrix(values: Any) -> Matrix:
    convert: Any = sparse.csr_array if sparse.issparse(values) else np.asarray
    matrix: Matrix = convert(values)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            "Features must be a matrix of numbers with one row per node, "
            f"not {matrix.dtype} values of shape {matrix.shape}."
        )
    return matrix


def take_rows(values: Any, rows: Array) -> Any:
    """These rows of a frame or a matrix, with missing values where a row is −1."""
    if isinstance(values, pd.DataFrame):
        values = values.copy(deep=False)
        values.index = pd.RangeIndex(len(values))
    if np.array_equal(rows, np.arange(values.shape[0])):
        return values
    if isinstance(values, pd.DataFrame):
        return values.reindex(rows).reset_index(drop=True)
    if not (rows < 0).any():
        return values[rows]
    if isinstance(values, sparse.csr_array):
        blank = sparse.csr_array((1, values.shape[1]), dtype=values.dtype)
        return sparse.csr_array(sparse.vstack([values, blank]))[rows]
    taken = values[rows].astype(np.result_type(values.dtype, np.float32), copy=False)
    taken[rows < 0] = np.nan
    return taken


def inverse(rows: Array, size: int) -> Array:
    """For each of `size` nodes, its position in `rows`, or −1."""
    positions = np.full(size, -1)
    positions[rows] = np.arange(len(rows))
    return positions


def as_column(matrix: Matrix) -> pd.Series:
    """A dense matrix as a column of vectors, and a sparse one as a column of maps."""
    if isinstance(matrix, np.ndarray):
        flat = matrix.astype(np.float32, copy=False).ravel()
        missing = pa.array(np.isnan(matrix).all(axis=1))
        cells = pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1], mask=missing)
    else:
        places = (part.astype(np.int32, copy=False) for part in (matrix.indptr, matrix.indices))
        cells = pa.MapArray.from_arrays(*places, matrix.data.astype(np.float32, copy=False))
    return pd.Series(pd.arrays.ArrowExtensionArray(cells))


def all_types(by_type: Mapping[str | None, Features], index: NodeIndex) -> Features | None:
    """A row for every node, with missing values in the columns of other types."""
    if len(by_type) == 1:
        ((name, values),) = by_type.items()
        return (
            values
            if name is None
            else take_rows(values, inverse(index.rows_of_type(name), len(index)))
        )
    frames = [
        (
            part
            if isinstance(part, pd.DataFrame)
            else as_column(part).to_frame(f"{name}.{MATRIX_COLUMN}")
        ).set_axis(index.rows_of_type(name))
        for name, part in by_type.items()
    ]
    return pd.concat(frames).reindex(range(len(index))) if frames else None
