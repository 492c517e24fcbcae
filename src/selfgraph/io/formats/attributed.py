"""Graphs whose nodes and edges carry attributes: NetworkX's, GraphML, GEXF, GML and Pajek."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import as_ids
from selfgraph.io.formats.edges import read_weights, unused_columns
from selfgraph.io.formats.pajek import parse_pajek
from selfgraph.io.ids import from_text
from selfgraph.io.joining.network import Network
from selfgraph.io.joining.roles import Described
from selfgraph.io.options import Options
from selfgraph.io.tables import Table
from selfgraph.io.tables.columns import is_nested
from selfgraph.io.unpacking import format_of, parsing, read_bytes, read_json, read_text

_BOOKKEEPING = ("id", "key", "networkx_key")
_DRAWING = ("x", "y", "z", "r", "g", "b", "size", "shape", "color", "colour")


def from_networkx(graph: Any, options: Options, title: str = "The graph") -> Network:
    rows = {node: row for row, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    sources, targets = (
        np.fromiter((rows[edge[end]] for edge in edges), np.int32, len(edges)) for end in (0, 1)
    )
    columns = _table(f"{title}'s list of edges", [edge[2] for edge in edges], graph, "edge")
    weight, described = _edge_roles(columns, options)
    weights = None
    if weight is not None:  # As in NetworkX, an edge without a weight weighs 1.
        columns.frame[weight] = columns.frame[weight].where(columns.frame[weight].notna(), 1)
        weights = read_weights(columns, weight)
    others = [name for name in columns.names if name not in (*described, *_BOOKKEEPING)]
    return Network(
        as_ids(list(graph)) if rows else np.arange(0),
        sources,
        targets,
        weights,
        directed=graph.is_directed(),
        edge_columns=columns.only(described),
        lists_nodes=True,
        attributes=_described(
            _table(title, [row for _, row in graph.nodes(data=True)], graph, "node")
        ),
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


def _table(title: str, rows: list[dict[Any, Any]], graph: Any, kind: str) -> Table:
    defaults = graph.graph.get(f"{kind}_default") or {}
    rows = [defaults | row for row in rows] if defaults else rows
    frame = pd.DataFrame(rows if any(rows) else None, index=range(1, len(rows) + 1))
    return Table(title, frame.rename(columns=str))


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


def _node_link(path: Path) -> Any:
    import networkx as nx

    data = read_json(path)
    edges = "links" if "links" in data else "edges"
    graph = nx.node_link_graph(data | {"multigraph": True}, edges=edges)
    if len(graph) != len(data["nodes"]):
        raise InputError(f"In {path}, the nodes repeat an id, or lack one that the {edges} use.")
    return graph


_FORMATS: dict[str, tuple[str, Callable[[Path], Any]]] = {
    ".graphml": ("GraphML", _graphml),
    ".gexf": ("GEXF", _gexf),
    ".gml": ("GML", _gml),
    ".net": ("Pajek", parse_pajek),
    ".json": ("node-link JSON", _node_link),
}
ATTRIBUTED = tuple(kind for kind in _FORMATS if kind != ".json")


def read_attributed(path: Path, options: Options) -> Network:
    kind, parse = _FORMATS[format_of(path)]
    with parsing(path, kind):
        graph = parse(path)
    network = from_networkx(graph, options, str(path))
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
        ids=np.asarray(ids) if format_of(path) == ".json" else from_text(list(ids)),
        attributes=Described(others, labels=labels, drawing=drawing),
        notes=notes,
    )


def _identifies(table: Table, name: str) -> bool:
    if name not in table.names or table.frame[name].hasnans:
        return False
    return table.frame[name].astype(str).is_unique
