"""A column's cells as text, numbers or lists, whichever type it came in."""

from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.spelling import flags_as_digits, parse_numbers, share

BRACKETED = r"(?s)^(?:\[.*\]|\{.*\}|\(.*\))$"

_SAMPLE = 20_000
_GAP = r"(?i)^(?:na|n/a|#n/a|nan|nat|null|none|\?|-|\\n|0000-00-00.*)$"
_FLAG = "(?i)^(?:true|false|yes|no|[tfyn])$"
_SEQUENCES = (list, tuple, set, frozenset, np.ndarray)


class Cells(NamedTuple):
    """A column's distinct values, so that each is parsed once, and which one each row holds."""

    values: pa.Array
    codes: Array
    """−1 for a gap."""

    def spread(self, numbers: Array) -> Array:
        """One number for each value becomes one for each row."""
        spread: Array = np.append(numbers, np.nan)[self.codes]
        return spread


def as_text(column: pd.Series) -> Cells:
    """Trimmed text. An empty cell is null."""
    try:
        codes, values = pd.factorize(column)
    except (TypeError, pa.ArrowException):  # Lists, which cannot be hashed.
        codes, values = pd.factorize(column.astype(object).map(_spelled, na_action="ignore"))
    text = arrow(values if pd.api.types.is_string_dtype(values) else values.map(_spelled))
    text = pc.utf8_trim_whitespace(text.cast(pa.large_string()))
    return Cells(pc.if_else(pc.equal(text, ""), None, text), codes)


def without_gaps(text: pa.Array) -> pa.Array:
    """Among numbers, dates and lists, `NA` and its like are gaps. Among words it is Namibia."""
    return pc.if_else(pc.match_substring_regex(text, _GAP), None, text)


def as_numbers(column: pd.Series) -> Array:
    """Floats, with NaN for gaps, which may share memory with the column."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    cells = as_text(column)
    text = without_gaps(cells.values)
    numbers, *others = parse_numbers(flags_as_digits(text, initials=share(text, _FLAG) > 0.5))
    if len(strays := text.filter(pc.is_null(numbers)).drop_null()):
        raise InputError(
            f"Numbers are needed in {column.name!r}, which has {str(strays[0])[:60]!r}: "
            "correct it, or leave the column out."
        )
    for other in others:
        if (at := pc.index(other.is_valid(), True).as_py()) >= 0:
            either = f"{numbers[at].as_py():g} or {other[at].as_py():g}"
            refuse(column, text[at], f"and its like, which may be {either}")
    return cells.spread(np.asarray(numbers))


def are_initials(text: pa.Array) -> bool:
    """Whether they are flags spelled Y and N, or T and F. Other letters may be sexes or atoms."""
    words = set(pc.utf8_lower(text).to_pylist()) - {"yes", "no", "true", "false"}
    return words in ({"y", "n"}, {"t", "f"})


def real_lists(column: pd.Series) -> pa.Array | None:
    """The column as Arrow lists or maps, if it holds such things and all are of one type."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return arrow(column) if pa.types.is_nested(column.dtype.pyarrow_dtype) else None
    if column.dtype != object or not isinstance(next(iter(column.dropna()), 0), _SEQUENCES):
        return None
    if any(issubclass(kind, str) for kind in set(map(type, column.to_numpy()))):
        return None  # Arrow would take it for a list of letters.
    try:
        return arrow(column)
    except (pa.ArrowException, TypeError):
        return None


def as_lists(column: pd.Series, separator: str) -> Cells:
    """Real lists, or text split at the pattern `separator`, without its brackets and quotes."""
    if (lists := real_lists(column)) is not None:
        return Cells(lists, np.arange(len(lists)))
    text, codes = as_text(column)
    return Cells(split(without_gaps(text), separator), codes)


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


def sample_rows(size: int, most: int = _SAMPLE) -> Array:
    """The rows to judge a column by."""
    if size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).choice(size, most, replace=False))


def arrow(values: pd.Series | pd.Index) -> pa.Array:
    array = pa.array(values, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def refuse(column: pd.Series, cell: object, complaint: str) -> NoReturn:
    raise InputError(
        f"The column {column.name!r} has {str(cell)[:60]!r} {complaint}: "
        "correct it, or leave the column out."
    )


def _spelled(cell: object) -> str:
    if isinstance(cell, set | frozenset):
        return str(sorted(map(str, cell)))
    return str([str(item) for item in cell] if isinstance(cell, _SEQUENCES) else cell)
