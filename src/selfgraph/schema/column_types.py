"""Which type of feature a column is. Its data type decides where it can, and else its values."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells import text
from selfgraph.cells.dates import DATE, are_compact_dates
from selfgraph.cells.numbers import (
    NUMBER,
    as_numbers,
    flags_as_digits,
    has_leading_zeros,
    is_text,
    parse_numbers,
    plain_numbers,
)
from selfgraph.cells.terms import Bags
from selfgraph.cells.text import BETWEEN_NUMBERS, BETWEEN_TAGS, CellError, fraction_matching
from selfgraph.memory import require
from selfgraph.schema import names
from selfgraph.schema.table import Table

MAX_CATEGORIES = 2**10
_SAMPLE_ROWS = 2_000
_MIN_ROWS = 10  # In fewer rows, values may all differ by chance.
_MIN_SHARED_FRACTION = 0.2  # Of the cells, which must have a term in common with another cell.
_MAX_TAG_WORDS = 4
_MAX_SLIPS = 5  # More words than this among a sample of numbers are there on purpose.
_CODE = re.compile(r"[a-z].*\d.*|\d+(?:[a-z][a-z\d]*|[-/][a-z\d/-]+)", re.IGNORECASE)
_NUMBERS = rf"^[\[({{]?\s*(?:(?:{NUMBER}|nan|NaN)(?:{BETWEEN_NUMBERS}+|[\])}}]$|$))*[\])}}]?$"


def infer_types(table: Table, wanted: list[str], chosen: Collection[str] = ()) -> dict[str, str]:
    """The type of each `wanted` column. The `chosen` are used even if they look like ids."""
    types = dict.fromkeys(table.matrices, "vector") | _plain_numbers(table.frame)
    for name in (name for name in wanted if name not in types):
        require(32 * len(table))
        found = _infer_type(table.frame[name], table.decimal_comma, table.in_database)
        if name in chosen and found in ("number", "serial"):
            found = "category" if names.OTHER_ID.fullmatch(name) else "number"
        elif name not in chosen and _are_identifiers(table.frame[name], found):
            found = "identifier"
        types[name] = found
    return {name: types[name] for name in wanted}


def tag_separator(column: pd.Series) -> str:
    """The pattern at which a column of tags is split."""
    if (lists := text.real_lists(sample := _sample(column))) is not None:
        return BETWEEN_NUMBERS if _is_numeric(lists.type.value_type) else BETWEEN_TAGS
    values = _known(text.as_text(sample).values)
    if _nearly_all(values, _NUMBERS):
        return BETWEEN_NUMBERS
    return _recurring_separator(values) or BETWEEN_TAGS


def _plain_numbers(frame: pd.DataFrame) -> dict[str, str]:
    """The numeric columns that their first rows show to be no serial numbers, ids or dates.

    They are found all at once, as a table may have 50,000 of them.
    """
    numeric = [kind.kind in "biuf" for kind in frame.dtypes]
    top = frame.iloc[:100, numeric]
    values = np.sort(top.to_numpy(np.float64, na_value=np.nan), axis=0)
    with np.errstate(invalid="ignore"):
        plain = (values % 1 > 0).any(0) | ((values[1:] == values[:-1]) & (values[1:] < 1e7)).any(0)
    return {name: "number" for name in top.columns[plain] if not names.OTHER_ID.fullmatch(name)}


def _infer_type(column: pd.Series, decimal_comma: bool, in_database: bool) -> str:
    if column.dtype.kind in "biufm":
        return _type_of_numbers(column.name, as_numbers(column))
    if is_text(column) and (plain := plain_numbers(pa.array(column), decimal_comma)) is not None:
        return _type_of_numbers(column.name, plain)
    sample = _sample(column)
    if column.dtype.kind == "M" or text.holds(sample, date):
        return "date"
    if (lists := text.real_lists(sample)) is not None:
        return _type_of_nested(lists)
    if column.dtype.kind in "cS" or text.holds(sample, dict, bytes):
        return "ignore"
    cells = text.as_text(sample)
    if column.dtype == "category" and len(cells.values) <= MAX_CATEGORIES:
        return "category"
    values, rows = _known(cells.values), _known(cells.values.take(cells.codes))
    if not len(values) and len(sample) < column.count():  # The sample held only the likes of NA.
        every = text.as_text(column)
        filled = every.per_row(np.asarray(text.without_missing(every.values).is_valid())) == 1
        return _infer_type(column[filled], decimal_comma, in_database) if filled.any() else "number"
    if not len(values) or _are_initials(values):
        return "number"
    if _are_numbers(rows, decimal_comma):
        if column.dtype == "category" or _are_codes(_known(text.as_text(column).values)):
            return "category"
        with suppress(CellError):
            return _type_of_numbers(column.name, as_numbers(column, decimal_comma))
        few_values = 4 * len(cells.values) <= len(sample)
        many_words = parse_numbers(rows, decimal_comma).numbers.null_count > _MAX_SLIPS
        # If it is a number, building the graph reports the word, with its line.
        return "category" if in_database and (few_values or many_words) else "number"
    if fraction_matching(rows, DATE) > 0.5:
        return "date"
    if _nearly_all(values, _NUMBERS):
        return _type_of_number_lists(text.split(values, BETWEEN_NUMBERS))
    if _recurring_separator(values):
        return "tags"
    return "text" if _is_prose(values, cells.codes) else "category"


def _sample(column: pd.Series) -> pd.Series:
    column = column.dropna() if column.hasnans else column
    return column.iloc[text.sample_rows(len(column), _SAMPLE_ROWS)]


def _known(values: pa.Array) -> pa.Array:
    return text.without_missing(values).drop_null()


def _nearly_all(values: pa.Array, pattern: str) -> bool:
    """Whether all match, or so many that the others are mistakes, to be refused by name."""
    found = fraction_matching(values, pattern)
    return found == 1 or (found >= 0.9 and len(values) > 50)


def _type_of_numbers(name: object, numbers: Array) -> str:
    """Serial numbers never repeat, and are named so or lie too close together for chance."""
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) and are_compact_dates(numbers):
        return "date"
    count = len(numbers)
    if count < 2 or (numbers % 1).any() or len(pd.unique(numbers[:1000])) < min(count, 1000):
        return "number"
    span = np.ptp(numbers) + 1
    # Chance would give about count² / (2 span) equal pairs.
    packed = count >= _MIN_ROWS and (span == count or count**2 / (2 * span) >= 8)
    serial = (packed or names.SERIAL.fullmatch(str(name))) and len(pd.unique(numbers)) == count
    return "serial" if serial else "number"


def _are_initials(values: pa.Array) -> bool:
    """Whether they are flags spelled Y and N, or T and F. Other letters may be sexes or atoms."""
    words = set(pc.utf8_lower(values[:20]).to_pylist()) - {"yes", "no", "true", "false"}
    return words in ({"y", "n"}, {"t", "f"})


def _are_numbers(rows: pa.Array, decimal_comma: bool) -> bool:
    """Whether most are numbers, and the rest are not lists of them; or whether all are flags."""
    if fraction_matching(rows, r"\d") <= 0.5:
        return fraction_matching(flags_as_digits(rows), "^[01]$") == 1
    others = rows.filter(parse_numbers(rows, decimal_comma).numbers.is_null())
    return 2 * len(others) < len(rows) and fraction_matching(others, _NUMBERS) < 1


def _are_codes(values: pa.Array) -> bool:
    """Whether digits have leading zeros, or stand beside the likes of 12A, B7 or 12345-6789."""
    parsed = parse_numbers(values).numbers.is_valid()
    mixed = any(map(_CODE.fullmatch, values.filter(pc.invert(parsed)).to_pylist()))
    return has_leading_zeros(values) or (
        mixed and not fraction_matching(values.filter(parsed), r"\D")
    )


def _type_of_nested(lists: pa.Array) -> str:
    item = lists.type.item_type if pa.types.is_map(lists.type) else None
    if item is not None:
        return "vector" if _is_numeric(item) else "ignore"
    if (item := getattr(lists.type, "value_type", None)) is None or pa.types.is_nested(item):
        return "ignore"
    if not _is_numeric(item):
        return "tags"
    return "vector" if pa.types.is_fixed_size_list(lists.type) else _type_of_number_lists(lists)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or kind == pa.bool_())


def _type_of_number_lists(lists: pa.Array) -> str:
    """Lists of numbers are vectors, unless they look like sets of whole numbers."""
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    lengths, items = lengths[lengths > 0], pc.list_flatten(lists)
    parsed = items.cast("double", False) if _is_numeric(items.type) else parse_numbers(items)[0]
    numbers = np.nan_to_num(np.asarray(parsed))
    whole = (numbers % 1 == 0).all()
    if len(lengths) and (lengths == lengths[0]).all():
        repeats = (np.diff(np.sort(numbers.reshape(len(lengths), -1))) == 0).any()
        if repeats or (numbers < 0).any() or pa.types.is_floating(items.type):
            return "vector"
    if whole:
        return "tags"
    # The encoder names a cell of another length. Ragged measurements are of no use.
    return "vector" if np.bincount(lengths).max() >= 0.9 * len(lengths) else "ignore"


def _recurring_separator(values: pa.Array) -> str | None:
    """The pattern at which cells split into short pieces that recur."""
    if fraction_matching(values, text.BRACKETED) >= 0.9:
        return BETWEEN_TAGS
    for separator in (r"\|", ";", "[,，、]"):
        if fraction_matching(values, separator) >= 0.05:
            pieces = pc.utf8_lower(pc.list_flatten(text.split(values, separator)))
            counts = np.asarray(pc.value_counts(pieces).field("counts"))
            # Prose has commas too, so they need better evidence.
            recur = np.sum(counts == 1) < len(pieces) * (0.5 if "," in separator else 0.9)
            if recur and pc.mean(pc.count_substring(pieces, " ")).as_py() < _MAX_TAG_WORDS / 2:
                return separator
    return None


def _is_prose(values: pa.Array, codes: Array) -> bool:
    """Whether cells have several words, and are long or seldom repeat. Digits are no words."""
    if min(fraction_matching(values, p) for p in (rf"\s|{text.UNSPACED}", r"\pL")) < 0.2:
        return False
    words = pc.mean(pc.list_value_length(pc.utf8_split_whitespace(values))).as_py()
    letters = pc.mean(pc.count_substring_regex(values, text.UNSPACED)).as_py()
    seldom = np.sum(np.bincount(codes) == 1) > 0.2 * len(codes)
    return bool(seldom or words > _MAX_TAG_WORDS or letters > 2 * _MAX_TAG_WORDS)


def _are_identifiers(column: pd.Series, kind: str) -> bool:
    """Whether few cells share a term with another, as with handles, addresses and hashes."""
    bags_of: dict[str, Callable[[pd.Series], Bags]] = {
        "category": Bags.of_categories,
        "text": Bags.of_words,
        "tags": partial(Bags.of_tags, separator=BETWEEN_TAGS),
    }

    def are_distinct(cells: pd.Series) -> bool:
        bags = bags_of[kind](cells)
        if bags.filled < _MIN_ROWS:
            return len(cells) < len(column)
        alike = np.count_nonzero(bags.matrix @ bags.shared.astype(np.float32))
        return bool(alike < _MIN_SHARED_FRACTION * bags.filled)

    # A sample soon shows that terms are shared, but only all rows show that they are not.
    return kind in bags_of and are_distinct(column.head(500)) and are_distinct(column)
