"""Encode one node's cells. Plain values skip the column parsers, which take milliseconds to start.

Any other value goes to those parsers as a column of one cell, so the results are the same.
"""

from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.columns import TableEncoder
from selfgraph.features.columns.dates import Dates
from selfgraph.features.columns.encoding import Encoding
from selfgraph.features.columns.numbers import Numbers, apply_curves
from selfgraph.features.columns.terms import Terms
from selfgraph.features.columns.vectors import ColumnMatrix, SparseVector, Vector
from selfgraph.features.given import GivenFeatures
from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array
from selfgraph.graph.features import MATRIX_COLUMN
from selfgraph.methods.online.nodes import Row
from selfgraph.methods.online.terms import TermEncoder
from selfgraph.wording import counted

type EncodeRow = Callable[[Row], Array]

_NUMBERS, _LARGEST = (int, float, np.integer, np.floating), 1e38


def row_encoder(part: GivenFeatures | TableEncoder) -> EncodeRow:
    if isinstance(part, GivenFeatures):
        return partial(_vector, part, MATRIX_COLUMN)
    encoders = [_cell_encoder(part, encoding) for encoding in part.encodings]
    return lambda row: np.concatenate([each(row) for each in encoders]) * part.column_length


def _cell_encoder(table: TableEncoder, encoding: Encoding) -> EncodeRow:
    names = [*encoding.columns]

    def parsed(row: Row) -> Array:
        frame = pd.DataFrame({name: [row.get(name)] for name in table.columns})
        return np.asarray(as_dense(encoding.encode(table.with_percentages(frame)))[0])

    def numbers(scale: Callable[[Array], Array], row: Row) -> Array:
        cells = [row.get(name) for name in names]
        if all(c is None or (isinstance(c, _NUMBERS) and -_LARGEST < c < _LARGEST) for c in cells):
            return np.asarray(scale(np.array([cells], float))[0])
        return parsed(row)

    def dates(encoding: Dates, row: Row) -> Array:
        days = _days(row.get(names[0]))
        return parsed(row) if days is None else encoding.encode_days(np.array([[days]]))[0]

    match encoding:
        case Numbers():
            return partial(numbers, partial(apply_curves, curves=encoding.curves))
        case ColumnMatrix():
            return partial(numbers, encoding.scaler.apply_to_dense)
        case Dates():
            return partial(dates, encoding)
        case Terms():
            return TermEncoder(encoding)
        case SparseVector():
            places = {str(key): place for place, key in enumerate(encoding.keys)}
            return partial(_sparse_vector, encoding.scaler, names[0], places)
        case Vector():
            return lambda row: (
                parsed(row)
                if isinstance(row.get(names[0]), str)
                else _vector(encoding.scaler, names[0], row)
            )
    return parsed


def _days(cell: Any) -> float | None:
    """Days since 1970, or None if the cell is neither a date nor one in ISO's spelling."""
    if cell is None:
        return np.nan
    try:
        time = datetime.fromisoformat(cell.isoformat() if isinstance(cell, date) else cell)
    except TypeError, ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp() / 86_400


def _vector(scaler: GivenFeatures, name: str, row: Row) -> Array:
    if (cell := row.get(name)) is None:
        return np.zeros(len(scaler.scale), np.float32)
    return np.asarray(scaler.apply_to_dense(as_numbers(cell, scaler.width, name)[None])[0])


def _sparse_vector(scaler: GivenFeatures, name: str, places: dict[str, int], row: Row) -> Array:
    """The cell maps keys to numbers, or lists pairs of them, or lists the keys that are 1."""
    if (cell := row.get(name)) is None:
        return _vector(scaler, name, {})
    if sparse.issparse(cell) or isinstance(cell, np.ndarray):
        numbers = as_numbers(cell, None, name)
        cell = {key: numbers[key] for key in np.flatnonzero(numbers)}
    values = np.zeros(len(places))
    for item in cell.items() if isinstance(cell, Mapping) else cell:
        key, value = item if isinstance(item, tuple) else (item, 1)
        if (place := places.get(str(key))) is not None:
            values[place] = as_numbers([value], 1, name)[0]
    return _vector(scaler, name, {name: values})


def as_numbers(cell: Any, width: int | None, name: str) -> Array:
    """A list, a vector or a matrix of one row, as a vector."""
    try:
        values = np.asarray(cell.toarray() if sparse.issparse(cell) else cell, float)
    except TypeError, ValueError, OverflowError:
        raise InputError(f"{name!r} must be a row of numbers, not {cell!r:.60}.") from None
    if width is not None and values.shape not in ((width,), (1, width)):
        raise InputError(
            f"{name!r} must be one row of {counted(width, 'number')}, not of shape {values.shape}."
        )
    if np.isinf(values).any():
        raise InputError(f"Features must be finite, but {name!r} has an infinite value.")
    return values.ravel()
