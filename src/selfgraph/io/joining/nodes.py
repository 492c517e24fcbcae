"""A node table, and which of its columns holds the ids."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.ids import IdColumn, Ids
from selfgraph.io.joining.keys import ID_NAMES, KeyedHeader, Known, may_hold_ids
from selfgraph.io.joining.network import side_name
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, Source, Table, read_table
from selfgraph.io.tables.headers import plain
from selfgraph.wording import listed


def read_keyed(
    source: Source,
    title: str,
    ids: Array,
    options: Options,
    sides: Sequence[str] = (),
    usual: Sequence[str] = (),
    taken: Sequence[str] = (),
) -> tuple[Table, str, Ids]:
    """A table that describes some of `ids`, the name of its id column, and that column.

    `usual` are names for that column, besides those of a node's id, and `taken` are not.
    """
    known = Known(ids, sides)
    named = (*options.label, *options.keep, *options.drop, *(options.needed or ()))
    rule = KeyedHeader(known, [options.id_column, *named, *usual, *taken])
    table = read_table(source, title, rule, options.node_header)
    if options.id_column is None:
        of_side = [name for name in table.names if side_name(name) in sides]
        busy = [table.find([plain(name)]) for name in taken] + list(map(table.get, named))
        key = _id_name(table, known, table.find([*usual, *ID_NAMES, *map(plain, of_side)]), busy)
    else:
        key = table.column(options.id_column)
    table = table.without_total(lambda row: known.count([row[key]]) > 0)
    column = IdColumn(table, key)
    return table, key, _on_its_side(table, key, column, known) if sides else column


def refuse_repeats(table: Table, ids: Ids, places: Array) -> None:
    """`places` gives the node that each of the table's rows describes."""
    if len(places) and np.bincount(places).max() > 1:
        repeats = pd.Series(places, table.frame.index).duplicated()
        shown = ids.values.filter(repeats.to_numpy()).unique().to_pylist()
        table.refuse(repeats, lambda _: f"repeats an id: {listed(shown)}")


def _on_its_side(table: Table, key: str, ids: Ids, known: Known) -> Ids:
    """The ids with their prefix, which they have already, or their column's name or values tell."""
    column = table.frame[key]
    if known.count(column, known.full):
        return ids
    fitting = [side for side, bare in known.sides.items() if known.count(column, bare)]
    fitting = [side_name(key)] if side_name(key) in known.sides else fitting
    if len(fitting) > 1:
        first, second = fitting
        raise InputError(
            f"{table.title} may describe either side: name its id column {first!r} or "
            f"{second!r}, or write its ids like '{first}:{column.iloc[0]}'."
        )
    return ids.prefixed(f"{fitting[0]}:") if fitting else ids


def _id_name(table: Table, known: Known, usual: str | None, taken: list[str | None]) -> str:
    """A column with a usual name, or whichever of the first, the index and text fits best."""
    options = [name for name in table.names if name not in (*taken, UNNAMED)]
    if usual is not None and (
        known.count(table.frame[usual].head(100)) or known.count(table.frame[usual])
    ):
        return usual
    candidates = may_hold_ids(table, options) + [UNNAMED] * (UNNAMED in table.names)
    matches = {name: known.count(table.frame[name]) for name in candidates}
    best = max(matches, key=matches.__getitem__, default=table.names[0])
    return best if matches.get(best) else usual or best
