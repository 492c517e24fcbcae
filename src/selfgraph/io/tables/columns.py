"""One column of a table, as a feature or as a label."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.tables import Table
from selfgraph.io.tables.headers import GAPS
from selfgraph.io.tables.numbers import read_numbers
from selfgraph.memory import release

_WORDS = {"na", "none"}  # Namibia, and a fair answer to many questions.


def read_feature(table: Table, name: str) -> pd.Series:
    """Numbers and flags as floats; dates, categories and lists as they are; the rest as text."""
    column = table.frame[name]
    if column.dtype.kind == "m":
        return pd.Series(column.dt.total_seconds(), dtype=float)
    if (
        column.dtype.kind == "M"
        or column.dtype == "category"
        or _holds(column, date)
        or is_nested(column)
    ):
        return column
    if is_binary(column):
        raise InputError(f"{table.title} has bytes in {name!r}, which cannot be a feature.")
    numbers = read_numbers(table, name, required=False)
    if numbers is not None:
        table.refuse(numbers.abs() == np.inf, lambda _: f"has an infinite value in {name!r}")
        release()
        return numbers
    text = column.astype("string[pyarrow]").str.strip()
    lower = text.str.lower()
    gaps = lower.isin(GAPS)
    if gaps.any() and not lower[~gaps].str.match(r"\d").all():
        gaps &= ~lower.isin(_WORDS)
    return text.mask(gaps)


def read_label(table: Table, name: str) -> pd.Series:
    """A label as it was given. From text, numbers if every one is a number."""
    if table.frame[name].dtype.kind == "i" and not table.frame[name].hasnans:
        return table.frame[name].astype(np.int64)  # Without an object for each.
    labels = table.frame[name].astype(object).where(table.frame[name].notna())
    if table.separator is not None:
        labels = labels.mask(labels == "")
        try:
            numbers = pd.to_numeric(labels)
        except ValueError:
            return labels
        return numbers if numbers.count() == labels.count() else labels
    return labels.infer_objects()


def is_nested(column: pd.Series) -> bool:
    """Whether its cells are lists, vectors or sparse vectors."""
    if isinstance(column.dtype, pd.ArrowDtype):
        kind = column.dtype.pyarrow_dtype
        return bool(pa.types.is_nested(kind) and not pa.types.is_struct(kind))
    return _holds(column, list, tuple, set, frozenset, np.ndarray)


def is_binary(column: pd.Series) -> bool:
    """Whether its cells are bytes, such as a picture or a geometry."""
    return column.dtype.type is bytes or _holds(column, bytes)


def _holds(column: pd.Series, *kinds: type) -> bool:
    """Whether it is a column of objects, some of them of these kinds."""
    return column.dtype == object and any(issubclass(t, kinds) for t in set(map(type, column)))


def aligned(frame: pd.DataFrame, rows: Array) -> pd.DataFrame:
    """These rows of a frame, with gaps where a row is -1."""
    frame = frame.copy(deep=False)
    frame.index = pd.RangeIndex(len(frame))
    if np.array_equal(rows, frame.index):
        return frame
    return frame.reindex(rows).reset_index(drop=True)


def as_labels(frame: pd.DataFrame) -> Array | None:
    if not frame.shape[1]:
        return None
    return np.asarray(frame.iloc[:, 0] if frame.shape[1] == 1 else frame)
