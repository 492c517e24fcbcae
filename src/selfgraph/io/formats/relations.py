"""A typed graph, given as a dict from (source type, relation, target type) to its edges."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np

from selfgraph.errors import InputError
from selfgraph.io.source import EDGE_OPTIONS, NODE_OPTIONS, Source, node_table
from selfgraph.schema import Options, Table, TableSchema
from selfgraph.schema.model import checked_type
from selfgraph.wording import listed

_UNNAMED = "The edge table"


def from_relations(
    relations: Mapping[Any, Any], options: Options, open_source: Callable[[Any, Options], Source]
) -> Source:
    options.allow_only("a dict of relations", *NODE_OPTIONS, *{*EDGE_OPTIONS} - {"bipartite"})
    if not relations:
        raise InputError("The dict of relations is empty.")
    parts = []
    for key, given in relations.items():
        if not (isinstance(key, tuple) and len(key) == 3):
            raise InputError(f"The key {key!r} is not (source type, relation, target type).")
        types = checked_type(key[0]), checked_type(key[2])
        # A keyword need apply to only some relations, which is checked once all are open.
        own = copy(options)
        own.bipartite, own.lenient = types[0] != types[1], True
        title = f"The table of {key!r}"
        try:
            part = open_source(given, own)
        except InputError as error:
            raise InputError(str(error).replace(_UNNAMED, title)) from None
        if part.membership is not None or part.graph_index is not None or len(part.edges) > 1:
            raise InputError(f"The relation {key!r} must be one graph's edges.")
        if part.directed is False and (options.directed or options.schema.directed):
            part.edges = [_both_ways(part.edges[0])]
        (edges,) = part.edges
        if part.index is not None:
            _by_ids(part, key, *types)
        elif edges.title == _UNNAMED:
            edges.title = title
        edges.schema.source_type, edges.schema.target_type = types
        edges.schema.relation = None if edges.schema.column("relation") else str(key[1])
        parts.append(part)
    return Source(
        [part.edges[0] for part in parts],
        [table for part in parts for table in part.nodes],
        directed=all(part.directed for part in parts) or None,
    )


def _by_ids(part: Source, key: Any, source_type: str, target_type: str) -> None:
    """Other relations number the nodes in other ways, so this one's tables get columns of ids."""
    assert part.index is not None
    index, (edges,) = part.index, part.edges
    ids, sides = index.ids, {source_type: np.arange(len(index))}
    if index.type_names == ["row", "column"]:
        ids = np.array([name.partition(":")[2] for name in ids], object)
        sides = {source_type: index.rows_of_type("row"), target_type: index.rows_of_type("column")}
    elif source_type != target_type:
        if part.directed is False:
            raise InputError(
                f"The relation {key!r} is an undirected graph, which does not say which end is "
                "of which type: give it as a table of edges."
            )
        sources, targets = np.asarray(edges.nodes)
        sides = {source_type: np.unique(sources), target_type: np.unique(targets)}
        if len(alone := np.setdiff1d(np.arange(len(index)), np.asarray(edges.nodes))):
            raise InputError(
                f"The relation {key!r} has no edge to tell the type of {listed(ids[alone], 3)}: "
                "give such nodes in `nodes=`."
            )
    for role, rows in zip(("source", "target"), np.asarray(edges.nodes), strict=True):
        edges.frame[f"_{role}"] = ids[rows]
        edges.schema.assign(f"_{role}", role)
    edges.nodes = None
    # Even without columns, a table for each type keeps the nodes that have no edges.
    (nodes,), part.nodes = part.nodes or [node_table(edges.title, np.arange(len(index)))], []
    for name, rows in sides.items():
        table = nodes.take(rows)
        table.frame = table.frame.dropna(axis=1, how="all").assign(_id=ids[rows])
        roles = {n: role for n, role in nodes.schema.columns.items() if n in table.names}
        table.nodes, table.schema = None, TableSchema(node_type=name, columns=roles)
        table.schema.assign("_id", "id")
        part.nodes.append(table)


def _both_ways(edges: Table) -> Table:
    """An undirected relation in a directed graph leads each way."""
    sources, targets = np.asarray(edges.nodes, np.int64)
    one_way = np.flatnonzero(~np.isin(targets << 32 | sources, sources << 32 | targets))
    both = edges.take(np.append(np.arange(len(edges)), one_way))
    both.nodes = np.hstack([[sources, targets], [targets[one_way], sources[one_way]]])
    return both
