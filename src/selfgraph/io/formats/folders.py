"""A folder with a file for each graph."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from selfgraph.cells.ids import from_text
from selfgraph.errors import InputError
from selfgraph.graph import Array, Membership
from selfgraph.index import NodeIndex
from selfgraph.io.formats import graph_files, networks
from selfgraph.io.formats.arrays import ARRAYS
from selfgraph.io.formats.delimited import parse_grid
from selfgraph.io.formats.matrices import read_matrices
from selfgraph.io.formats.tables import open_table
from selfgraph.io.limits import check_parsing
from selfgraph.io.source import COLLECTION_OPTIONS, EDGE_OPTIONS, Source, edge_table, node_table
from selfgraph.io.unpacking import format_of, inner_name, utf8
from selfgraph.schema import Options, Table
from selfgraph.schema.input_table import holds_matrix, input_table
from selfgraph.wording import listed

_EDGE_LISTS = (".csv", ".tsv", ".txt", ".edgelist", ".edges", ".el")
# Old line ends, quotes, attributes, comments and byte order marks may not survive being joined.
_ITS_OWN = rb'\r[^\n]|["{#%]|\xef\xbb\xbf'
_NO_NUMBER = rb"\r[^\n]|[^\d\s.,;|-]"


def read_folder(folder: Path, options: Options) -> Source:
    """Each graph is named as its file is. Tables count only if there is no graph file."""
    options.allow_only(f"{folder}, a folder of graphs", *COLLECTION_OPTIONS, *EDGE_OPTIONS)
    table = options.graph_table
    labels = Path(table).resolve() if isinstance(table, str | PathLike) else None
    entries = sorted(
        (entry for entry in folder.iterdir() if entry.name[0] != "." and entry.resolve() != labels),
        key=lambda entry: re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name),
    )
    readable = [entry for entry in entries if entry.is_file() and entry.stem.lower() != "readme"]
    readers = {(*graph_files.PARSERS,): _graph_files, ARRAYS: _matrices, _EDGE_LISTS: _edge_lists}
    for formats, read in readers.items():
        if files := [file for file in readable if format_of(file) in formats]:
            names = [inner_name(file).stem for file in files]
            if {"edges", "nodes"} <= {name.lower() for name in names}:
                raise InputError(
                    f"{folder} holds one graph: name its edge table, and the other as `nodes=`."
                )
            check_parsing(format_of(files[0]), sum(file.stat().st_size for file in files))
            source = read(files, NodeIndex.of(from_text(names)), options)
            if skipped := sorted({entry.name for entry in entries} - {file.name for file in files}):
                source.notes.append(f"{folder}: did not use {listed(skipped)}.")
            return source
    raise InputError(f"{folder} is a folder without graph files, edge lists or Parquet files.")


def _graph_files(files: list[Path], graphs: NodeIndex, options: Options) -> Source:
    parsed = [graph_files.parse_graph_file(file, options.encoding) for file in files]
    source = networks.from_list(parsed, options, str(files[0].parent), graphs.ids)
    graph_files.mark_file_conventions(source.nodes[0], format_of(files[0]))
    own = [graph_files.node_names(file, graph) for file, graph in zip(files, parsed, strict=True)]
    assert source.membership is not None
    source.index = source.membership.qualified(np.array([n for each in own for n in each], object))
    return source


def _matrices(files: list[Path], graphs: NodeIndex, options: Options) -> Source:
    title, parts = str(files[0].parent), [read_matrices(file, options) for file in files]
    own = [part.index.ids for part in parts if part.index is not None]
    membership = Membership(graphs, sizes=np.array([*map(len, own)]))
    edges, nodes = [part.edges[0] for part in parts], [part.nodes[0] for part in parts]
    ends = np.hstack([t.nodes + start for t, start in zip(edges, membership.starts, strict=True)])
    weights = [t.frame.get("weight", np.ones(len(t))) for t in edges]
    columns = {"weight": np.concatenate(weights)} if any(t.names for t in edges) else None
    if len(shapes := {str({k: m.shape[1] for k, m in t.matrices.items()}) for t in nodes}) > 1:
        raise InputError(
            f"The files in {title} hold different arrays: {listed(sorted(shapes), 2)}."
        )
    blocks = {name: _stacked([t.matrices[name] for t in nodes]) for name in nodes[0].matrices}
    index = membership.qualified(np.concatenate(own))
    described = node_table(
        title, np.arange(len(index)), None, blocks, columns=nodes[0].schema.columns
    )
    return Source([edge_table(title, ends, columns)], [described], [], index, membership)


def _stacked(parts: list[Any]) -> Any:
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)


def _edge_lists(files: list[Path], graphs: NodeIndex, options: Options) -> Source:
    def opened(row: int) -> Table:
        table = input_table(open_table(files[row], "", options.encoding), options)
        if holds_matrix(table, options):
            raise InputError(
                f"{files[row]} is an adjacency matrix, but should have a row per edge."
            )
        return _in_graphs(table, np.full(len(table), row))

    joined = _as_one_table(files, opened(0), options)
    tables = [*map(opened, range(len(files)))] if joined is None else [joined]
    return Source(tables, graph_index=graphs, qualify_ids=True)


def _in_graphs(table: Table, rows: Array) -> Table:
    table.frame["(file)"], table.notes = rows, []
    table.schema.assign("(file)", "graph")
    return table


def _as_one_table(files: list[Path], first: Table, options: Options) -> Table | None:
    """Many times as fast, but only for edge lists that share a header or are bare numbers."""
    texts = [utf8(file, options.encoding)[:].removesuffix(b"\n") + b"\n" for file in files]
    headers = {text[: text.index(b"\n")] for text in texts} if first.named else set()
    data = b"".join(texts)
    if len(headers) > 1 or re.search(_ITS_OWN if first.named else _NO_NUMBER, data):
        return None
    if (grid := parse_grid(files[0].parent, data)).misfits:
        return None
    table = input_table(grid, replace(options, header=first.named))
    ends = np.cumsum([0, *(text.count(b"\n") for text in texts)])
    rows = ends.searchsorted(table.frame.index) - 1
    titled = table.named and table.frame.index[0] > 2
    if titled or not np.bincount(rows, minlength=len(files)).all():
        return None

    def locate(line: int) -> str:
        row = int(ends.searchsorted(line)) - 1
        return f"{files[row]}, line {line - ends[row]}"

    table.locate = locate
    return _in_graphs(table, rows)
