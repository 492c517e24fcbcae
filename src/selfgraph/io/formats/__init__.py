"""One reader for each kind of input. Each gives a `Source`, and decides nothing about columns.

To add a file format, write a function from a path and the options to a `Source`, and list it in
`READERS`. A format that is simply a table goes into `tables.py` instead.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError, NoRowsError
from selfgraph.index import NodeIndex
from selfgraph.io.files import existing_file
from selfgraph.io.formats import edge_lists, graph_files, matrices, molecules, networks, objects
from selfgraph.io.formats.arrays import ARRAYS
from selfgraph.io.formats.folders import read_folder
from selfgraph.io.formats.frames import from_rows, is_frame
from selfgraph.io.formats.objects import is_a
from selfgraph.io.formats.parquet import is_parquet_folder
from selfgraph.io.formats.relations import from_relations
from selfgraph.io.formats.tables import open_table
from selfgraph.io.formats.tu import is_tu, read_tu
from selfgraph.io.source import EDGE_OPTIONS, NODE_OPTIONS, Source, edge_table
from selfgraph.io.unpacking import format_of, parts_of, read_json
from selfgraph.schema import Options, Table
from selfgraph.schema.grid import Grid
from selfgraph.schema.input_table import holds_matrix, input_table
from selfgraph.schema.molecules import smiles_column


def open_edges(given: Any, options: Options) -> Source:
    """Beside a node table, the edges may be None, an empty list, or a table without rows."""
    if options.nodes is None and options.features is None:
        return open_source(given, options)
    if given is not None and not (isinstance(given, list | tuple) and not given):
        try:
            return open_source(given, options)
        except NoRowsError:
            if not (
                is_frame(given) or (isinstance(given, str | PathLike) and Path(given).is_file())
            ):
                raise  # The other relations, or the folder's other files, may have edges.
    empty = edge_table("The edge table", np.zeros((2, 0), int))
    return Source([empty], index=NodeIndex(np.zeros(0, int)), notes=["Edges: there are none."])


def open_source(given: Any, options: Options) -> Source:
    if isinstance(given, Mapping):
        return from_relations(given, options, open_source)
    if molecules.are_molecules(given):
        return molecules.from_list(given, options)
    if isinstance(given, list | tuple) and all(isinstance(item, tuple) for item in given):
        given = _from_tuples(given)
    if not is_frame(given) and not isinstance(given, str | PathLike):
        return _from_object(given, options)
    if not is_frame(given):
        given = Path(given).expanduser()
        if is_tu(given):
            return read_tu(given, options)
        if given.is_dir() and not is_parquet_folder(given) and not parts_of(given):
            return read_folder(given, options)
        if not given.is_dir() and (reader := READERS.get(format_of(existing_file(given)))):
            return reader(given, options)
    return _from_table(open_table(given, "The edge table", options.encoding), options)


def unexpected(given: Any) -> InputError:
    return InputError(
        "Expected a Graph, a SciPy sparse adjacency, a data frame of edges, a graph of NetworkX, "
        f"PyG or AnnData, or a list of these, not {type(given).__name__}: see selfgraph.Graph and "
        "selfgraph.read_graph."
    )


def _from_tuples(rows: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    """As in NetworkX: two ends, and perhaps a weight or a dict of attributes. Or else triples."""
    if rows and all(len(row) == 3 and isinstance(row[2], Mapping) for row in rows):
        return pd.DataFrame([{**more, "source": a, "target": b} for a, b, more in rows])
    frame = pd.DataFrame(rows)
    if frame.shape[1] > 3 or (frame.shape[1] == 3 and frame[2].dtype.kind not in "biuf"):
        return frame
    return frame.set_axis(["source", "target", "weight"][: frame.shape[1]], axis=1)


def _from_table(given: Table | Grid, options: Options) -> Source:
    table = input_table(given, options)
    if column := smiles_column(table, options):
        return molecules.from_smiles(table, column, options)
    if options.schema.molecules:
        raise InputError(
            f"The model or schema was fitted on molecules, but {table.title} has none: give an "
            "SDF file, or a table of SMILES, whose column `smiles=` can name."
        )
    options.allow_only(
        table.title, *NODE_OPTIONS, *EDGE_OPTIONS, "matrix", "graph_column", "graph_table"
    )
    if holds_matrix(table, options):
        return matrices.from_table(table, options)
    return edge_lists.from_apoc(table) if edge_lists.is_apoc(table) else Source([table])


def _from_json(path: Path, options: Options) -> Source:
    content = read_json(path, options.encoding)
    is_map, rows = isinstance(content, dict), content if isinstance(content, list) else []
    if is_map and "nodes" in content and content.keys() & {"links", "edges"}:
        return graph_files.from_node_link(path, content, options)
    if is_map or any(isinstance(row, list) and row and isinstance(row[0], list) for row in rows):
        return edge_lists.from_json_lists(path, content, options)
    return _from_table(Table.of(str(path), from_rows(path, content)), options)


def _from_object(given: Any, options: Options) -> Source:
    if is_a(given, "torch_geometric", "Dataset"):
        given = given[0] if len(given) == 1 else list(given)  # One graph's set is about its nodes.
    if objects.are_all(given, "networkx", "Graph"):
        return networks.from_list(given, options)
    if is_a(given, "networkx", "Graph"):
        return networks.from_graph("The graph", given, options)
    if is_a(given, "torch_geometric", "Batch") or objects.are_all(
        given, "torch_geometric", "BaseData"
    ):
        return objects.from_pyg_graphs(given, options)
    own = ["bipartite"] if sparse.issparse(given) else ["until"]
    options.allow_only(f"a {type(given).__name__}", *NODE_OPTIONS, *own)
    if is_a(given, "torch_geometric", "HeteroData"):
        return objects.from_hetero_data(given, options.directed or options.schema.directed)
    if is_a(given, "torch_geometric", "BaseData"):
        return objects.from_pyg(given)
    if is_a(given, "anndata", "AnnData"):
        return objects.from_anndata(given)
    if sparse.issparse(given):
        return matrices.from_matrix("The adjacency", given, matrices.is_bipartite(options))
    raise unexpected(given)


READERS: dict[str, Callable[[Path, Options], Source]] = {
    **dict.fromkeys(graph_files.PARSERS, graph_files.read_graph_file),
    **dict.fromkeys(ARRAYS, matrices.read_matrices),
    **dict.fromkeys(molecules.SDF, molecules.read_sdf),
    **dict.fromkeys(molecules.SMILES, molecules.read_smiles),
    ".adjlist": edge_lists.read_adjacency_list,
    ".sif": edge_lists.read_adjacency_list,
    ".json": _from_json,
}
"""By extension. Any other file is read as a table."""
