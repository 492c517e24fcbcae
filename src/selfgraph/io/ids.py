"""Node ids: matched across tables, and given back as they came."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.errors import InputError
from selfgraph.graph import Array, RowNumbers, as_text
from selfgraph.io.numbering import number
from selfgraph.io.tables import Table
from selfgraph.io.tables.headers import GAPS
from selfgraph.wording import listed

# What a spreadsheet would run, after any apostrophes. Numbers and handles such as @ann are safe.
_FORMULA = r"^'*\s*[=+\-@]|^'*[\t\r]"
_HARMLESS = r"^'*([+-]?\d+(\.\d+)?|@[\pL\pN_.]+)$"
_AS_FLOAT = r"^-?\d+\.0$|^\d(\.\d+)?e\+\d\d$"
_ROUNDED = r"^\d[.,]\d{1,5}E\+[12]\d$"


def decomposed(ids: pa.Array) -> pa.Array:
    """An "é" may be saved as one character or as two, and is one letter either way."""
    return pc.utf8_normalize(ids, "NFD") if pc.string_is_ascii(ids).false_count else ids


def escape_formulas(ids: pa.Array) -> tuple[pa.Array, int]:
    """Put an apostrophe before each id that a spreadsheet would run, and count them."""
    risky = _is_formula(ids)
    escaped = pc.utf8_replace_slice(ids.filter(risky), 0, 0, "'")
    return pc.replace_with_mask(ids, risky, escaped), risky.true_count


def unescape_formulas(ids: pa.Array) -> pa.Array:
    marked = pc.starts_with(ids, "'")
    if not marked.true_count:
        return ids
    return pc.if_else(pc.and_(marked, _is_formula(ids)), pc.utf8_slice_codeunits(ids, 1), ids)


def _is_formula(ids: pa.Array) -> pa.BooleanArray:
    return pc.and_not(
        pc.match_substring_regex(ids, _FORMULA), pc.match_substring_regex(ids, _HARMLESS)
    )


@dataclass(eq=False)
class Ids:
    """A column of ids, as integers or as text. The first three fields are a `Numbering`."""

    distinct: pa.Array
    codes: Array
    firsts: Array
    is_text: bool
    """Whether its source declared it text, so that "7" must not come back as 7."""

    @staticmethod
    def of(ids: Array) -> "Ids":
        """Ids that are known to be distinct."""
        rows, is_text = np.arange(len(ids), dtype=np.int32), ids.dtype.kind != "i"
        return Ids(as_text(ids) if is_text else pa.array(ids, pa.int64()), rows, rows, is_text)

    @cached_property
    def values(self) -> pa.Array:
        return self.distinct.take(self.codes)

    def prefixed(self, prefix: str) -> "Ids":
        text = pc.utf8_replace_slice(self.distinct.cast(pa.large_string()), 0, 0, prefix)
        return Ids(text, self.codes, self.firsts, is_text=True)


class IdColumn(Ids):
    """The ids in one column of a table."""

    def __init__(self, table: Table, name: str) -> None:
        column = table.frame[name]
        table.refuse(column.isna(), lambda _: f"has no id in {name!r}")
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(column.dtype.categories.dtype)
        is_text = table.separator is None and column.dtype.kind not in "iuf"
        super().__init__(*number(_as_arrow(column)), is_text)
        if pa.types.is_integer(self.distinct.type):
            return
        self.distinct = self.distinct.cast(pa.large_string())
        faults = {f"has no id in {name!r}": pc.equal(self.distinct, "")}
        if table.separator is not None:
            faults["has a quote left open in an id"] = pc.match_substring(self.distinct, "\n")
            self.distinct = unescape_formulas(self.distinct)
        for fault, bad in faults.items():
            if bad.true_count:
                rows = pd.Series(np.asarray(bad)[self.codes], column.index)
                table.refuse(rows, lambda _: fault)  # noqa: B023


def _as_arrow(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    kind = column.dtype.kind
    whole = kind == "u" or (kind == "f" and (column == column.round()).all())
    if kind == "i" or (whole and column.abs().max() < 2**63):
        return pa.array(column.to_numpy(np.int64))
    if kind != "U" and not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(str)
    return pa.array(column)


def match(columns: Sequence[Ids], *, by_row: bool = False) -> tuple[Array, list[Array]]:
    """The ids of all these columns as they first appear, and each column's places among them.

    The columns are read one after the other, or else `by_row`.
    """
    integers = all(pa.types.is_integer(column.distinct.type) for column in columns)
    parts = [
        part.distinct if integers else part.distinct.cast(pa.large_string()) for part in columns
    ]
    joined = pa.concat_arrays(parts)
    order = np.arange(len(joined))
    if by_row:
        order = np.concatenate([column.firsts for column in columns]).argsort(kind="stable")
    ids, codes, _ = number(joined.take(order))
    if not integers and (letters := decomposed(ids)) is not ids:
        same = number(letters)  # An id keeps the spelling that came first.
        ids, codes = ids.take(same.firsts), same.codes[codes]
    places = np.empty_like(codes)
    places[order] = codes
    shares = np.split(places, np.cumsum([len(part) for part in parts]))
    if not integers and not any(column.is_text for column in columns):
        ids = _undamaged(ids)
    del joined, order
    pa.default_memory_pool().release_unused()
    found = [share[column.codes] for share, column in zip(shares, columns, strict=False)]
    return ids.to_numpy(zero_copy_only=False, writable=True), found


def from_text(ids: Sequence[object] | Array) -> Array:
    """The ids that a file spells this way: integers if they all are, and otherwise text."""
    values = _undamaged(as_text(ids))
    return np.array(values.to_numpy(zero_copy_only=False))


def find_rows(wanted: Ids | Iterable[object], known: Ids) -> Array:
    """Each wanted id's row among the known ones, or −1. The integer 7 is the text "7".

    >>> find_rows(["7", "007"], Ids.of(np.array([3, 7]))).tolist()
    [1, -1]
    """
    if not isinstance(wanted, Ids):
        wanted = Ids.of(np.array([*map(str, wanted)], object))
    _, (_, places) = match([known, wanted])
    return np.where(places < len(known.codes), places, -1).astype(np.int64)


def told_apart(table: Table, name: str) -> Table:
    """With the second 7 in this column as `7#2`, and its first blank as `#1`."""
    cells = table.frame[name].convert_dtypes().astype("string").fillna("")
    turns = cells.groupby(cells).cumcount() + 1
    cells = cells.where((turns == 1) & (cells != ""), cells + "#" + turns.astype("string"))
    return replace(table, frame=table.frame.assign(**{name: cells}))


def refuse_mixed_numbering(title: str, keys: Ids, ids: Array) -> None:
    """Row numbers match only keys that count rows too: real ids would equal them by chance."""
    if ids.dtype.kind != "i" or not len(ids):
        return
    numbers = as_integers(keys.distinct)
    if not pa.types.is_integer(numbers.type):
        numbers = numbers.filter(pc.match_substring_regex(numbers, r"^\d{1,18}$")).cast(pa.int64())
    if not len(numbers):
        return
    first, last = pc.min(numbers).as_py(), pc.max(numbers).as_py()
    if isinstance(ids, RowNumbers):
        mixed = first not in (0, ids.min()) or last > max(ids.max(), len(keys.distinct) - 1)
    else:  # A text file does not say what its ids are, but these are all one short.
        whole = (first, last, len(numbers)) == (1, len(ids), len(ids))
        mixed = whole and np.array_equal(ids, np.arange(len(ids)))
    if mixed:
        raise InputError(
            f"{title} has the ids {listed(keys.distinct[:3].to_pylist())}, which cannot be matched "
            "to rows that are counted from 0: give the input the same ids, or put those row "
            "numbers in this table, starting with 0."
        )


def rows_of(places: Array, size: int) -> Array:
    """For each of `size` ids, the row that `places` puts there, or -1."""
    rows = np.full(size, -1)
    rows[places] = np.arange(len(places))
    return rows


def as_integers(ids: pa.Array) -> pa.Array:
    """The ids as integers if every one prints back the same, and otherwise as they are."""
    try:
        ids[:100].cast(pa.int64())  # A cast that fails is slow, so it is tried on a few.
        integers = ids.cast(pa.int64())
    except pa.ArrowInvalid:
        return ids
    return integers if integers.cast(ids.type).equals(ids) else ids


def _undamaged(ids: pa.Array) -> pa.Array:
    if (integers := as_integers(ids)) is ids:
        _refuse_damaged_integers(ids)
    return integers


def _refuse_damaged_integers(ids: pa.Array) -> None:
    """R saves a gap as NA and 100000 as 1e+05, pandas 2 as 2.0, and Excel rounds long numbers."""
    if pc.match_substring_regex(ids[:100], rf"^-?\d+$|{_AS_FLOAT}|{_ROUNDED}").false_count > 1:
        return
    others = ids.filter(pc.invert(pc.match_substring_regex(ids, r"^-?\d+$")))
    if len(others) == 1 < len(ids) - 1 and (gap := others[0].as_py()).casefold() in GAPS:
        raise InputError(f"All ids are integers but {gap!r}, which marks a gap: remove its rows.")
    for rounded in others.filter(pc.match_substring_regex(others, _ROUNDED))[:1]:
        raise InputError(
            f"The id {rounded.as_py()!r} has lost digits, as long numbers do in a spreadsheet: "
            "export the ids again, as text."
        )
    if not pc.match_substring_regex(others, _AS_FLOAT).false_count:
        whole = others.cast(pa.float64()).cast(pa.int64(), safe=False).cast(ids.type)
        for row in np.flatnonzero(pc.is_in(whole, ids))[:1]:
            raise InputError(
                f"The ids {whole[row].as_py()!r} and {others[row].as_py()!r} look like one node: "
                "save every id as an integer."
            )
