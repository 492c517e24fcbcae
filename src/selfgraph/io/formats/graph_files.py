"""GraphML, GEXF, GML, Pajek and node-link JSON, which are all parsed into a NetworkX graph."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from selfgraph.cells.ids import from_text
from selfgraph.errors import InputError
from selfgraph.index import NodeIndex
from selfgraph.io.formats.networks import from_graph
from selfgraph.io.formats.pajek import parse_pajek
from selfgraph.io.source import Source
from selfgraph.io.unpacking import format_of, parsing, read_bytes, read_text
from selfgraph.schema import Options, Table


def read_graph_file(path: Path, options: Options) -> Source:
    graph = parse_graph_file(path, options.encoding)
    source = _from_file(path, graph, options)
    if options.id_column == "id" and "id" not in source.nodes[0].frame:
        options.found["id_column", "id"] = []  # These are the file's own ids, not a column.
        source.index = NodeIndex(from_text([*graph]))
    else:
        source.index = NodeIndex(from_text(names := node_names(path, graph)))
        _ignore_label_if(source.nodes[0], names)
    return source


def node_names(path: Path, graph: Any) -> list[Any]:
    """GML and Pajek number their nodes only to list the edges: the names are in the labels."""
    labels = [label for _, label in graph.nodes(data="label")]
    named = None not in labels and len({*map(str, labels)}) == len(labels)
    return labels if named and format_of(path) in (".gml", ".net") else [*graph]


def parse_graph_file(path: Path, encoding: str | None) -> Any:
    kind, parse = PARSERS[format_of(path)]
    with parsing(path, kind):
        try:
            return parse(path, encoding)
        except Exception as error:
            if not re.search(r"(?i)directed\S* edge found in", str(error)):
                raise
            raise InputError(
                f"{path} has both directed and undirected edges: save it as a directed graph, "
                "with each undirected edge listed both ways."
            ) from None


def from_node_link(path: Path, data: dict[str, Any], options: Options) -> Source:
    """`data` is the file's JSON, whose ids have their types already."""
    import networkx as nx

    key = "links" if "links" in data else "edges"
    with parsing(path, "node-link JSON"):
        names = [node.get("name") for node in data["nodes"] if "id" not in node]
        named = None not in names and len({*names}) == len(data["nodes"])
        if named:  # As for D3, whose links give each end's position or its name.
            rows = {name: row for row, name in enumerate(names) if isinstance(name, str)}
            for link in data[key]:
                link |= {end: rows.get(link[end], link[end]) for end in ("source", "target")}
        graph = nx.node_link_graph(data | {"multigraph": True}, edges=key)
    if len(graph) != len(data["nodes"]):
        raise InputError(f"In {path}, the nodes repeat an id, or lack one that the {key} use.")
    source = _from_file(path, _values_as_weights(graph), options)
    if named:
        source.nodes[0].schema.assign("name", "id")
    return source


def mark_file_conventions(nodes: Table, suffix: str) -> None:
    """Colours were chosen for a picture, and a GML node's `value` is by custom its class."""
    roles = {"color": "ignore", "colour": "ignore"} | (
        {"value": "label"} if suffix == ".gml" else {}
    )
    nodes.schema.columns |= {name: role for name, role in roles.items() if name in nodes.frame}


def _from_file(path: Path, graph: Any, options: Options) -> Source:
    if not len(graph):
        raise InputError(f"{path} has no nodes.")
    source = from_graph(str(path), graph, options)
    mark_file_conventions(source.nodes[0], format_of(path))
    return source


def _ignore_label_if(nodes: Table, ids: list[Any]) -> None:
    """A label that only repeats the ids is no class."""
    if "label" in nodes.frame and nodes.frame["label"].astype(str).tolist() == [*map(str, ids)]:
        nodes.schema.assign("label", "ignore")


def _graphml(path: Path, encoding: str | None) -> Any:
    import networkx as nx

    text = read_bytes(path)
    # NetworkX would drop these without a word. It does read yEd's groups.
    if len(re.findall(rb"<graph[\s>]", text)) > 1 + text.count(b'yfiles.foldertype="group"'):
        raise InputError(f"{path} has nested graphs or several graphs: save it as one flat graph.")
    if re.search(
        rb"""<key(?![^>]*for=["'](?!all))[^>]*[^/]>\s*(?:<desc>.*?</desc>\s*)?<default""", text
    ):
        raise InputError(
            f'{path} has a default in a <key for="all">: write one for "node" and one for "edge".'
        )
    text = re.sub(rb'attr\.type="\w+\[\]"', b'attr.type="string"', text)  # Lists, which are text.
    return nx.read_graphml(io.BytesIO(text), force_multigraph=True)


def _gexf(path: Path, encoding: str | None) -> Any:
    import networkx as nx

    # NetworkX knows version 1.2 only by the name of its draft, 1.3 only from 3.5, and few lists.
    version = rb'http://(?:www\.)?gexf\.net/1\.[23](?=["/])'
    text = re.sub(version, b"http://www.gexf.net/1.2draft", read_bytes(path))
    return nx.read_gexf(io.BytesIO(re.sub(rb' type="list\w+"', b' type="string"', text)))


def _gml(path: Path, encoding: str | None) -> Any:
    import networkx as nx

    # NetworkX refuses repeated edges unless they are announced, and letters beyond ASCII.
    text = re.sub(
        r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", read_text(path, encoding), count=1
    )
    if re.search(r"\d[eE][+-]?\d", text):  # It also reads 5e-05 as 5, for want of a point.
        text = re.sub(
            r'"[^"]*"|(?<![\w.])(\d+)(?=[eE][+-]?\d)', lambda m: m[0] + ".0" * bool(m[1]), text
        )
    return _values_as_weights(
        nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
    )


def _values_as_weights(graph: Any) -> Any:
    for *_, edge in graph.edges(data=True):
        if "weight" not in edge and isinstance(edge.get("value"), int | float):
            edge["weight"] = edge.pop("value")
    return graph


PARSERS: dict[str, tuple[str, Callable[[Path, str | None], Any]]] = {
    ".graphml": ("GraphML", _graphml),
    ".gexf": ("GEXF", _gexf),
    ".gml": ("GML", _gml),
    ".net": ("Pajek", parse_pajek),
}
