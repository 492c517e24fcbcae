"""The values of a database's keys, in a form in which 7, 7.0 and "7" are equal."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.ids import as_ids, as_integers, normalized
from selfgraph.cells.text import MISSING, without_missing

_TEXT = pa.large_string()
_CODES = ("na", "nan", "nat", "none")  # Among codes, these are Namibia and the like.


def key_values(columns: Sequence[pd.Series], from_text: bool) -> pa.Array:
    """Integers if possible and otherwise text, with nulls. Several columns are joined by commas."""
    parts = [_column_values(column, from_text) for column in columns]
    if len(parts) == 1:
        return parts[0]
    escaped = (pc.replace_substring_regex(part.cast(_TEXT), r"[\\,]", r"\\\0") for part in parts)
    return pc.binary_join_element_wise(*escaped, pa.scalar(",", _TEXT))


def comparable(first: pa.Array, second: pa.Array) -> tuple[pa.Array, pa.Array]:
    return (first, second) if first.type == second.type else (first.cast(_TEXT), second.cast(_TEXT))


def rows_of(values: pa.Array, keys: pa.Array) -> Array:
    """For each value, the first row of `keys` that has it, or −1."""
    return np.array(pc.index_in(*comparable(values, keys), skip_nulls=True).fill_null(-1), np.int64)


def is_unique(values: pa.Array) -> bool:
    """Whether there is no null, and none repeats. The first values nearly always settle it."""
    parts = values[:1000], values
    return not values.null_count and all(len(pc.unique(part)) == len(part) for part in parts)


def _column_values(column: pd.Series, from_text: bool) -> pa.Array:
    present = column.notna().to_numpy()
    if not present.any():
        return pa.nulls(len(column), pa.int64())
    values = as_ids(column[present])
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if not pa.types.is_integer((values := as_integers(values)).type):
        text = values.cast(_TEXT)
        # Pandas saves a column of integers with gaps as 1.0, 2.0 and so on.
        digits = pc.replace_substring_regex(without_missing(text), r"^(\d+)\.0$", r"\1")
        if not pa.types.is_integer((values := as_integers(digits)).type):
            words = _CODES if from_text else MISSING - {"", "\\n"}
            values = normalized(without_missing(text, but=words))
    return values if present.all() else values.take(pa.array(present.cumsum() - 1, mask=~present))
