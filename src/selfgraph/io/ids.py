"""Node ids: matched across tables, and given back as they came."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.headers import GAPS
from selfgraph.io.tables import Table

# What a spreadsheet would run, after any apostrophes. Numbers and handles such as @ann are safe.
_FORMULA = r"^'*\s*[=+\-@]|^'*[\t\r]"
_HARMLESS = r"^'*([+-]?\d+(\.\d+)?|@[\pL\pN_.]+)$"


def escape_formulas(ids: pa.Array) -> tuple[pa.Array, int]:
    """Put an apostrophe before each id that a spreadsheet would run, and count them."""
    risky = _is_formula(ids)
    return pc.replace_with_mask(ids, risky, pc.utf8_replace_slice(ids.filter(risky), 0, 0, "'")), (
        risky.true_count
    )


def unescape_formulas(ids: pa.Array) -> pa.Array:
    marked = pc.starts_with(ids, "'")
    if not marked.true_count:
        return ids
    return pc.if_else(pc.and_(marked, _is_formula(ids)), pc.utf8_slice_codeunits(ids, 1), ids)


def _is_formula(ids: pa.Array) -> pa.BooleanArray:
    return pc.and_not(
        pc.match_substring_regex(ids, _FORMULA), pc.match_substring_regex(ids, _HARMLESS)
    )


class IdColumn:
    """One column of ids, as integers or as text."""

    def __init__(self, table: Table, name: str) -> None:
        column = table.frame[name]
        self.is_text = table.separator is None and column.dtype.kind not in "iuf"
        """Whether its source declared it text, so that "7" must not come back as 7."""
        table.refuse(column.isna(), lambda _: f"has no id in {name!r}")
        if column.dtype.kind == "i":
            self.values = pa.array(column.to_numpy(np.int64))
            return
        if (
            column.dtype.kind == "f"
            and (column == column.round()).all()
            and column.abs().max() < 2**63
        ):
            self.values = pa.array(column.to_numpy(np.int64))
            return
        if table.separator is None:
            column = column.astype(str)
        table.refuse(column == "", lambda _: f"has no id in {name!r}")
        self.values = pa.chunked_array(pa.array(column)).cast(pa.large_string()).combine_chunks()
        if table.separator is not None:
            broken = pc.match_substring(self.values, "\n").to_numpy(zero_copy_only=False)
            table.refuse(
                pd.Series(broken, column.index), lambda _: "has a quote left open in an id"
            )
            self.values = unescape_formulas(self.values)

    def text(self) -> pa.Array:
        return self.values.cast(pa.large_string())


def number_nodes(
    listed: IdColumn | None, sources: IdColumn, targets: IdColumn
) -> tuple[Array, Array, Array]:
    """The ids in the node table's order and then as they first appear, and each edge's two ends."""
    columns = [column for column in (listed, sources, targets) if column is not None]
    integers = all(pa.types.is_integer(column.values.type) for column in columns)
    parts = [column.values if integers else column.text() for column in columns]
    encoded = pa.concat_arrays(parts).dictionary_encode()
    codes, distinct = encoded.indices.to_numpy(), encoded.dictionary
    if not integers and pc.string_is_ascii(distinct).false_count:
        # "é" may be saved as one character or as two. It is one id, spelled as it first came.
        same = pc.utf8_normalize(distinct, "NFD").dictionary_encode().indices.to_numpy()
        codes, distinct = same[codes], distinct.take(np.unique(same, return_index=True)[1])
    head, ends = np.split(codes, [len(codes) - 2 * len(sources.values)])
    ends = ends.reshape(2, -1)
    # Reading order is row by row, but the columns were numbered one after the other.
    order = pd.unique(np.concatenate([head, ends.T.ravel()]))
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order))
    ids = distinct.take(order)
    if not any(column.is_text for column in columns):
        ids = _as_integers(ids)
    return ids.to_numpy(zero_copy_only=False), place[ends[0]], place[ends[1]]


def _as_integers(ids: pa.Array) -> pa.Array:
    """The ids as integers if every one prints back the same, and otherwise as they are."""
    try:
        integers = ids.cast(pa.int64())
    except pa.ArrowInvalid:
        _refuse_damaged_integers(ids)
        return ids
    return integers if integers.cast(ids.type).equals(ids) else ids


def _refuse_damaged_integers(ids: pa.Array) -> None:
    """A gap in a column of integers is saved as NA by R, and makes pandas write 2 as 2.0."""
    others = ids.filter(pc.invert(pc.match_substring_regex(ids, r"^-?\d+$")))
    if len(others) == 1 < len(ids) - 1 and (gap := others[0].as_py()).casefold() in GAPS:
        raise InputError(f"All ids are integers but {gap!r}, which marks a gap: remove its rows.")
    if not pc.match_substring_regex(others, r"^-?\d+\.0$").false_count:
        for twin in others.filter(pc.is_in(pc.utf8_slice_codeunits(others, 0, -2), ids))[:1]:
            raise InputError(
                f"The ids {twin.as_py()[:-2]!r} and {twin.as_py()!r} look like one node: "
                "save every id as an integer."
            )
