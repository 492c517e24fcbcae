"""What kind of column is this? Its type decides where it can, and otherwise its values do."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.features.columns import cells
from selfgraph.features.columns.cells import BRACKETED
from selfgraph.features.columns.dates import Dates, are_compact_dates
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Keep, Unusable
from selfgraph.features.columns.numbers import is_serial, sample_of
from selfgraph.features.columns.terms import UNSPACED, Category, Tags, Text
from selfgraph.features.columns.vectors import BETWEEN_NUMBERS, SparseVector, Vector
from selfgraph.features.given import Scaling
from selfgraph.graph import Array
from selfgraph.spelling import DATE, NUMBER, UNIT, are_codes, flags_as_digits, parse_numbers, share

_LOOK_AT = 2_000  # Distinct values.
_PHRASE = 4  # Words. A category or a tag is seldom longer.
_RARE = 0.2  # A share of cells.
_ANY_SEPARATOR = "[|;,]"
_NUMBERS = rf"^[\[({{]?\s*(?:(?:{NUMBER}|nan|NaN)(?:{BETWEEN_NUMBERS}+|[\])}}]$|$))*[\])}}]?$"
_LOCAL_NUMBER = r"^-?\d+(?:[ .,']\d{3})*(?:[.,]\d+)?$"  # Such as 1.234,5.


def fit_column(column: pd.Series, rows: Array, scaling: Scaling, keep: Keep) -> Encoding | Array:
    """The column's encoding; or, as numbers are encoded together, a sample of those in `rows`."""
    if column.dtype.kind in "biufm":
        return _numbers(column, rows, scaling, keep)
    if column.isna().all():
        raise Unusable("blank")
    if column.dtype.kind == "M":
        return Dates.fit(column)
    if (lists := cells.real_lists(column)) is not None:
        return _nested(column, lists, scaling, keep)
    if column.dtype.kind == "c" or isinstance(column.dropna().iloc[0], dict | bytes):
        raise Unusable("an unsupported type")
    text = cells.as_text(column)
    if _is_categorical(column) and len(text.values) <= Category.most:
        return Category.fit(column, keep)
    values = text.values.drop_null()
    values = values.take(cells.sample_rows(len(values), _LOOK_AT))
    known = cells.without_gaps(values).drop_null()
    if not len(known):
        return Category.fit(column, keep)
    # Rows are counted too, for a stray word may be one of only a few distinct values.
    places = text.codes[cells.sample_rows(len(column), _LOOK_AT)]
    filled = text.values.take(places[places >= 0])
    filled = pa.concat_arrays([known, cells.without_gaps(filled).drop_null()])
    if cells.are_initials(known) or _are_numbers(known) or _are_numbers(filled):
        # A zero in front marks a code, such as a postcode.
        codes = share(known, r"^0\d+$") or _is_categorical(column)
        return Category.fit(column, keep) if codes else _numbers(column, rows, scaling, keep)
    if any(_all(share(each, DATE), each) for each in (known, filled)):
        return Dates.fit(column)
    if share(known, _LOCAL_NUMBER) == 1 and share(known, ","):
        unclear = known.filter(pc.match_substring(known, ","))[0]
        cells.refuse(column, unclear, "and its like, which may be numbers or lists")
    if _all(share(known, _NUMBERS), known):
        return _lists(column, cells.split(known, BETWEEN_NUMBERS), scaling, keep)
    if separator := _tag_separator(known):
        return Tags.fit(column, keep, separator)
    return _words(column, values, keep)


def _all(found: float, values: pa.Array) -> bool:
    """All; or so nearly all of many that the others are mistakes, to be refused by name."""
    return found == 1 or (found >= 0.9 and len(values) > 50)


def _are_numbers(text: pa.Array) -> bool:
    numbers = parse_numbers(flags_as_digits(text)).numbers
    if not share(text, UNIT):  # With no unit or file's separator to go by, 1,5 may be a list.
        numbers = pc.if_else(pc.match_substring(text, ","), None, numbers)
    return _all(pc.mean(numbers.is_valid()).as_py() or 0, text) and not are_codes(text, numbers)


def _is_categorical(column: pd.Series) -> bool:
    arrow = getattr(column.dtype, "pyarrow_dtype", pa.null())
    return isinstance(column.dtype, pd.CategoricalDtype) or pa.types.is_dictionary(arrow)


def _numbers(column: pd.Series, rows: Array, scaling: Scaling, keep: Keep) -> Encoding | Array:
    sample = sample_of(column, rows)
    if not len(sample):
        raise Unusable("blank")
    if scaling != "auto":  # The user has said what to do with numbers.
        return sample
    if are_compact_dates(sample):
        return Dates.fit(column)
    if not keep.identifiers and is_serial(column, sample):
        raise Unusable("serial numbers")
    return sample


def fit_lone_number(column: pd.Series) -> Encoding:
    """A column with one value, such as a tick, may still tell rows apart by its gaps."""
    if not np.isnan(cells.as_numbers(column)).any():
        raise Unusable(CONSTANT)
    return Category.fit(column, Keep())


def _nested(column: pd.Series, lists: pa.Array, scaling: Scaling, keep: Keep) -> Encoding:
    if pa.types.is_map(lists.type) and _is_numeric(lists.type.item_type):
        return SparseVector.fit(column, scaling)
    item = getattr(lists.type, "value_type", None)
    if item is None or pa.types.is_nested(item):
        raise Unusable("an unsupported type")
    if not _is_numeric(item):
        return Tags.fit(column, keep, _ANY_SEPARATOR)
    if pa.types.is_fixed_size_list(lists.type):
        return Vector.fit(column, scaling)
    return _lists(column, lists.take(cells.sample_rows(len(lists))), scaling, keep)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or kind == pa.bool_())


def _lists(column: pd.Series, lists: pa.Array, scaling: Scaling, keep: Keep) -> Encoding:
    """Lists of numbers are vectors, unless they look like sets of whole numbers."""
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    lengths, items = lengths[lengths > 0], pc.list_flatten(lists)
    parsed = items.cast("double", False) if _is_numeric(items.type) else parse_numbers(items)[0]
    numbers = np.nan_to_num(np.asarray(parsed))
    whole = (numbers % 1 == 0).all()
    if len(lengths) and (lengths == lengths[0]).all():
        repeats = (np.diff(np.sort(numbers.reshape(len(lengths), -1))) == 0).any()
        if repeats or not whole or (numbers < 0).any() or pa.types.is_floating(items.type):
            return Vector.fit(column, scaling)
    if whole:
        return Tags.fit(column, keep, BETWEEN_NUMBERS)
    if np.bincount(lengths).max() >= 0.9 * len(lengths):
        return Vector.fit(column, scaling)  # It names the cell of another length.
    raise Unusable("lists of measurements that differ in length")


def _tag_separator(values: pa.Array) -> str | None:
    """The pattern at which cells split into short pieces that recur."""
    if share(values, BRACKETED) >= 0.9:
        return _ANY_SEPARATOR
    for separator in (r"\|", ";", "[,，、]"):
        if share(values, separator) >= _RARE / 4:
            pieces = pc.utf8_lower(pc.list_flatten(cells.split(values, separator)))
            counts = np.asarray(pc.value_counts(pieces).field("counts"))
            # Prose has commas too, so they need better evidence.
            recur = np.sum(counts == 1) < len(pieces) * (0.5 if "," in separator else 0.9)
            if recur and pc.mean(pc.count_substring(pieces, " ")).as_py() < _PHRASE / 2:
                return separator
    return None


def _words(column: pd.Series, values: pa.Array, keep: Keep) -> Encoding:
    """Free text if its cells have several words and are long or seldom repeat; else categories."""
    # Groups of digits, as in a telephone number, are no words.
    if share(values, rf"\s|{UNSPACED}") >= _RARE and share(values, r"\pL") >= _RARE:
        bags = Category.bags(column, "")
        seldom = np.sum(bags.counts == 1) > _RARE * bags.filled or len(bags.terms) > Category.most
        spaced = pc.mean(pc.list_value_length(pc.utf8_split_whitespace(values))).as_py()
        long = spaced > _PHRASE or pc.mean(pc.count_substring_regex(values, UNSPACED)).as_py() > 8
        if seldom or long:
            return Text.fit(column, keep)
    return Category.fit(column, keep)
