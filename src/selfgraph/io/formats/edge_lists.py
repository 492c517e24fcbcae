"""Edges that other programs list in their own ways: adjacency lists, SIF, APOC and JSON."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.cells.ids import from_text
from selfgraph.errors import InputError
from selfgraph.index import NodeIndex
from selfgraph.io.source import NODE_OPTIONS, Source, edge_table
from selfgraph.io.unpacking import format_of, read_text
from selfgraph.schema import Options, Table, TableSchema
from selfgraph.wording import counted

_APOC_EDGES = {"_start": "source", "_end": "target", "_type": "relation"}
_APOC_NODES = {"_id": "id", "_labels": "label"}


def read_adjacency_list(path: Path, options: Options) -> Source:
    """Each line is a node and its neighbours. In Cytoscape's SIF, a relation stands between."""
    options.allow_only(f"{path}, an adjacency list", *NODE_OPTIONS)
    text, is_sif = read_text(path, options.encoding), format_of(path) == ".sif"
    rows: dict[str, int] = {}
    ends, relations, comments = [], [], 0
    lines = text.split("\n")
    # A line that starts with a hashtag is no comment if that is a node of another line.
    mentions = (_words(line) for line in lines if "#" in line and line.lstrip()[0] != "#")
    hashtags = {word for words in mentions for word in words if word.strip("#")}
    for number, words in enumerate(map(_words, lines), 1):
        if not words or (words[0].startswith("#") and words[0] not in hashtags):
            comments += bool(words)
            continue
        if is_sif and len(words) == 2:
            raise InputError(f"{path}, line {number}, has a relation but no target.")
        node = rows.setdefault(words[0], len(rows))
        for neighbor in words[1 + is_sif :]:
            ends.append((node, rows.setdefault(neighbor, len(rows))))
            relations.append(words[1])
    if not rows:
        raise InputError(f"{path} is empty.")
    frame, roles = ({"relation": relations}, {"relation": "relation"}) if is_sif else (None, {})
    edges = edge_table(str(path), np.array(ends, np.int32).reshape(-1, 2).T, frame, columns=roles)
    notes = [f"{path}: skipped {counted(comments, 'line')} of comments."] if comments else []
    return Source([edges], index=NodeIndex(from_text([*rows])), notes=notes)


def _words(line: str) -> list[str]:
    return [word for word in map(str.strip, line.split("\t" if "\t" in line else None)) if word]


def is_apoc(table: Table) -> bool:
    return all(name in table.frame for name in (*_APOC_EDGES, *_APOC_NODES))


def from_apoc(table: Table) -> Source:
    """Neo4j's APOC export has the nodes and the edges in one table. Nodes come first."""
    first_of_edges = table.names.index("_start")
    is_edge = table.frame["_start"].astype("string").fillna("") != ""

    def part(rows: Any, columns: slice, roles: dict[str, str]) -> Table:
        schema = TableSchema(table.schema.header, columns=dict(roles))
        return replace(table, frame=table.frame.loc[rows].iloc[:, columns], schema=schema)

    edges = part(is_edge, slice(first_of_edges, None), _APOC_EDGES)
    return Source([replace(edges, n_index=0)], [part(~is_edge, slice(first_of_edges), _APOC_NODES)])


def from_json_lists(path: Path, lists: Any, options: Options) -> Source:
    """JSON that maps each graph's id to its edges, or is a list of such lists."""
    options.allow_only(f"{path}, a collection of edge lists", "label", "graph_table")
    is_map = isinstance(lists, dict)
    graphs = NodeIndex(from_text(list(lists))) if is_map else NodeIndex.positions(len(lists))
    groups = list(lists.values()) if is_map else lists
    for name, edges in zip(graphs.ids, groups, strict=True):
        if not isinstance(edges, list) or not all(
            type(e) is list and len(e) in (2, 3) for e in edges
        ):
            raise InputError(f"In {path}, the graph {str(name)!r} is not a list of pairs of nodes.")
    frame = pd.DataFrame(list(chain.from_iterable(groups)))
    if frame.empty:
        raise InputError(f"{path} has no edges.")
    frame.columns = pd.Index(["source", "target", "weight"][: frame.shape[1]])
    frame["graph"] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    table = Table.of(str(path), frame, index=False)
    table.schema.columns = {name: name for name in frame.columns}
    return Source([table], graph_index=graphs)
