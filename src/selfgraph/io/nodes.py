"""A node table: its ids, its labels, and its numeric columns as features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.io.edges import Edges
from selfgraph.io.ids import IdColumn
from selfgraph.io.numbers import read_numbers
from selfgraph.io.tables import Column, Source, Table, is_number, plain, read_table
from selfgraph.wording import listed

_IDS = ["id", "nodeid", "node", "vertex", "vertexid"]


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
        return words and not _linked(self.edges, first[:1])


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
    drop: Sequence[Column],
    header: bool | None,
) -> Nodes:
    if isinstance(nodes, pd.DataFrame) and nodes.index.dtype.kind == "O" and not nodes.index.name:
        nodes = nodes.rename_axis("index")
    table = read_table(
        nodes, "The node table", _NodeHeader(edges, id_column, *labels, *drop), header
    )
    labels, drop = ([table.column(name) for name in names] for names in (labels, drop))
    key = _id_name(table, edges, [*labels, *drop]) if id_column is None else table.column(id_column)
    ids = IdColumn(table, key)
    keys = pd.Series(pd.arrays.ArrowExtensionArray(ids.values), table.frame.index)
    table.refuse(
        keys.duplicated(), lambda _: f"repeats an id: {listed(keys[keys.duplicated()].unique())}"
    )

    # A first column without a name is the row number that pandas and R write.
    dropped = [name for name in table.names if name != key and name in (*drop, "Unnamed: 0")]
    candidates = [name for name in table.names if name not in (key, *labels, *dropped)]
    numbers = {name: _feature(table, name) for name in candidates}
    features = pd.DataFrame({k: v for k, v in numbers.items() if v is not None}, table.frame.index)
    roles = {
        "kept as labels, not as features": labels,
        "left out": dropped,
        "left out as not numeric": [name for name in candidates if name not in features],
    }
    notes = [*table.notes, f"Nodes: ids from {key!r}."]
    notes += [f"Nodes: {listed(names, 10)} {role}." for role, names in roles.items() if names]
    return Nodes(ids, features, pd.DataFrame({name: _label(table, name) for name in labels}), notes)


def _id_name(table: Table, edges: Edges, taken: list[Column]) -> str:
    """A column with a usual name or else the first, unless only another holds the edges' ids."""
    options = [name for name in table.names if name not in taken] or table.names
    expected = table.find(_IDS) or options[0]
    # Measurements can equal ids by chance, so only columns of text may stand in.
    texts = (name for name in options if not is_number(str(table.frame[name].iloc[0])))
    for name in chain([expected], texts):
        if _linked(edges, table.frame[name]):
            return name
    return expected


def _linked(edges: Edges, ids: "Sequence[object] | pd.Series") -> bool:
    """Whether any of these ids is an end of some edge."""
    wanted = pa.array(pd.Series(ids).astype(str), pa.large_string())
    return any(pc.is_in(end.text(), wanted).true_count for end in (edges.sources, edges.targets))


def _feature(table: Table, name: str) -> "pd.Series[float] | None":
    numbers = read_numbers(table, name, required=False)
    if numbers is not None:
        table.refuse(numbers.abs() == np.inf, lambda _: f"has an infinite value in {name!r}")
    return numbers


def _label(table: Table, name: str) -> pd.Series:
    """A label as it was given. From text, numbers if every one is a number."""
    labels = table.frame[name].astype(object).where(table.frame[name].notna())
    if table.separator is not None:
        labels = labels.mask(labels == "")
        numbers = pd.to_numeric(labels, errors="coerce")
        return numbers if numbers.count() == labels.count() else labels
    return labels.infer_objects()
