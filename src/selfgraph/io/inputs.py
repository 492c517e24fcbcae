"""Which reader an input needs."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Graph
from selfgraph.io.arrays import ARRAYS
from selfgraph.io.files import existing_file
from selfgraph.io.formats import collections, molecules, objects
from selfgraph.io.formats.attributed import ATTRIBUTED, from_networkx, read_attributed
from selfgraph.io.formats.edges import from_edge_table
from selfgraph.io.formats.ends import EdgeHeader
from selfgraph.io.formats.matrices import read_array_graph
from selfgraph.io.formats.objects import is_a
from selfgraph.io.formats.tu import is_tu, read_tu
from selfgraph.io.ids import from_text
from selfgraph.io.joining.assembly import assemble
from selfgraph.io.joining.network import Network, from_matrix
from selfgraph.io.options import EDGE_TABLE, NODE_COLUMNS, NODE_FILES, Options
from selfgraph.io.prepared import choose_labels, is_prepared, read_prepared
from selfgraph.io.tables import read_table
from selfgraph.io.tables.delimited import SMILES
from selfgraph.io.tables.typed import is_frame, is_parquet_folder
from selfgraph.io.unpacking import format_of, inner_name, parts_of, read_json
from selfgraph.wording import listed

_ONE_GRAPH = (*NODE_COLUMNS, *NODE_FILES)
_MANY = (*NODE_COLUMNS, "graph_table")
_EDGE_LISTS = (".csv", ".tsv", ".txt", ".edgelist", ".edges", ".el")


def read_any(source: Any, options: Options) -> Graph | Collection:
    if is_frame(source):
        return _from_table(source, options)
    if not isinstance(source, str | PathLike):
        return _from_object(source, options)
    path = Path(source).expanduser()
    if is_prepared(path):
        return _from_prepared(path, options)
    if is_tu(path):
        options.allow(f"{path}, a TU collection", "label", "drop")
        return read_tu(path, options)
    if path.is_dir():
        one_table = is_parquet_folder(path) or parts_of(path)
        return (_from_table if one_table else _from_folder)(path, options)
    kind = format_of(existing_file(path))
    if kind in molecules.SDF:
        options.allow(f"{path}, a file of molecules", *_MANY, "id_column")
        return molecules.read_sdf(path, options)
    if kind == ".json" and _holds_edge_lists(lists := read_json(path)):
        options.allow(f"{path}, a collection of edge lists", "label", "graph_table")
        return collections.from_edge_lists(path, lists, options)
    if kind in ARRAYS:
        options.allow(f"{path}, a file of matrices", *_ONE_GRAPH, "source", "bipartite")
    elif kind in ATTRIBUTED or (kind == ".json" and isinstance(lists, dict)):
        options.allow(f"{path}, a graph file", *_ONE_GRAPH, "weight", "edge_features")
    else:
        return _from_table(path, options)
    if not len((network := _from_file(path, options)).ids):
        raise InputError(f"{path} has no nodes.")
    return assemble(network, options)


def _from_prepared(path: Path, options: Options) -> Graph | Collection:
    options.allow(f"{path}, which was prepared: give it to `selfgraph prepare` instead", "label")
    data = read_prepared(path)
    if options.label:
        choose_labels(data, options.label, path)
    if options.directed not in (None, directed := Collection.around(data).nodes.directed):
        raise InputError(
            f"{path} was prepared as {'' if directed else 'un'}directed: prepare it anew."
        )
    return data


def _holds_edge_lists(content: Any) -> bool:
    if isinstance(content, dict):
        return not ("nodes" in content and content.keys() & {"links", "edges"})
    rows = content if isinstance(content, list) else []
    return any(isinstance(row, list) and row and isinstance(row[0], list) for row in rows)


def _from_file(path: Path, options: Options) -> Network:
    if format_of(path) in _EDGE_LISTS:
        table = read_table(path, "The edge table", EdgeHeader(options), options.header)
        return from_edge_table(table, options)
    return (read_array_graph if format_of(path) in ARRAYS else read_attributed)(path, options)


def _from_table(source: Any, options: Options) -> Graph | Collection:
    by_name = isinstance(source, Path) and format_of(source) in SMILES
    rule = molecules.InputHeader(options, by_name or options.smiles is not None)
    table = read_table(source, "The edge table", rule, options.header)
    table = table.without_total(lambda row: all(row.iloc[table.n_index :][:2].fillna("") != ""))
    if column := molecules.smiles_column(table, options) or (table.names[0] if by_name else None):
        options.allow(f"{table.title}, a table of SMILES", *_MANY, "smiles", "id_column", "header")
        return molecules.from_smiles(table, column, options)
    if column := collections.graph_column(table, options):
        allowed = (*_MANY, *EDGE_TABLE, "graph_column", "nodes", "id_column", "node_header")
        options.allow(f"{table.title}, which holds many graphs", *allowed)
        return collections.from_grouped_edges(table, column, options)
    options.allow(f"{table.title}, which holds one graph", *_ONE_GRAPH, *EDGE_TABLE, "graph_column")
    if options.nodes is None and options.id_column is not None and options.needed is None:
        raise InputError("The id column would belong to a node table, but none was given.")
    return assemble(from_edge_table(table, options), options)


def _from_folder(folder: Path, options: Options) -> Collection:
    """Each file is a graph, named as the file is. Tables count only if there is no graph file."""
    options.allow(f"{folder}, a folder of graphs", *_MANY, *EDGE_TABLE)
    labels = (
        Path(options.graph_table).resolve()
        if isinstance(options.graph_table, str | PathLike)
        else None
    )
    entries = sorted(
        (entry for entry in folder.iterdir() if entry.name[0] != "." and entry.resolve() != labels),
        key=lambda entry: re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name),
    )
    readable = [entry for entry in entries if entry.is_file() and entry.stem.lower() != "readme"]
    files = [file for file in readable if format_of(file) in (*ATTRIBUTED, *ARRAYS)]
    files = files or [file for file in readable if format_of(file) in _EDGE_LISTS]
    if not files:
        raise InputError(f"{folder} is a folder without graph files, edge lists or Parquet files.")
    names = [inner_name(file).stem for file in files]
    if {"edges", "nodes"} <= {name.lower() for name in names}:
        raise InputError(
            f"{folder} holds one graph: name its edge table, and the other as --nodes."
        )
    skipped = sorted({entry.name for entry in entries} - {file.name for file in files})
    notes = [f"{folder}: did not use {listed(skipped)}."] if skipped else []
    networks = [_from_file(file, options) for file in files]
    return collections.from_networks(str(folder), networks, from_text(names), options, notes)


def _from_object(data: Any, options: Options) -> Graph | Collection:
    if is_a(data, "torch_geometric", "Dataset"):
        data = data[0] if len(data) == 1 else list(data)  # One graph's data set is about its nodes.
    many = isinstance(data, list | tuple)
    if is_a(data, "torch_geometric", "Batch") or (
        many and objects.holds_only(data, "torch_geometric", "BaseData")
    ):
        options.allow("PyG's graphs")
        network, sizes, labels = objects.from_pyg_graphs(data)
        nodes = assemble(network, options)
        nodes.reading = replace(nodes.reading, graph_labels=[] if labels is None else ["y"])
        return Collection(nodes, sizes, labels=labels)
    if many and objects.holds_only(data, "networkx", "Graph"):
        options.allow("a list of graphs", *_MANY, "weight", "edge_features")
        networks = [from_networkx(graph, options) for graph in data]
        return collections.from_networks("The list", networks, None, options)
    if many and data and all(isinstance(item, tuple) and len(item) in (2, 3) for item in data):
        edges = pd.DataFrame(data)  # As in NetworkX: two ends, and perhaps a weight.
        return _from_table(
            edges.set_axis(["source", "target", "weight"][: edges.shape[1]], axis=1), options
        )
    if many:
        options.allow("a list of graphs")
        return Collection.of([one_graph(as_data(item)) for item in data])
    if is_a(data, "networkx", "Graph"):
        options.allow("a NetworkX graph", *_ONE_GRAPH, "weight", "edge_features")
        return assemble(from_networkx(data, options), options)
    options.allow(f"a {type(data).__name__}", *_ONE_GRAPH, *["bipartite"] * sparse.issparse(data))
    if is_a(data, "torch_geometric", "BaseData"):
        return assemble(objects.from_pyg(data), options)
    if is_a(data, "anndata", "AnnData"):
        return assemble(objects.from_anndata(data), options)
    if sparse.issparse(data):
        return assemble(from_matrix("The adjacency", data, 0, options.bipartite), options)
    raise _unexpected(data)


def as_data(data: Any) -> Graph | Collection:
    """Whatever an estimator was given, as a graph or a collection."""
    if isinstance(data, Graph | Collection):
        return data
    if isinstance(data, str | PathLike):
        raise _unexpected(data)
    return Graph(data) if sparse.issparse(data) else read_any(data, Options())


def one_graph(data: Graph | Collection) -> Graph:
    if isinstance(data, Collection):
        raise InputError(f"Expected one graph, not {data}: see selfgraph.read_graphs.")
    return data


def _unexpected(data: Any) -> InputError:
    return InputError(
        "Expected a Graph, a SciPy sparse adjacency, a data frame of edges, a graph of NetworkX, "
        f"PyG or AnnData, or a list of these, not {type(data).__name__}: see selfgraph.Graph and "
        "selfgraph.read_graph."
    )
