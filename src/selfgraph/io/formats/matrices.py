"""A graph whose edges are a matrix: in a file of arrays, in a table, or as an object."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from selfgraph.cells.ids import from_text
from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.index import NodeIndex
from selfgraph.io.formats.arrays import FEATURES, as_matrix, read_arrays, usual_name
from selfgraph.io.limits import check_declared
from selfgraph.io.source import NODE_OPTIONS, Source, edge_table, node_table
from selfgraph.io.unpacking import format_of
from selfgraph.memory import require
from selfgraph.schema import Options, Table, TableSchema
from selfgraph.schema.input_table import row_labels
from selfgraph.schema.names import plain
from selfgraph.schema.values import read_numbers
from selfgraph.wording import listed

_EDGES = ("edges", "edgeindex", "edgelist")
_ADJACENCY = ("network", "adjacency", "adj", "adjmatrix", "a", "graph", "w", "g", *_EDGES)
_LABELS = ("nodelabels", "labels", "label", "y")


def is_bipartite(options: Options) -> bool:
    if options.bipartite is not None:
        return options.bipartite
    return any(table.bipartite or table.source_type for table in options.schema.edges)


def from_matrix(
    title: str, matrix: Any, bipartite: bool = False, rows: Any = 0, columns: Any = None
) -> Source:
    """An adjacency. `rows` and `columns` are their ids, or `rows` is the first node's number."""
    require(48 * int(matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)))
    entries = sparse.coo_array(matrix)
    height, width = entries.shape
    if columns is None:
        rows, columns = (np.arange(rows, rows + size) for size in entries.shape)
    index = NodeIndex(rows)
    if bipartite:
        sides = {"row": rows, "column": columns}
        index = NodeIndex.typed(np.array([f"{s}:{n}" for s in sides for n in sides[s]], object))
    elif height != width:
        raise InputError(
            f"{title} is a matrix of {height:,} by {width:,}: an adjacency is square, "
            "unless it is read with `bipartite=True`."
        )
    weights = entries.data
    if weights.dtype.kind not in "biuf":
        raise InputError(f"{title} must have one real number as the weight of each edge.")
    # A Laplacian or a correlation matrix would pass for a signed graph.
    for bad in np.flatnonzero(~np.isfinite(weights) | (weights < 0))[:1]:
        raise InputError(
            f"{title} has the weight {weights[bad]} at ({rows[entries.row[bad]]}, "
            f"{columns[entries.col[bad]]}), but a matrix's must be finite numbers of 0 or more."
        )
    frame = None if (weights == 1).all() else {"weight": weights}
    edges = edge_table(title, (entries.row, entries.col + height * bipartite), frame)
    edges.schema = TableSchema(
        bipartite=bipartite or None, columns=dict.fromkeys(frame or (), "weight")
    )
    return Source([edges], index=index)


def from_table(table: Table, options: Options) -> Source:
    """Its rows may start with their ids, and its columns are then named by theirs."""
    key, bipartite = row_labels(table), is_bipartite(options)
    names = [name for name in table.names[table.n_index :] if name != key]
    rows = np.arange(len(table)) if key is None else from_text(table.frame[key].tolist())
    columns = from_text(names) if table.named else np.arange(len(names))
    if key is None and len(names) == len(table) and not bipartite:
        rows = columns
    order = (
        np.arange(len(names)) if bipartite or not table.named else NodeIndex.of(columns).align(rows)
    )
    if (order < 0).any() or (len(order) != len(names)):
        raise InputError(
            f"{table.title} has the rows {listed(rows, 3)} and the columns {listed(columns, 3)}: "
            "if they are different things, read it with `bipartite=True`."
        )
    values = np.nan_to_num(np.column_stack([read_numbers(table, names[place]) for place in order]))
    source = from_matrix(table.title, values, bipartite, NodeIndex.of(rows).ids, columns[order])
    source.edges[0].schema.matrix, source.edges[0].schema.header = True, table.schema.header
    source.edges[0].notes = [*table.notes, f"{table.title}: read as an adjacency matrix."]
    return source


def read_matrices(path: Path, options: Options) -> Source:
    """The adjacency in a file, with the features and labels that are stored beside it."""
    options.allow_only(f"{path}, a file of matrices", *NODE_OPTIONS, "source", "bipartite")
    arrays, suffix = read_arrays(path), format_of(path)
    name = _adjacency_name(path, arrays, options)
    matrix, first = arrays.pop(name), int(suffix == ".mtx")
    # In MATLAB files the labels go by any name, so nothing there is a feature unless it is named.
    usual = {
        usual_name(arrays, _LABELS): "label",
        usual_name(arrays, FEATURES * (suffix != ".mat")): "vector",
    }
    kept = any(name in arrays for name in options.keep)
    roles = dict.fromkeys(arrays, "ignore") | {
        n: r for n, r in usual.items() if n and not (kept and r == "vector")
    }
    used = [n for n in arrays if roles[n] != "ignore" or n in (*options.keep, *options.label)]
    if plain(name) in _EDGES:
        size = max(
            (arrays[n].size if 1 in arrays[n].shape else arrays[n].shape[0] for n in used),
            default=0,
        )
        matrix, first = _from_pairs(path, name, matrix, size)
    check_declared(path, max(matrix.shape), 0)
    source = from_matrix(str(path), matrix, is_bipartite(options), first)
    assert source.index is not None
    size, blocks = len(source.index), {}
    for key, array in arrays.items():
        array = array.T if array.shape == (1, size) else array
        if array.shape[0] == size:
            blocks[key] = as_matrix(path, array)
        elif key in used:
            raise InputError(f"In {path}, {key!r} has {array.shape[0]:,} rows for {size:,} nodes.")
    roles = {key: roles[key] for key in blocks}
    source.nodes = [node_table(str(path), np.arange(size), None, blocks, columns=roles)]
    if options.source is not None:
        source.edges[0].schema.assign(name, "source")
        options.found["source", options.source] = [name]
    if arrays:
        source.notes.append(f"{path}: the edges are in {name!r}.")
    return source


def _adjacency_name(path: Path, arrays: dict[str, Any], options: Options) -> str:
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2}
    square = [name for name, array in matrices.items() if array.shape[0] == array.shape[1] > 1]
    sole = next((names[0] for names in (square, list(matrices)) if len(names) == 1), None)
    saved = [
        name
        for table in options.schema.edges
        for name in table.having("source")
        if name in matrices
    ]
    name = str(
        next(iter([*options.columns("source"), *saved]), usual_name(matrices, _ADJACENCY) or sole)
    )
    if name not in matrices:
        raise InputError(
            f"{path} holds {listed(matrices) or 'no matrix'}: name the adjacency with `source=`."
        )
    return name


def _from_pairs(path: Path, name: str, pairs: Array, size: int) -> tuple[sparse.coo_array, int]:
    """The adjacency, and the number from which its nodes count. MATLAB counts from 1."""
    pairs = pairs if plain(name) == "edgeindex" or pairs.shape[1] != 2 else pairs.T
    if (
        len(pairs) != 2
        or not isinstance(pairs, np.ndarray)
        or (pairs % 1).any()
        or (pairs < 0).any()
    ):
        raise InputError(f"In {path}, {name!r} should hold pairs of node numbers.")
    low, high = int(pairs.min(initial=1)), int(pairs.max(initial=0))
    first = int(low > 0 and (size == high or format_of(path) == ".mat"))
    size = max(size, high + 1 - first)
    ends = tuple(pairs.astype(np.int64) - first)
    return sparse.coo_array((np.ones(pairs.shape[1], bool), ends), (size, size)), first
