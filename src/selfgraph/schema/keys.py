"""A table with a row for each id: its header, its column of ids, and the type of its nodes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.cells.ids import as_ids, normalized, prefixed
from selfgraph.cells.spelling import is_number
from selfgraph.cells.text import is_nested
from selfgraph.errors import InputError
from selfgraph.index import NodeIndex
from selfgraph.schema import names
from selfgraph.schema.grid import Grid
from selfgraph.schema.header import with_header
from selfgraph.schema.table import Column, Table
from selfgraph.wording import listed


class KnownIds:
    """The ids that a table's rows should have, with or without the prefix of their type."""

    def __init__(self, index: NodeIndex) -> None:
        self.index = index

    def count(self, ids: Sequence[object] | pd.Series) -> int:
        """How many different ones of them are known."""
        return int(pc.is_in(self._spellings, _distinct(ids)).true_count)

    def count_typed(self, ids: pd.Series, node_type: str | None) -> int:
        """How many are known with this type before them, or with None as they are."""
        wanted = _distinct(ids) if node_type is None else prefixed(_distinct(ids), node_type)
        return int(pc.is_in(self.index.text, normalized(wanted)).true_count)

    @cached_property
    def _spellings(self) -> pa.Array:
        if self.index.types is None:
            return self.index.text
        return pa.concat_arrays([self.index.text, pc.unique(self.index.bare)])


def keyed_table(
    given: Table | Grid, known: KnownIds, expected: Iterable[Column], header: bool | None
) -> Table:
    """The table with its columns named. `expected` are names that they may have."""
    types = (name + ending for name in known.index.type_names for ending in ("", "id"))
    words = (name for name in expected if isinstance(name, str) and not is_number(name))
    usual = {*names.IDS, *map(names.plain, [*words, *types])}

    def are_usual(row: list[str]) -> bool:
        filled = [name for name in row if name]
        # A lone "Node" above a wide table is a title, and a row that starts with a node is data.
        complete = len(filled) > min(1, len(row) - 1)
        named = not usual.isdisjoint(map(names.plain, filled))
        return complete and named and not known.count(row[:1])

    def stands_out(row: list[str], below: pa.Table) -> bool:
        # Pandas numbers the columns beside the ids. Beside anything else, a 0 is a value.
        if len(row) > 1 and row[1:] == [str(position) for position in range(len(row) - 1)]:
            plausible = not is_number(row[0]) and known.count(below[0][:1000].to_pylist()) > 0
        else:
            pairs = zip(row[:200], below[:1000].columns, strict=False)
            recurs = any(pc.any(pc.equal(column, word)).as_py() for word, column in pairs)
            plausible = not recurs and not any(map(is_number, row))
        return plausible and not known.count(row[:1])

    table = with_header(given, header, are_usual, stands_out) if isinstance(given, Grid) else given
    if not len(table):
        raise InputError(f"{table.title} has no rows of data.")
    return table


def find_id_column(table: Table, known: KnownIds, usual: Sequence[str] = ()) -> str | None:
    """A column with a usual name that has known ids, or else the one that has most of them."""
    frame, types = table.frame, known.index.type_names
    own = [table.schema.node_type] if table.schema.node_type else types
    of_type = [names.plain(name) + ending for name in own for ending in ("id", "")]
    named = table.find([*usual, *names.IDS, *of_type])
    if named and (known.count(frame[named].head(100)) or known.count(frame[named])):
        return named
    # Measurements can equal ids by chance, so past the first column only text is considered.
    free = [name for name in table.free if name != names.UNNAMED][:200]
    texts = [name for name in free[1:] if not is_number(str(frame[name].iloc[0]))]
    scores = {}
    for name in (*free[:1], *texts, *[names.UNNAMED] * (names.UNNAMED in table.free)):
        distinct = 0 if is_nested(frame[name]) else frame[name].nunique()
        if 10 * distinct > len(table):  # A flag's 0 and 1 are no ids, though they equal two.
            # So can an index, which therefore yields to a key that has half as many.
            is_key = distinct == len(table) and name != names.UNNAMED
            scores[name] = known.count(frame[name]) * (1 + is_key)
    best = max(scores, key=scores.__getitem__, default="")
    if scores.get(best) and names.OTHER_ID.fullmatch(best):  # It may be a foreign key.
        keys = [n for n in free[:20] if not is_nested(frame[n]) and frame[n].is_unique]
        count = known.count(frame[best])
        if rival := next((n for n in keys if n != best and known.count(frame[n]) >= count), None):
            raise InputError(
                f"{table.title} may have its ids in {best!r} or in {rival!r}: say which with "
                "`id_column=`."
            )
    return best if scores.get(best) else named


def assign_node_type(table: Table, known: KnownIds, likely: str | None = None) -> None:
    """Say which type a node table describes, unless its ids carry their types."""
    schema, types = table.schema, known.index.type_names
    if schema.node_type is not None and len(known.index):
        known.index.rows_of_type(schema.node_type)
    key = str(schema.column("id"))
    if schema.node_type or schema.column("node_type") or known.count_typed(table.frame[key], None):
        return
    column = table.find(["nodetype", "type", "kind"])
    if column and {*table.frame[column].astype(str).str.lower().unique()} <= {*types}:
        schema.assign(column, "node_type")
        return
    rows = known.index.align_bare(table.frame[key].to_numpy())
    if rows is not None and len({*known.index.types[rows]}) > 1:  # type: ignore[index]
        table.frame[key] = known.index.ids[rows]  # One numbering runs through all the types.
        return
    stem = Path(table.title).name.partition(".")[0].lower()
    hints = [names.id_space(key), names.entity(key), stem, stem.removesuffix("s"), likely]
    fitting = [name for name in hints if name in types][:1]
    fitting = fitting or [name for name in types if known.count_typed(table.frame[key], name)]
    if len(fitting) > 1:
        raise InputError(
            f"{table.title} may describe any of the types {listed(fitting)}: say which, by naming "
            f"its column of ids '{fitting[0]}_id' or, if it is a node table, as in "
            f"`nodes={{{fitting[0]!r}: {table.title!r}}}`. If all nodes are of one type, pass "
            "`bipartite=False`."
        )
    schema.node_type = fitting[0] if fitting else None


def _distinct(ids: Sequence[object] | pd.Series) -> pa.Array:
    return normalized(pc.unique(as_ids(pd.Series(ids).dropna())).cast(pa.large_string()))
