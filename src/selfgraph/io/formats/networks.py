"""NetworkX's graphs, whose nodes and edges carry attributes."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from selfgraph.cells.text import is_nested
from selfgraph.errors import InputError
from selfgraph.graph import Membership
from selfgraph.index import NodeIndex
from selfgraph.io.source import (
    COLLECTION_OPTIONS,
    EDGE_COLUMN_OPTIONS,
    NODE_OPTIONS,
    Source,
    edge_table,
    node_table,
)
from selfgraph.schema import Options, Table
from selfgraph.schema.names import EDGE_COLUMNS

_BOOKKEEPING = ("id", "key", "networkx_key")
_DRAWING = ("x", "y", "z", "r", "g", "b", "size", "shape", "color", "colour")


def from_graph(title: str, graph: Any, options: Options) -> Source:
    options.allow_only(f"{title}, a graph with attributes", *NODE_OPTIONS, *EDGE_COLUMN_OPTIONS)
    source = _side_by_side(title, [graph], options)
    source.index = NodeIndex.of(list(graph)) if len(graph) else NodeIndex(np.arange(0))
    return source


def from_list(
    graphs: Sequence[Any], options: Options, title: str = "The collection", ids: Any = None
) -> Source:
    options.allow_only(title, *COLLECTION_OPTIONS, *EDGE_COLUMN_OPTIONS)
    source = _side_by_side(title, graphs, options)
    index = NodeIndex.positions(len(graphs)) if ids is None else NodeIndex(ids)
    source.membership = Membership(index, sizes=np.array([*map(len, graphs)]))
    source.index = source.membership.qualified(np.fromiter(chain.from_iterable(graphs), object))
    return source


def _side_by_side(title: str, graphs: Sequence[Any], options: Options) -> Source:
    ends: list[int] = []
    nodes: list[dict[Any, Any]] = []
    edges: list[dict[Any, Any]] = []
    for graph in graphs:
        rows = {node: row for row, node in enumerate(graph, len(nodes))}
        own = []
        for source, target, attributes in graph.edges(data=True):
            ends += rows[source], rows[target]
            own.append(attributes)
        nodes += _with_defaults([row for _, row in graph.nodes(data=True)], graph, "node")
        edges += _with_defaults(own, graph, "edge")
    linked = [graph for graph in graphs if any(graph.adj.values())] or graphs
    if len(directions := {graph.is_directed() for graph in linked}) > 1:
        raise InputError(f"{title} has directed and undirected graphs, but must have one kind.")
    columns = _columns(edges, skipped=_BOOKKEEPING)
    # Without edges there are no attributes, and it is no fault to name some.
    columns |= {
        str(name): []
        for keyword in ("weight", "edge_features")
        for name in options.columns(keyword)
        if not edges
    }
    links = edge_table(f"{title}'s edges", np.array(ends, np.int32).reshape(-1, 2).T, columns)
    _fill_weights(links, options, any_case=len(graphs) > 1)
    described = node_table(title, np.arange(len(nodes)), _columns(nodes))
    _mark_drawing(described)
    return Source([links], [described], directed=directions.pop())


def _with_defaults(rows: list[dict[Any, Any]], graph: Any, kind: str) -> list[dict[Any, Any]]:
    defaults = graph.graph.get(f"{kind}_default")
    return [defaults | row for row in rows] if defaults else rows


def _columns(rows: list[dict[Any, Any]], skipped: Sequence[str] = ()) -> dict[str, list[Any]]:
    """Column by column, which is several times as fast as pandas' reading of rows."""
    names = (name for name in dict.fromkeys(chain.from_iterable(rows)) if name not in skipped)
    return {str(name): [row.get(name, np.nan) for row in rows] for name in names}


def _fill_weights(table: Table, options: Options, any_case: bool) -> None:
    """As in NetworkX, an edge without a weight weighs 1. One graph's "Weight" is another's too."""
    saved = options.saved("edges", table.schema, table.names).having("weight")
    named = [*options.columns("weight"), *saved]
    if (name := table.get(named[0]) if named else table.find(EDGE_COLUMNS["weight"])) is not None:
        frame = table.frame
        twins = [n for n in table.names if any_case and n != name and n.lower() == name.lower()]
        for other in (*map(frame.pop, twins), 1):
            frame[name] = frame[name].where(frame[name].notna(), other)


def _mark_drawing(table: Table) -> None:
    """A `y` is a label, as in PyG, unless there are signs that the graph has been drawn."""
    single = {name for name in _DRAWING if name in table.frame and not is_nested(table.frame[name])}
    drawn = {"x", "y"} <= single or {"r", "g", "b"} <= single
    drawing = ["pos", "viz", "graphics", *(single if drawn else ())]
    roles = {"y": "label"} | dict.fromkeys(drawing, "ignore")
    table.schema.columns = {name: role for name, role in roles.items() if name in table.frame}
