"""An edge table: which columns are its ends and its weight."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.ids import IdColumn, Ids, match
from selfgraph.io.joining.network import Network, side_name
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, Column, Table
from selfgraph.io.tables.headers import is_number, plain
from selfgraph.io.tables.numbers import read_numbers
from selfgraph.wording import listed

_STEMS = [
    *[("source", end) for end in ("target", "destination", "dest")],
    *[("src", end) for end in ("dst", "dest", "tgt", "trg", "target")],
    ("from", "to"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("head", "tail"),
    ("parent", "child"),
]
_ENDS = [
    *[(a + end, b + end) for end in ("", "id", "node", "nodeid", "name") for a, b in _STEMS],
    *[(noun + a, noun + b) for noun in ("id", "node", "nodeid") for a, b in ("12", "ab")],
]
_WEIGHTS = ["weight", "weights", "edgeweight", "strength", "w"]
_ROW_NUMBERS = ["index", "edgeid", "row", "rowid", "rownames"]
_LONG = 1000  # In this many rows, two values that never recur are names.
_DATES = 18000101  # A column that is always this large holds dates or seconds since 1970.


class EdgeHeader:
    def __init__(self, options: Options) -> None:
        given = (
            options.source,
            options.target,
            options.weight,
            options.graph_column or None,
            *options.edge_features,
        )
        self.given = {
            plain(name) for name in given if isinstance(name, str) and not is_number(name)
        }

    def knows(self, names: list[str]) -> bool:
        present = set(map(plain, names))
        asked_for = bool(self.given) and self.given <= present
        return asked_for or names_ends(names)

    def suspects(self, cells: pd.DataFrame) -> bool:
        first = list(cells.iloc[0, :2])
        if len(cells) < _LONG or any(map(is_number, first)):
            return False
        return not cells.iloc[1:, :2].isin(first).any(axis=None)


def names_ends(names: list[str]) -> bool:
    """Whether two of these are usual names for the ends of edges."""
    present = set(map(plain, names))
    return any(a in present and b in present for a, b in _ENDS)


def from_edge_table(table: Table, options: Options, *taken: str) -> Network:
    """`taken` are columns that have another role. Only they are sure to stay in the table."""
    weight = None if options.weight is None else table.column(options.weight)
    described = [table.column(name) for name in options.edge_features]
    busy = [weight or table.find(_WEIGHTS), *taken, *described]
    source, target = _ends(table, options.source, options.target, busy)
    others = [name for name in table.names if name not in (source, target, UNNAMED, *taken)]
    if weight is None:
        weight = _usual_weight(table, [name for name in others if name not in described])
    elif weight not in others:
        raise InputError(f"{weight!r} cannot be both an end of the edges and their weight.")
    weighting = "" if weight is None else f", weighted by {weight!r}"
    notes = [*table.notes, f"Edges: from {source!r} to {target!r}{weighting}."]
    notes += unused_columns([name for name in others if name not in described], weight)
    with ThreadPoolExecutor() as threads:
        ends: list[Ids] = list(threads.map(partial(IdColumn, table), (source, target)))
    weights = None if weight is None else read_weights(table, weight)
    # The text is as large as the graph, whose arrays can now take its place.
    for name in {*table.names} - {*described, *taken}:
        del table.frame[name]
    pa.default_memory_pool().release_unused()
    sides = _sides(source, target, table.named) if options.bipartite else ()
    if sides:
        ends = [end.prefixed(f"{side}:") for end, side in zip(ends, sides, strict=True)]
        notes.append(f"Nodes: ids start with '{sides[0]}:' or '{sides[1]}:'.")
    ids, (sources, targets) = match(ends, by_row=True)
    return Network(
        ids, sources, targets, weights, edge_columns=table.only(described), sides=sides, notes=notes
    )


def unused_columns(names: list[str], weight: str | None) -> list[str]:
    unused = [name for name in names if name != weight]
    hint = "--weight or --edge-feature" if weight is None else "--edge-feature"
    return [f"Edges: did not use {listed(unused, 10)} (see {hint})."] if unused else []


def _sides(source: str, target: str, named: bool) -> tuple[str, ...]:
    sides = side_name(source), side_name(target)
    return sides if named and sides[0] != sides[1] else ("source", "target")


def _ends(
    table: Table, source: Column | None, target: Column | None, busy: list[str | None]
) -> tuple[str, str]:
    """The named columns, else those with the usual names, else the first two."""
    chosen = [None if end is None else table.column(end) for end in (source, target)]
    usual = ((table.find([a]), table.find([b])) for a, b in _ENDS)
    pair = next((pair for pair in usual if None not in pair), ())
    spare = [name for name in table.names if name not in (*busy, UNNAMED)]
    if not pair and None in chosen:
        spare = _without_row_numbers(table, spare)
    for side in (0, 1):
        options = [*pair[side:], *pair, *spare]
        chosen[side] = chosen[side] or next((name for name in options if name not in chosen), None)
    if chosen[0] is None or chosen[1] is None or chosen[0] == chosen[1]:
        raise InputError(
            f"{table.title} needs two different columns for the ends of its edges, "
            f"besides any weight, but has {listed(table.names)}."
        )
    return chosen[0], chosen[1]


def _without_row_numbers(table: Table, names: list[str]) -> list[str]:
    """The columns, less a first one that only numbers the edges. In doubt, the user must say."""
    head = table.frame.head(_LONG).astype(str)
    if (
        UNNAMED in head
        and list(head[UNNAMED]) == names[:_LONG]
        and len(names) == len(table.frame) > 2
    ):
        raise InputError(
            f"{table.title} is an adjacency matrix, but an edge table has a row per edge."
        )
    if len(names) < 3:
        return names
    first, second, third = (list(head[name]) for name in names[:3])
    if plain(names[0]) in _ROW_NUMBERS:
        return names[1:]
    counts = first[0] in ("0", "1") and first == [str(int(first[0]) + n) for n in range(len(first))]
    if counts and len(first) > 2 and not set(second).isdisjoint(third):
        raise InputError(
            f"In {table.title}, {names[0]!r} may be a row number or where the edges start: "
            "name their ends with --source and --target."
        )
    return names


def _usual_weight(table: Table, others: list[str]) -> str | None:
    """A column named as one; without a header, a third of numbers that are no times or years."""
    if table.named:
        return name if (name := table.find(_WEIGHTS)) in others else None
    numbers = read_numbers(table, others[0], required=False) if others else None
    if numbers is None or not numbers.count():
        return None
    years = numbers.between(1800, 2100).all() and (numbers % 1 == 0).all()
    return None if years or numbers.min() >= _DATES else others[0]


def read_weights(table: Table, name: str) -> Array:
    weights = read_numbers(table, name, required=True)
    assert weights is not None
    table.refuse(
        ~weights.between(0, np.inf, inclusive="left"),
        lambda row: (
            f"has the weight {str(table.frame[name][row])!r}, "
            "but weights must be finite numbers of 0 or more"
        ),
    )
    return weights.to_numpy(np.float64)
