"""Graphs whose nodes and edges carry attributes: NetworkX's, GraphML, GEXF, GML and Pajek."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import as_ids
from selfgraph.io.formats.edges import read_weights, unused_columns
from selfgraph.io.formats.pajek import parse_pajek
from selfgraph.io.ids import from_text
from selfgraph.io.joining.network import Network, one_direction
from selfgraph.io.joining.roles import Described
from selfgraph.io.options import Options
from selfgraph.io.tables import Table
from selfgraph.io.tables.columns import is_nested
from selfgraph.io.unpacking import format_of, parsing, read_bytes, read_text

_BOOKKEEPING = ("id", "key", "networkx_key")
_DRAWING = ("x", "y", "z", "r", "g", "b", "size", "shape", "color", "colour")


def from_networkx(graphs: Sequence[Any], options: Options, title: str = "The graph") -> Network:
    """One graph keeps its ids. Several are set side by side, and their nodes are numbered."""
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
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    linked = [graph for graph in graphs if any(graph.adj.values())] or graphs
    columns = _table(f"{title}'s list of edges", edges)
    weight, described = _edge_roles(columns, options)
    weights = None
    if weight is not None:
        # One graph's "Weight" is another's "weight". As in NetworkX, an edge without one weighs 1.
        frame = columns.frame
        twins = [n for n in columns.names if n != weight and n.lower() == weight.lower()]
        for other in (*map(frame.pop, twins if len(graphs) > 1 else ()), 1):
            frame[weight] = frame[weight].where(frame[weight].notna(), other)
        weights = read_weights(columns, weight)
    others = [name for name in columns.names if name not in (*described, *_BOOKKEEPING)]
    return Network(
        as_ids(list(graphs[0])) if len(graphs) == 1 and nodes else np.arange(len(nodes)),
        sources,
        targets,
        weights,
        directed=one_direction(title, [graph.is_directed() for graph in linked]),
        edge_columns=columns.only(described),
        lists_nodes=True,
        attributes=_described(_table(title, nodes)),
        notes=[f"Edges: weighted by {weight!r}."] * bool(weight) + unused_columns(others, weight),
    )


def _described(table: Table) -> Described:
    """A `y` is a label, as in PyG, unless there are signs that the graph has been drawn."""
    single = {name for name in _DRAWING if name in table.names and not is_nested(table.frame[name])}
    drawn = {"x", "y"} <= single or {"r", "g", "b"} <= single
    drawing = ["pos", "viz", "graphics", *(single if drawn else ())]
    return Described(table, labels=[] if drawn else ["y"], drawing=drawing)


def _edge_roles(columns: Table, options: Options) -> tuple[str | None, list[str]]:
    if not len(columns.frame):
        return None, []
    described = [columns.column(name) for name in options.edge_features]
    if options.weight is not None:
        return columns.column(options.weight), described
    weight = columns.find(["weight"])
    return None if weight in described else weight, described


def _with_defaults(rows: list[dict[Any, Any]], graph: Any, kind: str) -> list[dict[Any, Any]]:
    defaults = graph.graph.get(f"{kind}_default")
    return [defaults | row for row in rows] if defaults else rows


def _table(title: str, rows: list[dict[Any, Any]]) -> Table:
    """Column by column, which is several times as fast as pandas' reading of rows."""
    names = dict.fromkeys(chain.from_iterable(rows))
    columns = {str(name): [row.get(name, np.nan) for row in rows] for name in names}
    return Table(title, pd.DataFrame(columns or None, range(1, len(rows) + 1)))


def _graphml(path: Path) -> Any:
    import networkx as nx

    return nx.read_graphml(io.BytesIO(read_bytes(path)), force_multigraph=True)


def _gexf(path: Path) -> Any:
    import networkx as nx

    # NetworkX knows version 1.2 only by the name of its draft.
    text = re.sub(
        rb'http://(?:www\.)?gexf\.net/1\.2(?=["/])',
        b"http://www.gexf.net/1.2draft",
        read_bytes(path),
    )
    return nx.read_gexf(io.BytesIO(text))


def _gml(path: Path) -> Any:
    import networkx as nx

    # NetworkX refuses repeated edges unless they are announced, and letters beyond ASCII.
    text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", read_text(path), count=1)
    graph = nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
    for *_, edge in graph.edges(data=True):
        if "value" in edge and "weight" not in edge and isinstance(edge["value"], int | float):
            edge["weight"] = edge.pop("value")
    return graph


def read_node_link(path: Path, data: dict[str, Any], options: Options) -> Network:
    """`data` is the file's JSON, whose ids have their types already."""
    import networkx as nx

    edges = "links" if "links" in data else "edges"
    with parsing(path, "node-link JSON"):
        graph = nx.node_link_graph(data | {"multigraph": True}, edges=edges)
    if len(graph) != len(data["nodes"]):
        raise InputError(f"In {path}, the nodes repeat an id, or lack one that the {edges} use.")
    return _of_file(path, graph, options)


_FORMATS: dict[str, tuple[str, Callable[[Path], Any]]] = {
    ".graphml": ("GraphML", _graphml),
    ".gexf": ("GEXF", _gexf),
    ".gml": ("GML", _gml),
    ".net": ("Pajek", parse_pajek),
}
ATTRIBUTED = tuple(_FORMATS)


def read_attributed(path: Path, options: Options) -> Network:
    kind, parse = _FORMATS[format_of(path)]
    with parsing(path, kind):
        graph = parse(path)
    network = _of_file(path, graph, options, kind)
    return replace(network, ids=from_text(network.ids))


def _of_file(path: Path, graph: Any, options: Options, kind: str = "") -> Network:
    network = from_networkx([graph], options, str(path))
    assert network.attributes is not None
    nodes, ids, notes = network.attributes, network.ids, network.notes
    table = nodes.table
    key = None if options.nodes is not None or options.id_column is None else options.id_column
    if key is not None and (key != "id" or table.get(key)):
        key = table.column(key)
        ids = as_ids(table.frame[key])
    # GML and Pajek number their nodes only to list the edges: the names are in the labels.
    elif key is None and kind in ("GML", "Pajek") and _identifies(table, "label"):
        key, ids = "label", table.frame["label"].to_numpy()
    notes = [f"Nodes: ids from {key or 'id'!r}.", *notes]
    # A node's "value" in GML is, by custom, the group that it is known to belong to.
    labels = [*nodes.labels, *["value"] * (kind == "GML")]
    # Colours in a file were chosen for a picture, often by a label.
    drawing = [*nodes.drawing, "color", "colour"]
    if "label" in table.names and table.frame["label"].astype(str).tolist() == list(map(str, ids)):
        key = key or "label"
    others = table.only([name for name in table.names if name != key])
    return replace(
        network,
        ids=np.asarray(ids),
        attributes=Described(others, labels=labels, drawing=drawing),
        notes=notes,
    )


def _identifies(table: Table, name: str) -> bool:
    if name not in table.names or table.frame[name].hasnans:
        return False
    return table.frame[name].astype(str).is_unique
