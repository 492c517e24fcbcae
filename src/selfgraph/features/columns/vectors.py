"""Encode numbers that belong together: a column of vectors, or many columns as one matrix."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from selfgraph.cells.numbers import as_numbers
from selfgraph.cells.text import BETWEEN_NUMBERS, CellError, as_lists, real_lists
from selfgraph.errors import InputError
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Unusable
from selfgraph.features.columns.numbers import numeric
from selfgraph.features.given import GivenFeatures, Scaling
from selfgraph.features.matrices import column_blocks, frame_matrix, refuse_infinities, varies
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Matrix


@dataclass(frozen=True, eq=False)
class MatrixEncoding(Encoding):
    """Turns its columns into one matrix, and scales that as a given matrix of features is."""

    scaler: GivenFeatures = saved_as("scaler", GivenFeatures)

    @abstractmethod
    def matrix(self, frame: pd.DataFrame) -> Matrix: ...

    def encode(self, frame: pd.DataFrame) -> Matrix:
        return self.scaler.apply(self.matrix(frame))


class ColumnMatrix(MatrixEncoding, kind="column matrix"):
    """Many mostly zero columns, such as word counts; or any numbers, under a set `scaling`."""

    @classmethod
    def fit(cls, frame: pd.DataFrame, scaling: Scaling) -> Self:
        word = "sparse block" if scaling == "auto" else f"number ({scaling} scaling)"
        scaling = "l2" if scaling == "auto" else scaling
        scaler = _fit_scaler(_side_by_side(frame, scaling), scaling)
        return cls(dict.fromkeys(frame.columns, word), scaler)

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        return _side_by_side(frame[list(self.columns)], self.scaler.scaling)


class Vector(MatrixEncoding, kind="vector"):
    """A column whose cells are equally long lists of numbers."""

    @classmethod
    def fit(cls, column: pd.Series, scaling: Scaling) -> Self:
        matrix = _stacked(column, None)
        columns = {str(column.name): f"vector of {matrix.shape[1]:,}"}
        return cls(columns, _fit_scaler(matrix, scaling))

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        return _stacked(self.column(frame), self.scaler.width)


@dataclass(frozen=True, eq=False)
class SparseVector(MatrixEncoding, kind="sparse vector"):
    """A column of Arrow maps from a key to a number. A key not seen at fit is ignored."""

    keys: list[int | str] = saved_as("keys")

    @classmethod
    def fit(cls, column: pd.Series, scaling: Scaling) -> Self:
        keys = sorted(pc.unique(_entries(column).flatten().field(0)).to_pylist())
        if not keys:
            raise Unusable("blank")
        columns = {str(column.name): f"sparse vector of {len(keys):,}"}
        return cls(columns, _fit_scaler(_by_key(column.dropna(), keys), scaling), keys)

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        return _by_key(self.column(frame), self.keys)

    def encode(self, frame: pd.DataFrame) -> Matrix:
        rows = super().encode(frame)
        if isinstance(rows, np.ndarray):  # Centring must not turn a gap into a value.
            rows[self.column(frame).isna().to_numpy()] = 0
        return rows


def fit_vectors(column: pd.Series, scaling: Scaling) -> Encoding:
    is_map = isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_map(column.dtype.pyarrow_dtype)
    return (SparseVector if is_map else Vector).fit(column, scaling)


def _fit_scaler(matrix: Matrix, scaling: Scaling) -> GivenFeatures:
    if not varies(matrix):
        raise Unusable(CONSTANT)
    return GivenFeatures.of(matrix, scaling)


def _side_by_side(frame: pd.DataFrame, scaling: Scaling) -> Matrix:
    matrix: Matrix
    if scaling == "l2":  # In blocks, so that mostly empty columns are never held in full.
        matrix = sparse.hstack([_as_csc(block) for block in column_blocks(frame)]).tocsr()
    else:
        matrix = frame_matrix(numeric(frame))
    refuse_infinities(matrix, list(frame.columns))
    return matrix


def _as_csc(frame: pd.DataFrame) -> sparse.csc_array:
    """Faster than SciPy's conversion, which searches the floats in row order."""
    values = frame_matrix(numeric(frame)).ravel("F")
    filled = np.flatnonzero(values != 0)
    starts = filled.searchsorted(len(frame) * np.arange(frame.shape[1] + 1))
    return sparse.csc_array((values[filled], filled % max(1, len(frame)), starts), frame.shape)


def _stacked(column: pd.Series, width: int | None) -> Array:
    """One row for each cell, and NaN for a gap or an empty list."""
    lists, codes = as_lists(column, BETWEEN_NUMBERS)
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    filled = lengths > 0
    width = width or int(lengths[filled][0])
    if (odd := np.flatnonzero(filled & (lengths != width))).size:
        complaint = f"among the vectors of {width:,} numbers in {column.name!r}"
        raise CellError(lists[odd[0]].as_py(), complaint)
    items = pc.list_flatten(lists)
    try:
        numbers = np.asarray(items if items.type == pa.float32() else items.cast("double", False))
    except pa.ArrowException:
        numbers = as_numbers(items.to_pandas().rename(column.name))
    matrix = numbers.reshape(-1, width)
    if not filled.all() or not np.array_equal(codes, np.arange(len(lists))):
        indices = np.append(np.where(filled, filled.cumsum() - 1, -1), -1)[codes]
        matrix = np.vstack([matrix, np.full(width, np.nan, matrix.dtype)])[indices]
    refuse_infinities(matrix, [str(column.name)] * width)
    return matrix


def _entries(column: pd.Series) -> pa.Array:
    """Maps as lists of pairs, which Arrow has functions for."""
    maps = real_lists(column)
    if maps is None or not pa.types.is_map(maps.type):
        raise InputError(f"The column {column.name!r} must hold sparse vectors, as it did at fit.")
    return maps.cast(pa.list_(pa.struct([maps.type.key_field, maps.type.item_field])))


def _by_key(column: pd.Series, keys: list[int | str]) -> Matrix:
    shape = (len(column), len(keys))
    if column.isna().all():
        return sparse.csr_array(shape)
    entries = _entries(column)
    found, values = entries.flatten().flatten()
    indices = np.asarray(pc.index_in(found, pa.array(keys)).fill_null(-1))
    rows = np.repeat(np.arange(len(entries)), pc.list_value_length(entries).fill_null(0))
    numbers: Array = np.asarray(values.cast("double", False))
    seen = indices >= 0
    matrix: Matrix = sparse.csr_array((numbers[seen], (rows[seen], indices[seen])), shape)
    refuse_infinities(matrix, [str(column.name)] * len(keys))
    return matrix
