"""A node table: its header, and which of its columns holds the ids."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.ids import IdColumn, Ids
from selfgraph.io.joining.network import side_name
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, Column, Source, Table, read_table
from selfgraph.io.tables.columns import is_nested
from selfgraph.io.tables.headers import is_number, is_value, plain
from selfgraph.wording import listed

_IDS = ["id", "nodeid", "node", "vertex", "vertexid"]


class _Known:
    """The ids that a table's rows should have, with or without the prefix of their side."""

    def __init__(self, ids: Array, sides: Sequence[str]) -> None:
        self.full = Ids.of(ids).distinct.cast(pa.large_string())
        self.sides = {
            side: pc.utf8_slice_codeunits(
                self.full.filter(pc.starts_with(self.full, f"{side}:")), len(side) + 1
            )
            for side in sides
        }
        self.all = pa.concat_arrays([self.full, *self.sides.values()])

    def count(self, ids: "Sequence[object] | pd.Series", among: pa.Array | None = None) -> int:
        """How many of them are among these ids."""
        wanted = pa.array(pd.Series(ids).astype(str).unique(), pa.large_string())
        return int(pc.is_in(self.all if among is None else among, wanted).true_count)


class _NodeHeader:
    def __init__(self, known: _Known, *given: Column | None) -> None:
        self.known = known
        named = [name for name in given if isinstance(name, str) and not is_number(name)]
        self.usual = {
            *_IDS,
            *map(plain, named),
            *(plain(side) + end for side in known.sides for end in ("", "id")),
        }

    def knows(self, names: list[str]) -> bool:
        words = [name for name in names if name]
        # A lone "Node" above a wide table is a title, and a row that starts with a node is data.
        complete = len(words) > min(1, len(names) - 1)
        named = not self.usual.isdisjoint(map(plain, words))
        return complete and named and not self.known.count(names[:1])

    def suspects(self, cells: pd.DataFrame) -> bool:
        first = list(cells.iloc[0])
        counting = first[1:] == [str(position) for position in range(len(first) - 1)]
        words = not any(map(is_number, first)) or (counting and not is_number(first[0]))
        recurs = (cells.iloc[1:1000] == first).any(axis=None) and not counting
        return words and not recurs and not self.known.count(first[:1])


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
    known = _Known(ids, sides)
    named = (*options.label, *options.keep, *options.drop, *(options.needed or ()))
    rule = _NodeHeader(known, options.id_column, *named, *usual, *taken)
    table = read_table(source, title, rule, options.node_header)
    if options.id_column is None:
        of_side = [name for name in table.names if side_name(name) in sides]
        busy = [table.find([plain(name)]) for name in taken] + list(map(table.get, named))
        key = _id_name(table, known, table.find([*usual, *_IDS, *map(plain, of_side)]), busy)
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


def _on_its_side(table: Table, key: str, ids: Ids, known: _Known) -> Ids:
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


def _id_name(table: Table, known: _Known, usual: str | None, taken: list[str | None]) -> str:
    """A column with a usual name, or whichever of the first, the index and text fits best."""
    options = [name for name in table.names if name not in (*taken, UNNAMED)]
    if usual is not None and (
        known.count(table.frame[usual].head(100)) or known.count(table.frame[usual])
    ):
        return usual
    # Measurements can equal ids by chance, so past the first column only text may stand in.
    texts = [name for name in options[1:] if not is_value(str(table.frame[name].iloc[0]))]
    candidates = [*options[:1], *texts, *([UNNAMED] if UNNAMED in table.names else [])]
    matches = {
        name: known.count(table.frame[name])
        for name in candidates
        if not is_nested(table.frame[name])
    }
    best = max(matches, key=matches.__getitem__, default=table.names[0])
    return best if matches.get(best) else usual or best
