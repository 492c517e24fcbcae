"""Ids as integers or text, so that each comes back as it was given."""

from collections.abc import Sequence
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.distinct import factorize
from selfgraph.cells.numbers import is_text
from selfgraph.cells.text import MISSING
from selfgraph.errors import InputError
from selfgraph.memory import require

_AS_FLOAT = r"^-?\d+\.0$|^\d(\.\d+)?e\+\d\d$"
_ROUNDED = r"^\d[.,]\d{1,5}E\+[12]\d$"


def as_ids(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    """A column without missing values, as int64 if it holds whole numbers and else as strings."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.dtype.categories.dtype)
    kind = column.dtype.kind
    whole = kind == "u" or (kind == "f" and (column == column.round()).all())
    if kind == "i" or (whole and column.abs().max() < 2**63):
        return pa.array(column.to_numpy(np.int64))
    return pa.array(column) if is_text(column) else spelled(column.to_numpy(object))


def factorize_ids(column: pd.Series, parse: bool) -> tuple[pa.Array, Array]:
    """Its distinct ids, and each row's place among them. `parse` applies `as_integers`."""
    whole = None
    if column.dtype.kind == "f":  # How one float is spelled depends on all the others.
        require(4 * column.nbytes)
        whole = as_ids(column)

    def read(rows: slice) -> pa.Array:
        ids = as_ids(column.iloc[rows]) if whole is None else whole[rows]
        return as_integers(ids) if parse else ids

    return factorize(len(column), read)


def spelled(ids: Sequence[object] | Array) -> pa.Array:
    """Each id as a string."""
    if pd.api.types.infer_dtype(ids, skipna=False) == "string":
        return pa.array(ids, pa.large_string())
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
        return pa.array(ids).cast(pa.large_string())
    return pa.array(map(_spelled, ids), pa.large_string())


def prefixed(ids: pa.Array, node_type: str) -> pa.Array:
    """Ids such as `film:31`."""
    return pc.utf8_replace_slice(ids.cast(pa.large_string()), 0, 0, f"{node_type}:")


def joined(heads: pa.Array, tails: pa.Array) -> pa.Array:
    """Ids `head:tail`."""
    text = pa.large_string()
    return pc.binary_join_element_wise(heads.cast(text), tails.cast(text), pa.scalar(":", text))


def normalized(ids: pa.Array) -> pa.Array:
    """An "é" may be saved as one character or as two, and is one letter either way."""
    return pc.utf8_normalize(ids, "NFD") if pc.string_is_ascii(ids).false_count else ids


def as_integers(ids: pa.Array) -> pa.Array:
    """The ids as integers if every one prints back the same, and otherwise as they are."""
    if pa.types.is_integer(ids.type):
        return ids
    try:
        ids[:100].cast(pa.int64())  # A cast that fails is slow, so it is tried on a few.
        integers = ids.cast(pa.int64())
    except pa.ArrowInvalid:
        return ids
    return integers if integers.cast(ids.type).equals(ids) else ids


def from_text(ids: Sequence[object] | Array | pa.Array) -> Array:
    """The ids that a file spells this way: integers if they all are, and otherwise text."""
    text = ids if isinstance(ids, pa.Array) else spelled(ids)
    if not pa.types.is_integer((values := as_integers(text)).type):
        _refuse_damaged_integers(text)
    return np.array(values.to_numpy(zero_copy_only=False))


def with_repeats_numbered(column: pd.Series) -> pd.Series:
    """Distinct ids: the second 7 becomes `7#2`, and the first blank `#1`."""
    cells = column.convert_dtypes().astype("string").fillna("")
    turns = cells.groupby(cells).cumcount() + 1
    return cells.where((turns == 1) & (cells != ""), cells + "#" + turns.astype("string"))


def _spelled(value: object) -> str:
    """Databases export an integer key as a decimal with ten zeros, and a UUID as 16 bytes."""
    if isinstance(value, Decimal) and value == int(value):
        return str(int(value))
    return str(UUID(bytes=value) if isinstance(value, bytes) and len(value) == 16 else value)


def _refuse_damaged_integers(ids: pa.Array) -> None:
    """R saves 100000 as 1e+05 and a gap as NA, pandas 2 as 2.0, and Excel rounds long ids."""
    if pc.match_substring_regex(ids[:100], rf"^-?\d+$|{_AS_FLOAT}|{_ROUNDED}").false_count > 1:
        return
    others = ids.filter(pc.invert(pc.match_substring_regex(ids, r"^-?\d+$")))
    if len(others) == 1 < len(ids) - 1 and (word := others[0].as_py()).casefold() in MISSING:
        raise InputError(
            f"All ids are integers but {word!r}, which marks a missing value: remove its rows."
        )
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
