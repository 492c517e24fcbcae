"""A node table: its ids, its labels, and its numeric columns as features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.io.edges import Edges
from selfgraph.io.headers import is_number, plain
from selfgraph.io.ids import IdColumn
from selfgraph.io.numbers import read_numbers
from selfgraph.io.tables import UNNAMED, Column, Source, Table, read_table
from selfgraph.wording import listed

_IDS = ["id", "nodeid", "node", "vertex", "vertexid"]
_OTHER_ID = re.compile(r"(.*[_ ])?(id|Id|ID)|.*[a-z](Id|ID)")
_LABEL = re.compile(r"(.*[_ ])?(labels?|target)|class", re.IGNORECASE)


class _NodeHeader:
    def __init__(self, edges: Edges, *given: Column | None) -> None:
        self.edges = edges
        named = [name for name in given if isinstance(name, str) and not is_number(name)]
        self.usual = {*_IDS, *map(plain, named)}

    def knows(self, names: list[str]) -> bool:
        words = [name for name in names if name]
        # A lone "Node" above a wide table is a title, and a row that starts with a node is data.
        complete = len(words) > min(1, len(names) - 1)
        named = not self.usual.isdisjoint(map(plain, words))
        return complete and named and not _linked(self.edges, names[:1])

    def suspects(self, cells: pd.DataFrame) -> bool:
        first = list(cells.iloc[0])
        counting = first[1:] == [str(position) for position in range(len(first) - 1)]
        words = not any(map(is_number, first)) or (counting and not is_number(first[0]))
        recurs = (cells.iloc[1:1000] == first).any(axis=None) and not counting
        return words and not recurs and not _linked(self.edges, first[:1])


@dataclass(frozen=True, eq=False)
class Nodes:
    """The rows of a node table."""

    ids: IdColumn
    features: pd.DataFrame
    labels: pd.DataFrame
    notes: list[str]


def read_nodes(
    nodes: Source,
    edges: Edges,
    id_column: Column | None,
    labels: Sequence[Column],
    keep: Sequence[Column],
    drop: Sequence[Column],
    header: bool | None,
) -> Nodes:
    rule = _NodeHeader(edges, id_column, *labels, *keep, *drop)
    table = read_table(nodes, "The node table", rule, header)
    labelled, dropped = ([table.column(name) for name in names] for names in (labels, drop))
    # A kept column goes by the name it was asked for, which may be a fitted model's.
    kept = {table.column(name): name for name in keep}
    taken = [*labelled, *dropped, *kept]
    key = _id_name(table, edges, taken) if id_column is None else table.column(id_column)
    ids = IdColumn(table, key)
    keys = pd.Series(pd.arrays.ArrowExtensionArray(ids.values), table.frame.index)
    table.refuse(
        keys.duplicated(), lambda _: f"repeats an id: {listed(keys[keys.duplicated()].unique())}"
    )

    others = [name for name in table.names if name not in (key, UNNAMED, *labelled)]
    if not labelled and not kept:
        labelled = [name for name in others if _LABEL.fullmatch(name) and name not in dropped]
    if not kept:  # Another system's id is a number, but measures nothing.
        dropped += [name for name in others if _OTHER_ID.fullmatch(name)]
    wanted = [
        name for name in others if name not in (*labelled, *dropped) and (name in kept or not kept)
    ]
    found = {name: _feature(table, name, name in kept) for name in wanted}
    features = {name: column for name, column in found.items() if column is not None}
    roles = {
        "kept as labels, not as features": labelled,
        "left out": [name for name in others if name not in (*labelled, *wanted)],
        "left out as blank or not numeric": [name for name in wanted if name not in features],
    }
    notes = [*table.notes, f"Nodes: ids from {'the index' if key == UNNAMED else repr(key)}."]
    notes += [f"Nodes: {listed(names, 10)} {role}." for role, names in roles.items() if names]
    asked = {name: as_ for name, as_ in kept.items() if str(as_).casefold() == name.casefold()}
    frame = pd.DataFrame(features, table.frame.index).rename(columns=asked)
    return Nodes(ids, frame, pd.DataFrame({name: _label(table, name) for name in labelled}), notes)


def _id_name(table: Table, edges: Edges, taken: list[str]) -> str:
    """A column with a usual name, or whichever of the first, the index and text fits best."""
    options = [name for name in table.names if name not in (*taken, UNNAMED)]
    usual = table.find(_IDS)
    if usual is not None and _linked(edges, table.frame[usual]):
        return usual
    # Measurements can equal ids by chance, so past the first column only text may stand in.
    texts = [name for name in options[1:] if not is_number(str(table.frame[name].iloc[0]))]
    candidates = [*options[:1], *texts, *([UNNAMED] if UNNAMED in table.names else [])]
    matches = {name: _linked(edges, table.frame[name]) for name in candidates}
    best = max(matches, key=matches.__getitem__, default=table.names[0])
    return best if matches.get(best) else usual or best


def _linked(edges: Edges, ids: "Sequence[object] | pd.Series") -> int:
    """How many different ones of these ids are ends of edges."""
    wanted = pa.array(pd.Series(ids).astype(str).unique(), pa.large_string())
    return int(pc.is_in(wanted, edges.ends).true_count)


def _feature(table: Table, name: str, asked_for: bool) -> pd.Series | None:
    """Numbers; or categories, if the column has that type or was asked for; or else nothing."""
    kind = table.frame[name].dtype
    typed = kind == "category" or (
        isinstance(kind, pd.ArrowDtype) and pa.types.is_dictionary(kind.pyarrow_dtype)
    )
    numbers = None if typed else read_numbers(table, name, required=False)
    if numbers is None:
        return _label(table, name).astype("category") if typed or asked_for else None
    table.refuse(numbers.abs() == np.inf, lambda _: f"has an infinite value in {name!r}")
    return numbers if asked_for or numbers.count() else None


def _label(table: Table, name: str) -> pd.Series:
    """A label as it was given. From text, numbers if every one is a number."""
    labels = table.frame[name].astype(object).where(table.frame[name].notna())
    if table.separator is not None:
        labels = labels.mask(labels == "")
        numbers = pd.to_numeric(labels, errors="coerce")
        return numbers if numbers.count() == labels.count() else labels
    return labels.infer_objects()
