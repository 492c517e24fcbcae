"""Which reader an input needs."""

from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.collection import Collection, qualified
from selfgraph.errors import InputError
from selfgraph.graph import Graph
from selfgraph.io.arrays import ARRAYS
from selfgraph.io.files import existing_file
from selfgraph.io.formats import collections, molecules, objects
from selfgraph.io.formats.attributed import (
    ATTRIBUTED,
    from_networkx,
    read_attributed,
    read_node_link,
)
from selfgraph.io.formats.edges import from_edge_table
from selfgraph.io.formats.folders import read_folder
from selfgraph.io.formats.matrices import read_array_graph
from selfgraph.io.formats.objects import is_a
from selfgraph.io.formats.tu import is_tu, read_tu
from selfgraph.io.joining.assembly import assemble
from selfgraph.io.joining.network import Network, from_matrix
from selfgraph.io.options import EDGE_TABLE, NODE_COLUMNS, NODE_FILES, Options
from selfgraph.io.prepared import choose_labels, is_prepared, read_prepared
from selfgraph.io.tables import read_table
from selfgraph.io.tables.delimited import SMILES
from selfgraph.io.tables.typed import from_rows, is_frame, is_parquet_folder
from selfgraph.io.unpacking import format_of, parts_of, read_json

_ONE_GRAPH = (*NODE_COLUMNS, *NODE_FILES)
_ATTRIBUTES = ("weight", "edge_features")
_MANY = (*NODE_COLUMNS, "graph_table")


def read_any(source: Any, options: Options) -> Graph | Collection:
    data = _read(source, options)
    if "atom_element" in (options.needed or ()) and Collection.around(data).nodes.features is None:
        raise InputError(
            "The model was fitted on molecules, but this input holds edges: give it an SDF file or "
            "a table of SMILES, whose column --smiles can name."
        )
    return data


def _read(source: Any, options: Options) -> Graph | Collection:
    if molecules.are_molecules(source):
        options.allow("a list of molecules", *_MANY)
        return molecules.from_list(source, options)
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
    if is_parquet_folder(path) or parts_of(path):
        return _from_table(path, options)
    if path.is_dir():
        options.allow(f"{path}, a folder of graphs", *_MANY, *EDGE_TABLE)
        return read_folder(path, options)
    kind = format_of(existing_file(path))
    if kind in molecules.SDF:
        options.allow(f"{path}, a file of molecules", *_MANY, "id_column")
        return molecules.read_sdf(path, options)
    if kind == ".json":
        return _from_json(path, read_json(path), options)
    if kind in ARRAYS:
        options.allow(f"{path}, a file of matrices", *_ONE_GRAPH, "source", "bipartite")
        return _with_nodes(path, read_array_graph(path, options), options)
    if kind in ATTRIBUTED:
        options.allow(f"{path}, a graph file", *_ONE_GRAPH, *_ATTRIBUTES)
        return _with_nodes(path, read_attributed(path, options), options)
    return _from_table(path, options)


def _with_nodes(path: Path, network: Network, options: Options) -> Graph:
    if not len(network.ids):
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


def _from_json(path: Path, content: Any, options: Options) -> Graph | Collection:
    is_map, rows = isinstance(content, dict), content if isinstance(content, list) else []
    if is_map and "nodes" in content and content.keys() & {"links", "edges"}:
        options.allow(f"{path}, a graph file", *_ONE_GRAPH, *_ATTRIBUTES)
        return _with_nodes(path, read_node_link(path, content, options), options)
    if is_map or any(isinstance(row, list) and row and isinstance(row[0], list) for row in rows):
        options.allow(f"{path}, a collection of edge lists", "label", "graph_table")
        return collections.from_edge_lists(path, content, options)
    return _from_table(from_rows(path, content), options, str(path))


def _from_table(source: Any, options: Options, title: str = "The edge table") -> Graph | Collection:
    by_name = isinstance(source, Path) and format_of(source) in SMILES
    rule = molecules.InputHeader(options, by_name or options.smiles is not None)
    table = read_table(source, title, rule, options.header)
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
        nodes.has_ids = False
        nodes.reading = replace(nodes.reading, graph_labels=[] if labels is None else ["y"])
        return Collection(nodes, sizes, labels=labels)
    if many and objects.holds_only(data, "networkx", "Graph"):
        options.allow("a list of graphs", *_MANY, *_ATTRIBUTES)
        network = from_networkx(data, options, "The collection")
        sizes = np.array(list(map(len, data)))
        own = np.fromiter(chain.from_iterable(data), object)
        named = replace(network, ids=qualified(np.arange(len(data)), sizes, own))
        return collections.collect(named, sizes, None, options)
    if many and data and all(isinstance(item, tuple) and len(item) in (2, 3) for item in data):
        edges = pd.DataFrame(data)  # As in NetworkX: two ends, and perhaps a weight.
        return _from_table(
            edges.set_axis(["source", "target", "weight"][: edges.shape[1]], axis=1), options
        )
    if many:
        options.allow("a list of graphs")
        return Collection.of([one_graph(as_data(item)) for item in data])
    if is_a(data, "networkx", "Graph"):
        options.allow("a NetworkX graph", *_ONE_GRAPH, *_ATTRIBUTES)
        return assemble(from_networkx([data], options), options)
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
