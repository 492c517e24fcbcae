"""Tables and objects as a `Graph`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Array, Graph, Reading
from selfgraph.io.edges import read_edges
from selfgraph.io.ids import number_nodes
from selfgraph.io.nodes import read_nodes
from selfgraph.io.tables import Column, Source
from selfgraph.wording import counted, listed


def read_graph(
    edges: Source,
    nodes: Source | None = None,
    *,
    label: Column | Sequence[Column] = (),
    keep: Column | Sequence[Column] = (),
    drop: Column | Sequence[Column] = (),
    directed: bool = False,
    source: Column | None = None,
    target: Column | None = None,
    weight: Column | None = None,
    id_column: Column | None = None,
    header: bool | None = None,
    node_header: bool | None = None,
) -> Graph:
    """Read an edge table and an optional node table: delimited text, Parquet or data frames.

    Columns are given by name or by position from 0. `graph.notes` says what was understood.

    Parameters
    ----------
    label
        Node columns that become `graph.labels`, and never features. The default is those named
        like "label", "class" or "target".
    keep, drop
        The only node columns to make features of, text as categories; and ones to leave out.
    directed
        Whether an edge leads from its source to its target only.
    source, target, weight, id_column
        The columns with these roles, where their names or positions are not the usual ones.
    header, node_header
        Whether the edge file, and the node file, start with column names. None works it out.

    Examples
    --------
    >>> read_graph(pd.DataFrame({"from": ["ann", "bo"], "to": ["bo", "cy"]})).ids.tolist()
    ['ann', 'bo', 'cy']
    """
    label, keep, drop = _as_list(label), _as_list(keep), _as_list(drop)
    if nodes is None and (label or keep or drop or id_column is not None):
        raise InputError(
            "Label, id, kept and dropped columns belong to a node table, but none was given."
        )
    given = dict(source=source, target=target, weight=weight, id_column=id_column)
    options = {name: value for name, value in given.items() if value is not None}
    links = read_edges(edges, source, target, weight, header)
    table = (
        None
        if nodes is None
        else read_nodes(nodes, links, id_column, label, keep, drop, node_header)
    )
    ids, sources, targets = number_nodes(table.ids if table else None, links.sources, links.targets)
    adjacency, merges = links.adjacency(sources, targets, len(ids), directed)
    notes = links.notes + merges + _lookalikes(ids)
    if table is None:
        return Graph(adjacency, ids=ids, directed=directed, reading=Reading(notes, options))

    notes += table.notes + _overlap(ids, len(table.features), sources, targets)
    features, labels = (
        frame.reset_index(drop=True).reindex(range(len(ids)))
        for frame in (table.features, table.labels)
    )
    return Graph(
        adjacency,
        features,
        ids=ids,
        labels=labels.iloc[:, 0] if labels.shape[1] == 1 else labels if labels.shape[1] else None,
        directed=directed,
        reading=Reading(notes, options),
    )


def _as_list(columns: Column | Sequence[Column] | None) -> list[Column]:
    return [columns] if isinstance(columns, str | int) else list(columns or ())


def _lookalikes(ids: Array) -> list[str]:
    """Ids that differ only in letter case stay apart, but may be one node typed twice."""
    if ids.dtype.kind != "O":
        return []
    alike = ids[pd.Series(ids, dtype="string[pyarrow]").str.lower().duplicated(keep=False)]
    note = f"Nodes: {listed(alike, 4)} differ only in letter case, and are kept apart."
    return [note] if len(alike) else []


def _overlap(ids: Array, n_listed: int, sources: Array, targets: Array) -> list[str]:
    """Count the nodes that only one of the two tables has. The node table's come first in `ids`."""
    linked = np.zeros(len(ids), bool)
    linked[sources] = linked[targets] = True
    if not linked[:n_listed].any():
        raise InputError(
            f"The two tables share no id: the nodes have {listed(ids[:n_listed], 3)}, "
            f"and the edges {listed(ids[n_listed:], 3)}."
        )
    alone = {
        "in the edges only, kept with gaps for features": ids[n_listed:],
        "in the node table only, kept without edges": ids[~linked],
    }
    return [
        f"Nodes: {counted(len(some), 'id')} {where} ({listed(some, 3)})."
        for where, some in alone.items()
        if len(some)
    ]
