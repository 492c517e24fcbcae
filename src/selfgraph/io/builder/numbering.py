"""Numbering the nodes: from the ids in the tables to rows of one `NodeIndex`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.cells import ids as cells
from selfgraph.cells.distinct import HASH_BYTES, factorize
from selfgraph.cells.formulas import unescape_formulas
from selfgraph.errors import warn
from selfgraph.graph import Array
from selfgraph.index import NodeIndex
from selfgraph.memory import require
from selfgraph.schema import Table
from selfgraph.spill import blocks, is_large, spooled
from selfgraph.wording import listed

_MIN_ROWS_FOR_THREADS = 10_000
_NULLS = ("NULL", "null", "N/A", "n/a", "#N/A", "NaN", "nan", "\\N")  # "NA" may be Namibia.
_BYTES_PER_ID = 32  # To put the ids in order, beside the copies of their text.
_STRING_BYTES = 64  # A Python string, without its letters.


class IdColumn(NamedTuple):
    """A column's distinct ids, as they first appear, and each row's place among them."""

    distinct: pa.Array
    codes: Array
    is_text: bool
    """Whether its source declared it text, so that "7" must not come back as 7."""

    @classmethod
    def of(cls, ids: Array) -> Self:
        """From ids that are known to be distinct."""
        is_text = ids.dtype.kind != "i"
        distinct = cells.spelled(ids) if is_text else pa.array(ids, pa.int64())
        return cls(distinct, np.arange(len(ids), dtype=np.int32), is_text)

    @property
    def ids(self) -> Array:
        """Each row's id."""
        return np.asarray(self.distinct.take(self.codes))


def read_ids(table: Table, role: str) -> IdColumn:
    """The ids in the column with this role, each after its type if the schema gives one."""
    column, type_role = _read_column(table, role), "node_type" if role == "id" else f"{role}_type"
    if node_type := getattr(table.schema, type_role, None):
        if (
            role != "id"
            or pa.types.is_integer(column.distinct.type)
            or pc.starts_with(column.distinct, f"{node_type}:").false_count
        ):
            column = column._replace(distinct=cells.prefixed(column.distinct, node_type))
        return column._replace(is_text=True)
    if table.schema.column(type_role) is None:
        return column
    types = _read_column(table, type_role)
    require(64 * len(table))
    names = pc.replace_substring(pc.utf8_lower(types.distinct.cast(pa.large_string())), ":", "_")
    codes, pairs = pd.factorize(types.codes.astype(np.int64) << 32 | column.codes)
    return IdColumn(
        cells.joined(names.take(pairs >> 32), column.distinct.take(pairs % 2**32)), codes, True
    )


def distinct_ids(table: Table) -> Array:
    """The ids of a table that must have one row for each."""
    column = read_ids(table, "id")
    ids, ((places,),) = number([[column]])
    repeats = pd.Index(places).duplicated()
    table.refuse(repeats, lambda row: f"repeats an id: {str(ids[places[row]])!r}")
    return ids


def number_ends(tables: list[Table]) -> NodeIndex:
    """Give each edge table the rows of its ends, in an index of the nodes as they first appear."""
    # Other threads know nothing of the budget, so they get only work that is well within it.
    is_small = not is_large(sum(map(len, tables)), 2 * HASH_BYTES)
    with ThreadPoolExecutor(2) as threads:
        each = threads.map if is_small and len(tables[0]) > _MIN_ROWS_FOR_THREADS else map
        columns = [[*each(partial(read_ids, table), ("source", "target"))] for table in tables]
    for table in tables:  # The text is as large as the graph, whose arrays can now take its place.
        table.frame = table.frame.drop(columns=table.schema.having("source", "target"))
    pa.default_memory_pool().release_unused()
    ids, places = number(columns)
    for table, ends in zip(tables, places, strict=True):
        table.nodes = ends
    schema = tables[0].schema
    typed = schema.source_type or schema.column("source_type")
    return NodeIndex.typed(ids) if typed and not schema.column("graph") else NodeIndex(ids)


def number(groups: Sequence[Sequence[IdColumn]]) -> tuple[Array, list[Array]]:
    """The ids of all the columns, and for each group a matrix of their places, a row per column.

    Ids are in the order in which they appear: group after group, and in a group row by row.
    """
    columns = [column for group in groups for column in group]
    integers = all(pa.types.is_integer(column.distinct.type) for column in columns)
    kind = pa.int64() if integers else pa.large_string()
    starts = np.cumsum([0, *(len(column.distinct) for column in columns)])
    offsets = np.cumsum([0, *(len(group[0].codes) for group in groups)])
    require(_BYTES_PER_ID * starts[-1] + 2 * sum(column.distinct.nbytes for column in columns))
    firsts = [
        offset + _first_rows(column.codes)
        for offset, group in zip(offsets, groups, strict=False)
        for column in group
    ]
    order = np.concatenate(firsts).argsort(kind="stable")
    del firsts
    ids, codes = _factorize(pa.concat_arrays([c.distinct.cast(kind) for c in columns]).take(order))
    if not integers and (letters := cells.normalized(ids)) is not ids:
        same = _factorize(letters)[1]  # An id keeps the spelling that came first.
        ids, codes = ids.take(_first_rows(same)), same[codes]
    places = np.empty_like(codes)
    places[order] = codes
    tables = iter(np.split(places, starts[1:-1]))
    found = [renumbered([(next(tables), column.codes) for column in group]) for group in groups]
    require(ids.nbytes if integers else 4 * ids.nbytes + _STRING_BYTES * len(ids))
    is_text = any(column.is_text for column in columns)
    return np.array(ids) if is_text else cells.from_text(ids), found


def renumbered(columns: Sequence[tuple[Array, Array]]) -> Array:
    """A matrix with a row for each pair: the new number of each code, and a column of codes."""
    if not is_large(count := len(columns[0][1])):
        return np.stack([numbers[codes] for numbers, codes in columns])
    parts = (numbers[codes[rows]] for numbers, codes in columns for rows in blocks(count))
    return spooled(parts).reshape(len(columns), count)


def _read_column(table: Table, role: str) -> IdColumn:
    name = str(table.schema.column(role))
    column = table.frame[name]
    table.refuse(column.isna(), f"has no id in {name!r}")
    is_typed = table.separator is None
    is_typed = is_typed and pd.api.types.infer_dtype(column[:10]) not in ("decimal", "floating")
    distinct, codes = cells.factorize_ids(column, parse=not is_typed)
    if not pa.types.is_integer(distinct.type):
        if (blank := pc.index(distinct, "").as_py()) >= 0:
            table.refuse(codes == blank, f"has no id in {name!r}")
        nulls = distinct.filter(pc.is_in(distinct, pa.array(_NULLS, distinct.type)))
        if words := nulls.to_pylist():
            lost = f"{listed(words)} in {name!r} is taken for one node's id"
            table.notes.append(warn(f"{table.title}: {lost}. If it means none, remove its rows."))
        distinct = distinct if table.separator is None else unescape_formulas(distinct)
    return IdColumn(distinct, codes, is_typed and not pa.types.is_integer(distinct.type))


def _factorize(values: pa.Array) -> tuple[pa.Array, Array]:
    return factorize(len(values), values.__getitem__)


def _first_rows(codes: Array) -> Array:
    """The row at which each code first appears, as codes are given out in that order."""
    found, seen = [], 0
    for rows in blocks(len(codes)):
        highest = np.maximum.accumulate(np.append(np.int32(seen - 1), codes[rows]))
        found.append(rows.start + np.flatnonzero(highest[1:] != highest[:-1]))
        seen += len(found[-1])
    return np.concatenate(found)
