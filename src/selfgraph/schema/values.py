"""A table's columns, parsed as its schema says. Nothing here guesses."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.arrays import Array
from selfgraph.cells.dates import DATE, as_times
from selfgraph.cells.numbers import as_numbers, is_text
from selfgraph.cells.text import MISSING, CellError, holds, is_nested
from selfgraph.memory import require
from selfgraph.schema.table import Table

_REMEDY = "correct it, leave the column out with `drop=`, or set its type with `types=`"
_WORDS = {"na", "none"}  # Namibia, and a fair answer to many questions.


def read_features(table: Table) -> pd.DataFrame:
    """Numbers as floats, text trimmed and with nulls, and dates and lists as they are."""
    frame = table.frame
    types = {name: kind for name, kind in table.schema.features.items() if name in frame}
    if not types:
        return pd.DataFrame(index=frame.index)
    dtypes = dict(zip(frame.columns, frame.dtypes, strict=True))
    # NumPy's columns are taken together, as there may be 50,000.
    native = {name: dtypes[name].kind for name in types if isinstance(dtypes[name], np.dtype)}
    floats = [name for name, kind in native.items() if kind == "f"]
    whole = [name for name, kind in native.items() if kind in "biu" and types[name] != "category"]
    taken = {*floats, *whole}
    parsed = {name: _read_feature(table, name, types[name]) for name in types if name not in taken}
    parts = [
        frame[floats],
        frame[whole].astype(float),
        pd.DataFrame(parsed, frame.index, copy=False),
    ]
    features = pd.concat([part for part in parts if part.shape[1]], axis=1)
    return features if [*features.columns] == [*types] else features[[*types]]


def read_numbers(table: Table, name: str, remedy: str = "correct it") -> Array:
    """Floats, with NaN for a missing value."""
    with table.locating_errors(name):
        return as_numbers(table.frame[name], table.decimal_comma, remedy)


def read_times(table: Table, name: str) -> Array:
    """Timestamps, or numbers such as years."""
    with table.locating_errors(name):
        return as_times(table.frame[name])


def read_labels(table: Table) -> dict[str, pd.DataFrame]:
    """Each label by name, as one column or, if it is a matrix, as several."""
    labels = {}
    for name in table.schema.having("label"):
        if (matrix := table.matrices.get(name)) is not None:
            labels[name] = pd.DataFrame(
                matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
            )
        else:
            labels[name] = _read_label(table, table.frame[name]).to_frame()
    return labels


def read_names(table: Table, columns: list[str]) -> pd.Series | None:
    """What each row is called, from these columns, with gaps where they are blank."""
    if not columns:
        return None
    first, *rest = (table.frame[name].astype("str").str.strip() for name in columns)
    text = first.str.cat(pd.concat(rest, axis=1), sep=" ", na_rep="").str.strip() if rest else first
    return text.mask(text.isin(["", r"\N"])).reset_index(drop=True)


def as_label_array(labels: dict[str, pd.DataFrame]) -> Array | None:
    """The labels side by side; a vector if there is just one column."""
    if not labels:
        return None
    frame = pd.concat(labels.values(), axis=1)
    return np.asarray(frame.iloc[:, 0] if frame.shape[1] == 1 else frame)


def _read_feature(table: Table, name: str, kind: str) -> pd.Series:
    column = table.frame[name]
    if kind in ("number", "serial"):
        return _read_number(table, name)
    if column.dtype.kind in "biufmM" or column.dtype == "category" or is_nested(column):
        return column
    text = column.astype("string[pyarrow]").str.strip()
    lower = text.str.lower()
    missing = lower.isin(MISSING)
    if kind == "date":
        words = text[~missing & ~text.str.match(r"\d").fillna(True)]
        # Cells that start with a digit are left to the encoder, which knows the order of dates.
        for stray in words[~words.str.contains(DATE)].head(1):
            with table.locating_errors(name):
                raise CellError(stray, f"among the dates of {name!r}", _REMEDY)
    elif missing.any() and not lower[~missing].str.match(r"\d").all():
        missing &= ~lower.isin(_WORDS)
    return text.mask(missing)


def _read_number(table: Table, name: str) -> pd.Series:
    column = table.frame[name]
    text = column if is_text(column) else column.astype("string") if holds(column, str) else None
    if text is not None and text.str.contains("%", regex=False).any():
        # What a percent sign is worth is a setting of the encoder, so it stays until then.
        with table.locating_errors(name):
            as_numbers(text.str.replace("%", ""), table.decimal_comma, _REMEDY)
        return text.astype("string[pyarrow]")
    numbers = read_numbers(table, name, _REMEDY)
    table.refuse(np.isinf(numbers), f"has an infinite value in {name!r}")
    narrow = getattr(column.dtype, "pyarrow_dtype", None) == pa.float32()
    return pd.Series(numbers.astype(np.float32) if narrow else numbers, column.index, copy=False)


def _read_label(table: Table, column: pd.Series) -> pd.Series:
    """As it was given. From text, numbers if every one is a number."""
    if column.dtype.kind == "f" and table.separator is not None:
        return pd.to_numeric(column, downcast="integer")
    if column.dtype.kind == "i" and not column.hasnans:
        return column.astype(np.int64)  # Without an object for each.
    require(column.nbytes + 80 * len(column))
    labels = column.astype(object).where(column.notna())
    if table.separator is None:
        return labels.infer_objects()
    labels = labels.mask(labels == "")
    with suppress(ValueError):
        if (numbers := pd.to_numeric(labels)).count() == labels.count():
            return numbers
    return labels
