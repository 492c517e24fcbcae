"""A column's cells as text, lists or words, and which of them are missing."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.errors import InputError
from selfgraph.memory import require

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "?", "-", "\\n"})
"""The spellings of a missing value, in lower case."""
BRACKETED = r"(?s)^(?:\[.*\]|\{.*\}|\(.*\))$"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""A letter of a script that puts no spaces between words."""
BETWEEN_TAGS, BETWEEN_NUMBERS = "[|;,]", r"[,;|\s]"
_SEQUENCES = (list, tuple, set, frozenset, np.ndarray)


class CellError(InputError):
    """A cell cannot be parsed. A caller that knows its file and line adds them to the message."""

    def __init__(self, cell: object, complaint: str, remedy: str = "correct it") -> None:
        self.cell = str(cell)
        self.complaint = f"has {self.cell[:60]!r} {complaint}: {remedy}"
        super().__init__(f"The data {self.complaint}.")


class Cells(NamedTuple):
    """A column's distinct values, so that each is parsed once, and which one each row holds."""

    values: pa.Array
    codes: Array
    """−1 for a missing value."""

    def per_row(self, numbers: Array) -> Array:
        """Given a number for each distinct value, the number of each row."""
        rows: Array = np.append(numbers, np.nan)[self.codes]
        return rows


def as_text(column: pd.Series) -> Cells:
    """Trimmed text. An empty cell is null."""
    require(3 * column.nbytes + 32 * len(column))
    try:
        codes, values = pd.factorize(column)
    except TypeError, pa.ArrowException:  # Lists cannot be hashed.
        codes, values = pd.factorize(column.astype(object).map(_spelled, na_action="ignore"))
    text = as_arrow(values if pd.api.types.is_string_dtype(values) else values.map(_spelled))
    text = pc.utf8_trim_whitespace(text.cast(pa.large_string()))
    return Cells(pc.if_else(pc.equal(text, ""), None, text), codes)


def without_missing(text: pa.Array, but: Collection[str] = ()) -> pa.Array:
    """Null in place of `NA` and its like, `but` for the spellings that are words here."""
    missing = pc.is_in(pc.utf8_lower(text), pa.array(MISSING.difference(but), text.type))
    return pc.if_else(pc.or_(missing, pc.starts_with(text, "0000-00-00")), None, text)


def fraction_matching(text: pa.Array, pattern: str) -> float:
    """The fraction of these values in which the pattern is found."""
    return float(pc.mean(pc.match_substring_regex(text, pattern)).as_py() or 0)


def holds(column: pd.Series, *kinds: type) -> bool:
    """Whether it is a column of objects, some of them of these classes."""
    return column.dtype == object and any(issubclass(t, kinds) for t in set(map(type, column)))


def is_nested(column: pd.Series) -> bool:
    """Whether its cells are lists, vectors or sparse vectors."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return bool(pa.types.is_nested(column.dtype.pyarrow_dtype))
    return holds(column, *_SEQUENCES)


def real_lists(column: pd.Series) -> pa.Array | None:
    """The column as Arrow lists or maps, if it holds such things and all are of one type."""
    if not is_nested(column) or holds(column, str):  # Arrow would split a string into letters.
        return None
    try:
        return as_arrow(column)
    except pa.ArrowException, TypeError:
        return None


def as_lists(column: pd.Series, separator: str) -> Cells:
    """Real lists, or text split at the pattern `separator`, without its brackets and quotes."""
    if (lists := real_lists(column)) is not None:
        return Cells(lists, np.arange(len(lists)))
    text, codes = as_text(column)
    return Cells(split(without_missing(text), separator), codes)


def split(text: pa.Array, separator: str) -> pa.Array:
    bracketed = pc.match_substring_regex(text, BRACKETED)
    inner = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(text, 1, -1))
    # A quoted item may hold the separator, and NumPy puts no comma between items.
    quoted = pc.match_substring_regex(inner, r"""(?s)^['"].*['"],?$""")
    quoted_items = pc.utf8_trim(pc.if_else(pc.and_(bracketed, quoted), inner, None), "'\",")
    bare_items = pc.if_else(pc.and_not(bracketed, pc.or_(quoted, pc.equal(inner, ""))), inner, None)
    return pc.coalesce(
        pc.split_pattern_regex(quoted_items, r"""['"](?:\s*,\s*|\s+)['"]"""),
        pc.split_pattern_regex(bare_items, rf"\s*(?:,|{separator})\s*"),
        pc.split_pattern_regex(pc.if_else(bracketed, None, text), rf"\s*(?:{separator})\s*"),
    )


def sample_rows(size: int, count: int = 20_000) -> Array:
    """At most `count` rows, the same ones every time."""
    if size <= count:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).choice(size, count, replace=False))


def as_arrow(values: pd.Series | pd.Index) -> pa.Array:
    array = pa.array(values, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _spelled(cell: object) -> str:
    if isinstance(cell, set | frozenset):
        return str(sorted(map(str, cell)))
    return str([str(item) for item in cell] if isinstance(cell, _SEQUENCES) else cell)
