"""The functions that users call to read a graph or a collection."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from typing import Any

from selfgraph.errors import InputError
from selfgraph.graph import Collection, Graph
from selfgraph.io.pipeline import one_graph, read_any
from selfgraph.memory import memory_limit
from selfgraph.schema import Column, Options, Schema

type Columns = Column | Sequence[Column]


def read(given: Any, memory: str | None = None, **keywords: Any) -> Graph | Collection:
    """Whichever the input holds, with the keywords of `read_graph` or of `read_graphs`."""
    with nullcontext() if memory is None else memory_limit(memory):
        graph = read_any(given, Options(**keywords))
    return Collection(graph) if graph.is_collection else graph


def read_graph(
    edges: Any = None,
    nodes: Any = None,
    *,
    features: Any = None,
    label: Columns = (),
    keep: Columns = (),
    drop: Columns = (),
    types: Mapping[Column, str] | None = None,
    schema: Schema | str | PathLike[str] | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    source: Column | None = None,
    target: Column | None = None,
    weight: Column | None = None,
    relation: Column | None = None,
    time: Column | None = None,
    until: Any = None,
    edge_features: Columns = (),
    id_column: Column | None = None,
    matrix: bool | None = None,
    header: bool | None = None,
    node_header: bool | None = None,
    encoding: str | None = None,
    memory: str | None = None,
) -> Graph:
    """Read an edge table, a graph file or another library's graph, and what describes its nodes.

    Columns are given by name or by position from 0. `graph.schema` and `graph.notes` say what was
    understood. If the input can be read in two ways, an error names the keyword for each.

    Parameters
    ----------
    edges
        A path or an object; or a dict from (source type, relation, target type) to one. Beside
        `nodes` or `features` there may be no edges: None, or a table without rows.
    nodes
        A node table, a list of them, or a dict of them by node type.
    features
        A matrix, a file of one, or a JSON map from id to a list; or a dict of these by node type.
    label
        Node columns that become `graph.labels`, and never features. The default is those named
        like "label", "class" or "target".
    keep
        The only node columns to make features of.
    drop
        Node columns to leave out.
    types
        The type or role of any column, as in `{"zip": "category", "notes": "ignore"}`.
    schema
        A `Schema` or its TOML file, to follow in place of inference. Other keywords override it.
    directed
        Whether an edge leads from its source to its target only. None follows a graph file or
        object, and takes a table as undirected.
    bipartite
        Whether sources and targets are two types of node. None goes by the columns' names.
    source
        The column of the edges' sources. This and the next four are found if named as usual.
    target
        The column of the edges' targets.
    weight
        The column of the edges' weights.
    relation
        The column of the edges' relations.
    time
        The column of the edges' times.
    until
        The last date, or number, to read. Later edges and nodes are left out, and later dates
        among the features are blank.
    edge_features
        Other columns of the edges to make features of.
    id_column
        The node table's column of ids.
    matrix
        Whether a table is an adjacency matrix.
    header
        Whether the edge file starts with column names. None works it out.
    node_header
        Whether the node file starts with column names. None works it out.
    encoding
        That of the text files, if it is not UTF-8.
    memory
        The most memory to take, such as "8GB". Arrays that are large for it are mapped from
        temporary files, and are read-only. An input that cannot be read within it is refused.

    Examples
    --------
    >>> read_graph([("ann", "bo"), ("bo", "cy")]).ids.tolist()
    ['ann', 'bo', 'cy']
    >>> read_graph({("user", "rated", "film"): [(1, 1), (2, 1)]}).ids.tolist()
    ['user:1', 'film:1', 'user:2']
    """
    keywords = dict(locals())
    return one_graph(Graph.of(read(keywords.pop("edges"), **keywords, graph_column="")))


def read_database(
    database: Any,
    *,
    label: Columns = (),
    keys: Mapping[str, str] | None = None,
    time: Column | None = None,
    until: Any = None,
    **keywords: Any,
) -> Graph:
    """Read related tables: rows become nodes such as `track:1`, and foreign keys become edges.

    Keys that are not declared are inferred. `graph.schema` and `graph.notes` show them all.

    Parameters
    ----------
    database
        A SQLite or DuckDB file, a SQLAlchemy URL, a folder of CSV or Parquet tables, a workbook, or
        a dict from names to data frames.
    label
        Columns, as "table.column", that are never features. A foreign key then makes no edges.
    keys
        More foreign keys, as in `{"orders.buyer": "customers"}` or `{"orders.sku": "items.code"}`.
    time
        The column, as "table.column", that says when that table's rows were made.
    until
        The last date to read. Later rows are left out, with those that depend on them.
    keywords
        `keep`, `drop`, `types`, `schema`, `directed`, `encoding` and `memory`, as for `read_graph`.

    Examples
    --------
    >>> import pandas as pd
    >>> teams, players = pd.DataFrame({"id": [1, 2]}), pd.DataFrame({"team_id": [1, 1, 2]})
    >>> read_database({"teams": teams, "players": players})
    <Graph: 5 nodes (3 players, 2 teams), 3 undirected edges of 1 relation, no features>
    """
    own = dict(label=label, keys=keys, time=time, until=until)
    return Graph.of(read(database, **own, **keywords, database=True))


def read_graphs(
    path: Any,
    nodes: Any = None,
    *,
    label: Columns | None = None,
    graph_column: Column | None = None,
    graph_table: Any = None,
    smiles: Column | None = None,
    memory: str | None = None,
    **keywords: Any,
) -> Collection:
    """Read many graphs: an edge table with a graph column, a folder of graph files, JSON edge
    lists, a TU folder or zip, a table of SMILES, an SDF file, or a list of NetworkX graphs,
    SMILES or RDKit molecules.

    Parameters
    ----------
    label
        Columns that are labels, and never features: the graphs', or else the nodes'.
    graph_column
        The column that says which graph a row belongs to, if its name is not a usual one.
    graph_table
        A table with a row for each graph, which holds its labels.
    smiles
        The column of molecules, if its name is not a usual one.
    memory
        The most memory to take, such as "8GB", as for `read_graph`.
    keywords
        Those of `read_graph` that apply to the input.
    """
    own = dict(graph_column=graph_column, graph_table=graph_table, smiles=smiles)
    graph = read(path, memory, nodes=nodes, label=label, **own, **keywords)
    if not isinstance(graph, Collection):
        raise InputError(
            f"Expected many graphs, not one of {graph}: name the column that tells them apart "
            "with `graph_column=`, or see selfgraph.read_graph."
        )
    return graph
