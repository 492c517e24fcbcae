"""An edge table: its ends, its weight and its other columns."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.formats.ends import find_ends
from selfgraph.io.ids import IdColumn, Ids, match
from selfgraph.io.joining.network import Network, side_name
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, Table
from selfgraph.io.tables.numbers import read_numbers
from selfgraph.wording import listed

_WEIGHTS = ["weight", "weights", "edgeweight", "strength", "w"]
_MANY_ROWS = 10_000  # Fewer are numbered sooner than a thread starts.
_DATES = 18000101  # A column that is always this large holds dates or seconds since 1970.


def from_edge_table(table: Table, options: Options, *taken: str) -> Network:
    """`taken` are columns that have another role. Only they are sure to stay in the table."""
    weight = None if options.weight is None else table.column(options.weight)
    described = [table.column(name) for name in options.edge_features]
    busy = [weight or table.find(_WEIGHTS), *taken, *described]
    source, target = find_ends(table, options, busy)
    others = [name for name in table.names if name not in (source, target, UNNAMED, *taken)]
    if weight is None:
        weight = _usual_weight(table, [name for name in others if name not in described])
    elif weight not in others:
        raise InputError(f"{weight!r} cannot be both an end of the edges and their weight.")
    weighting = "" if weight is None else f", weighted by {weight!r}"
    notes = [*table.notes, f"Edges: from {source!r} to {target!r}{weighting}."]
    notes += unused_columns([name for name in others if name not in described], weight)
    with ThreadPoolExecutor() as threads:
        each = threads.map if len(table.frame) > _MANY_ROWS else map
        ends: list[Ids] = list(each(partial(IdColumn, table), (source, target)))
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


def _usual_weight(table: Table, others: list[str]) -> str | None:
    """A column named as one; without a header, a third of numbers that are no times or years."""
    if table.named:
        return name if (name := table.find(_WEIGHTS)) in others else None
    numbers = read_numbers(table, others[0], required=False, units=False) if others else None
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
