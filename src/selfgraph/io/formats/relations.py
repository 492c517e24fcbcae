"""A typed graph, given as a dict from (source type, relation, target type) to its edges."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.io.source import EDGE_TABLE, NODE_FILES, Source
from selfgraph.schema import Options, Table
from selfgraph.schema.model import checked_type


def from_relations(
    relations: Mapping[Any, Any], options: Options, open_source: Callable[[Any, Options], Source]
) -> Source:
    options.allow("a dict of relations", *NODE_FILES, *{*EDGE_TABLE} - {"bipartite"})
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
        part = open_source(given, own)
        if part.membership is not None or part.graph_index is not None or len(part.edges) > 1:
            raise InputError(f"The relation {key!r} must be one graph's edges.")
        (edges,) = part.edges
        if part.index is not None:
            _by_ids(part, key, *types)
        elif edges.title == "The edge table":
            edges.title = f"The table of {key!r}"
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
        sides, part.nodes = {}, []
    for role, rows in zip(("source", "target"), np.asarray(edges.nodes), strict=True):
        edges.frame[f"_{role}"] = ids[rows]
        edges.schema.assign(f"_{role}", role)
    edges.nodes = None
    if len(sides) != 1 or not part.nodes:  # So that nodes without edges are kept.
        part.nodes = [Table(edges.title, pd.DataFrame(index=range(len(r)))) for r in sides.values()]
    for table, (name, rows) in zip(part.nodes, sides.items(), strict=True):
        table.frame["_id"], table.nodes, table.schema.node_type = ids[rows], None, name
        table.schema.assign("_id", "id")
