"""Numbers that belong together, and are scaled as a plain matrix is."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.columns.cells import as_lists, as_numbers, real_lists, refuse
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Unusable
from selfgraph.features.columns.numbers import numeric
from selfgraph.features.given import GivenFeatures, Scaling
from selfgraph.features.matrices import frame_matrix, refuse_infinities, varies
from selfgraph.graph import Array, Matrix

BETWEEN_NUMBERS = r"[,;|\s]"


@dataclass(frozen=True)
class Scaled(Encoding):
    scaling: Scaling
    center: list[float]
    scale: list[float]

    @abstractmethod
    def matrix(self, frame: pd.DataFrame) -> Matrix: ...

    def encode(self, frame: pd.DataFrame) -> Matrix:
        scaler = GivenFeatures(self.scaling, None, np.array(self.center), np.array(self.scale))
        return scaler.apply(self.matrix(frame))

    @classmethod
    def _of(cls, kinds: dict[str, str], matrix: Matrix, scaling: Scaling, *more: Any) -> Self:
        if not varies(matrix):
            raise Unusable(CONSTANT)
        scaler = GivenFeatures.of(matrix, scaling)
        return cls(kinds, scaler.scaling, scaler.center.tolist(), scaler.scale.tolist(), *more)


class Block(Scaled):
    """Many columns that are mostly zero, such as counts of words; or any, under a set `scaling`."""

    @classmethod
    def fit(cls, frame: pd.DataFrame, scaling: Scaling) -> Self:
        kind = "sparse block" if scaling == "auto" else f"number ({scaling} scaling)"
        scaling = "l2" if scaling == "auto" else scaling
        return cls._of(dict.fromkeys(frame.columns, kind), _side_by_side(frame, scaling), scaling)

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        return _side_by_side(frame[list(self.kinds)], self.scaling)


class Vector(Scaled):
    """A column whose cells are equally long lists of numbers."""

    @classmethod
    def fit(cls, column: pd.Series, scaling: Scaling) -> Self:
        matrix = _stacked(column, None)
        return cls._of({str(column.name): f"vector of {matrix.shape[1]:,}"}, matrix, scaling)

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        return _stacked(self.column(frame), len(self.scale))


@dataclass(frozen=True)
class SparseVector(Scaled):
    """A column of Arrow maps from a key to a number. A key not seen at fit is passed over."""

    keys: list[int | str]

    @classmethod
    def fit(cls, column: pd.Series, scaling: Scaling) -> Self:
        keys = sorted(pc.unique(_entries(column).flatten().field(0)).to_pylist())
        if not keys:
            raise Unusable("blank")
        kinds = {str(column.name): f"sparse vector of {len(keys):,}"}
        return cls._of(kinds, _by_key(column.dropna(), keys), scaling, keys)

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        return _by_key(self.column(frame), self.keys)

    def encode(self, frame: pd.DataFrame) -> Matrix:
        rows = super().encode(frame)
        if isinstance(rows, np.ndarray):  # Centring must not turn a gap into a value.
            rows[self.column(frame).isna().to_numpy()] = 0
        return rows


def _side_by_side(frame: pd.DataFrame, scaling: Scaling) -> Matrix:
    matrix: Matrix
    if scaling == "l2":  # Column by column, so that mostly empty ones are never held in full.
        rows, values = [], []
        for _, column in frame.items():
            rows.append(np.flatnonzero(numbers := as_numbers(column)))
            values.append(numbers[rows[-1]])
        starts = np.cumsum([0, *map(len, rows)])
        entries = (np.concatenate(values), np.concatenate(rows), starts)
        matrix = sparse.csc_array(entries, frame.shape).tocsr()
    else:
        matrix = frame_matrix(numeric(frame))
    refuse_infinities(matrix, list(frame.columns))
    return matrix


def _stacked(column: pd.Series, width: int | None) -> Array:
    """One row for each cell, and NaN for a gap or an empty list."""
    lists, codes = as_lists(column, BETWEEN_NUMBERS)
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    filled = lengths > 0
    width = width or int(lengths[filled][0])
    if (odd := np.flatnonzero(filled & (lengths != width))).size:
        refuse(column, lists[odd[0]].as_py(), f"among its vectors of {width:,} numbers")
    items = pc.list_flatten(lists)
    try:
        numbers = np.asarray(items if items.type == pa.float32() else items.cast("double", False))
    except pa.ArrowException:
        numbers = as_numbers(items.to_pandas().rename(column.name))
    matrix = numbers.reshape(-1, width)
    if not filled.all() or not np.array_equal(codes, np.arange(len(lists))):
        places = np.append(np.where(filled, filled.cumsum() - 1, -1), -1)[codes]
        matrix = np.vstack([matrix, np.full(width, np.nan, matrix.dtype)])[places]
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
    places = np.asarray(pc.index_in(found, pa.array(keys)).fill_null(-1))
    rows = np.repeat(np.arange(len(entries)), pc.list_value_length(entries).fill_null(0))
    numbers: Array = np.asarray(values.cast("double", False))
    seen = places >= 0
    matrix: Matrix = sparse.csr_array((numbers[seen], (rows[seen], places[seen])), shape)
    refuse_infinities(matrix, [str(column.name)] * len(keys))
    return matrix
