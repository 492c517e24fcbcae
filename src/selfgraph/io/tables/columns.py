"""One column of a table, as a feature or as a label."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.tables import Table
from selfgraph.io.tables.headers import GAPS
from selfgraph.io.tables.numbers import DROP, read_numbers
from selfgraph.memory import release
from selfgraph.spelling import DATE

_WORDS = {"na", "none"}  # Namibia, and a fair answer to many questions.
# Not "none", which may well be a class.
_NO_LABEL = ["", "n/a", "#n/a", "nan", "null", "?", "\\n"]
_FEW = 20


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
    # What 12% is depends on the model's format, so a number keeps its unit until it is encoded.
    numbers = read_numbers(table, name, required=False, units=False)
    if numbers is not None:
        table.refuse(numbers.abs() == np.inf, lambda _: f"has an infinite value in {name!r}")
        release()
        return numbers
    text = column.astype("string[pyarrow]").str.strip()
    lower = text.str.lower()
    gaps = lower.isin(GAPS)
    _refuse_words_among_dates(table, name, text[~gaps].dropna())
    if gaps.any() and not lower[~gaps].str.match(r"\d").all():
        gaps &= ~lower.isin(_WORDS)
    return text.mask(gaps)


def _refuse_words_among_dates(table: Table, name: str, text: "pd.Series[str]") -> None:
    """Whether a cell that starts with a digit is a date is left to the encoder, which parses it."""
    some = text.iloc[:: 1 + len(text) // 1000]
    if 2 * some.str.contains(DATE).sum() > len(some):
        words = text[~text.str.match(r"\d|NaT$", case=False)]
        table.refuse(
            ~words.str.contains(DATE),
            lambda row: f"has {text[row]!r} among the dates of {name!r}{DROP}",
        )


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


def read_target(table: Table, name: str) -> pd.Series:
    """A label to score: numbers if all are, however spelled, or else the cells. NaN is a gap."""
    column = table.frame[name]
    if column.dtype.kind in "biu" and not column.hasnans:
        return pd.Series(column.to_numpy(), column.index)
    if column.dtype.kind in "biuf":
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan), column.index)
    if table.separator is None and pd.api.types.infer_dtype(column) != "string":
        return column.astype(object).where(column.notna())
    text = column.astype("string[pyarrow]").fillna("").str.strip()
    # Lists of numbers, such as 1,5 beside 2,3,7, must not be taken for decimals.
    if not text.str.contains(r"\d,\d{1,2},\d|\d\s*[|;]\s*\d").any():
        try:
            if (numbers := read_numbers(table, name, required=False)) is not None:
                return numbers
        except InputError:  # A word among a few numbers is one more class; among many, a slip.
            if text.nunique() > min(_FEW, len(text) / 2):
                read_numbers(table, name, required=True)
    codes = text.str.fullmatch("[A-Z]{0,4}").all()  # Among codes, NA is a place and not R's gap.
    gaps = text.str.lower().isin(_NO_LABEL if codes else [*_NO_LABEL, "na"])
    return _one_spelling(text).astype(object).mask(gaps)


def _one_spelling(text: "pd.Series[str]") -> "pd.Series[str]":
    """Words that differ only in letter case are one class, but Co and CO are two."""
    usual: dict[str, str] = {}
    spelling = {
        word: usual.setdefault(word.casefold(), word) if len(word) > 2 else word
        for word in map(str, text.value_counts().index)
    }
    return text.map(spelling)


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
