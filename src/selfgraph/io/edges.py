"""An edge table: which columns are its ends and its weight, and the adjacency they make."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.headers import is_number, plain
from selfgraph.io.ids import IdColumn
from selfgraph.io.numbers import read_numbers
from selfgraph.io.tables import UNNAMED, Column, Source, Table, read_table
from selfgraph.wording import counted, listed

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


class _EdgeHeader:
    def __init__(self, *given: Column | None) -> None:
        self.given = {
            plain(name) for name in given if isinstance(name, str) and not is_number(name)
        }

    def knows(self, names: list[str]) -> bool:
        present = set(map(plain, names))
        asked_for = bool(self.given) and self.given <= present
        return asked_for or any(a in present and b in present for a, b in _ENDS)

    def suspects(self, cells: pd.DataFrame) -> bool:
        first = list(cells.iloc[0, :2])
        if len(cells) < _LONG or any(map(is_number, first)):
            return False
        return not cells.iloc[1:, :2].isin(first).any(axis=None)


@dataclass(frozen=True, eq=False)
class Edges:
    """The rows of an edge table."""

    sources: IdColumn
    targets: IdColumn
    weights: Array | None
    notes: list[str]

    @cached_property
    def ends(self) -> pa.Array:
        """The distinct ids of each end, as text."""
        distinct = [
            end.values.unique().cast(pa.large_string()) for end in (self.sources, self.targets)
        ]
        return pa.concat_arrays(distinct)

    def adjacency(
        self, rows: Array, columns: Array, size: int, directed: bool
    ) -> tuple[sparse.csr_array, list[str]]:
        """Their matrix, and a count of the rows that gave no edge of their own."""
        weights = np.ones(len(rows)) if self.weights is None else self.weights
        loops, zeros = rows == columns, weights == 0
        matrix = sparse.csr_array((np.where(loops, 0, weights), (rows, columns)), (size, size))
        matrix.eliminate_zeros()
        if self.weights is None:
            matrix.data[:] = 1
        if not directed:
            matrix = sparse.csr_array(matrix.maximum(matrix.T))
        merged = np.count_nonzero(~loops & ~zeros) - matrix.nnz // (1 if directed else 2)
        counts = {
            f"merged {counted(merged, 'row')} into edges already listed": merged,
            f"left out {counted(loops.sum(), 'self-loop')}": loops.sum(),
            f"left out {counted(zeros.sum(), 'edge')} of weight 0": zeros.sum(),
        }
        return matrix, [f"Edges: {what}." for what, count in counts.items() if count]


def read_edges(
    edges: Source,
    source: Column | None,
    target: Column | None,
    weight: Column | None,
    header: bool | None,
) -> Edges:
    table = read_table(edges, "The edge table", _EdgeHeader(source, target, weight), header)
    weight = None if weight is None else table.column(weight)
    source, target = _ends(table, source, target, weight or table.find(_WEIGHTS))
    others = [name for name in table.names if name not in (source, target, UNNAMED)]
    if weight is None:
        weight = _usual_weight(table, others)
    elif weight not in others:
        raise InputError(f"{weight!r} cannot be both an end of the edges and their weight.")
    weighting = "" if weight is None else f", weighted by {weight!r}"
    notes = [*table.notes, f"Edges: from {source!r} to {target!r}{weighting}."]
    if unused := [name for name in others if name != weight]:
        hint = " (--weight names a weight)" if weight is None else ""
        notes.append(f"Edges: did not use {listed(unused, 10)}{hint}.")
    ends = IdColumn(table, source), IdColumn(table, target)
    return Edges(*ends, None if weight is None else _weights(table, weight), notes)


def _ends(
    table: Table, source: Column | None, target: Column | None, weight: str | None
) -> tuple[str, str]:
    """The named columns, else those with the usual names, else the first two."""
    chosen = [None if end is None else table.column(end) for end in (source, target)]
    usual = ((table.find([a]), table.find([b])) for a, b in _ENDS)
    pair = next((pair for pair in usual if None not in pair), ())
    spare = [name for name in table.names if name not in (weight, UNNAMED)]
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


def _weights(table: Table, name: str) -> Array:
    weights = read_numbers(table, name, required=True)
    assert weights is not None
    table.refuse(
        ~weights.between(0, np.inf, inclusive="left"),
        lambda row: (
            f"has the weight {str(table.frame[name][row])!r}, "
            "but weights must be finite numbers of 0 or more"
        ),
    )
    return weights.to_numpy()
