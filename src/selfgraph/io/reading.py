"""The functions that users call to read a graph or a collection."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Graph
from selfgraph.io.inputs import one_graph, read_any
from selfgraph.io.options import Options
from selfgraph.io.prepared import spilled
from selfgraph.io.tables import Column, Source
from selfgraph.memory import budget_of

Columns: TypeAlias = Column | Sequence[Column]


def read(path: Any, budget: int | None = None, **options: Any) -> Graph | Collection:
    """Read whichever `path` holds, with the options of `read_graph` or of `read_graphs`.

    If its edges would take much of a `budget` of bytes, it is moved to files.
    """
    data = read_any(path, Options(**options))
    return data if budget is None else spilled(data, budget)


def read_graph(
    edges: Source,
    nodes: Source | None = None,
    *,
    features: Any = None,
    label: Columns = (),
    keep: Columns = (),
    drop: Columns = (),
    directed: bool | None = None,
    bipartite: bool = False,
    source: Column | None = None,
    target: Column | None = None,
    weight: Column | None = None,
    edge_features: Columns = (),
    id_column: Column | None = None,
    header: bool | None = None,
    node_header: bool | None = None,
    memory: str | None = None,
) -> Graph:
    """Read an edge table, a graph file or another library's graph, and what describes its nodes.

    Columns are given by name or by position from 0. `graph.notes` says what was understood.

    Parameters
    ----------
    nodes, features
        A node table; and a matrix, a file of one, or a JSON map from id to a list.
    label
        Node columns that become `graph.labels`, and never features. The default is those named
        like "label", "class" or "target".
    keep, drop
        The only node columns to make features of; and ones to leave out.
    directed
        Whether an edge leads from its source to its target only. None follows a graph file or
        object, and takes a table as undirected.
    bipartite
        Whether sources and targets are different things, even where their ids are equal.
    source, target, weight, id_column
        The columns with these roles, where their names or positions are not the usual ones.
    edge_features
        Other columns of the edges to make features of.
    header, node_header
        Whether the edge file, and the node file, start with column names. None works it out.
    memory
        The estimator's budget, such as "8GB". A graph whose edges take over a sixteenth of it is
        moved to temporary files, as the commands move it, and its arrays cannot then be changed.

    Examples
    --------
    >>> import pandas as pd
    >>> read_graph(pd.DataFrame({"from": ["ann", "bo"], "to": ["bo", "cy"]})).ids.tolist()
    ['ann', 'bo', 'cy']
    """
    options = dict(locals())
    edges, budget = options.pop("edges"), _budget(options.pop("memory"))
    return one_graph(read(edges, budget, **options, graph_column=""))


def read_graphs(
    path: Any,
    nodes: Source | None = None,
    *,
    label: Columns | None = None,
    graph_column: Column | None = None,
    graph_table: Source | None = None,
    smiles: Column | None = None,
    memory: str | None = None,
    **options: Any,
) -> Collection:
    """Read many graphs: an edge table with a graph column, a folder of graph files, JSON edge
    lists, a TU folder or zip, a table of SMILES, an SDF file, or a list of NetworkX graphs,
    SMILES or RDKit molecules.

    Parameters
    ----------
    label
        Columns that are labels, and never features: the graphs', or else the nodes'.
    graph_column, smiles
        The columns with these roles, where their names are not the usual ones.
    graph_table
        A table with a row for each graph, which holds its labels.
    memory, options
        Those of `read_graph` that apply to the input.
    """
    own = dict(graph_column=graph_column, graph_table=graph_table, smiles=smiles)
    data = read(path, _budget(memory), nodes=nodes, label=label, **own, **options)
    if not isinstance(data, Collection):
        raise InputError(
            f"Expected many graphs, not one of {data}: name the column that tells them apart "
            "as graph_column, or see selfgraph.read_graph."
        )
    return data


def _budget(memory: str | None) -> int | None:
    return None if memory is None else budget_of(memory)
