"""What every reader hands over: tables, and whatever else the format itself states."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.graph import Array, Matrix, Membership
from selfgraph.index import NodeIndex
from selfgraph.schema import Table, TableSchema
from selfgraph.schema.model import TableKeys
from selfgraph.schema.options import NODE_KEYWORDS

NODE_OPTIONS = (*NODE_KEYWORDS, "nodes", "features", "id_column", "node_header")
EDGE_COLUMN_OPTIONS = ("weight", "relation", "time", "until", "edge_features")
EDGE_OPTIONS = (*EDGE_COLUMN_OPTIONS, "source", "target", "bipartite", "header")
COLLECTION_OPTIONS = (*NODE_KEYWORDS, "graph_table")
"""Groups of keywords. Each reader names those that apply to its format."""


@dataclass(eq=False)
class Source:
    edges: list[Table]
    nodes: list[Table] = field(default_factory=list)
    graphs: list[Table] = field(default_factory=list)
    """Tables with a row for each graph, in order."""
    index: NodeIndex | None = None
    """The nodes, if the format lists them. Its tables then refer to them by row."""
    membership: Membership | None = None
    """The graphs of a collection whose format lists their nodes."""
    graph_index: NodeIndex | None = None
    """The graphs' ids, if the edge table refers to graphs by row number."""
    qualify_ids: bool = False
    """Whether to write node ids as `graph:node`, even if no two graphs share an id."""
    tables: list[TableKeys] = field(default_factory=list)
    """The keys of a database. Its reader has made the edges from them, and applied `until`."""
    directed: bool | None = None
    molecules: bool = False
    notes: list[str] = field(default_factory=list)


def edge_table(title: str, ends: Any, frame: Any = None, **schema: Any) -> Table:
    """Edges whose `ends`, sources and then targets, are rows of `Source.index`."""
    return _table(title, np.asarray(ends), frame, TableSchema(**schema))


def node_table(
    title: str,
    rows: Array,
    frame: Any = None,
    matrices: dict[str, Matrix] | None = None,
    **schema: Any,
) -> Table:
    """Columns of the nodes at these rows of `Source.index`."""
    table = _table(title, rows, frame, TableSchema(**schema))
    table.matrices = matrices or {}
    return table


def _table(title: str, nodes: Array, frame: Any, schema: TableSchema) -> Table:
    lines = pd.RangeIndex(1, nodes.shape[-1] + 1)
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame(frame or None, lines, copy=False)
    return Table(title, frame.set_axis(lines), schema, nodes=nodes)
