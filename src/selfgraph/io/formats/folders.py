"""A folder with a file for each graph."""

import re
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from selfgraph.collection import Collection, qualified
from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.arrays import ARRAYS
from selfgraph.io.formats.attributed import ATTRIBUTED, read_attributed
from selfgraph.io.formats.collections import collect, nodes_by_graph
from selfgraph.io.formats.edges import from_edge_table
from selfgraph.io.formats.ends import EdgeHeader
from selfgraph.io.formats.matrices import read_array_graph
from selfgraph.io.ids import from_text
from selfgraph.io.joining.network import Network, side_by_side
from selfgraph.io.options import Options
from selfgraph.io.tables import Table, read_table
from selfgraph.io.tables.body import body_of
from selfgraph.io.tables.delimited import parse_grid
from selfgraph.io.unpacking import format_of, inner_name, read_bytes
from selfgraph.wording import listed

_EDGE_LISTS = (".csv", ".tsv", ".txt", ".edgelist", ".edges", ".el")
# Old line ends, quotes, attributes, comments and byte order marks may not survive being joined.
_ITS_OWN = rb'\r[^\n]|["{#%]|\xef\xbb\xbf'
_NO_NUMBER = rb"\r[^\n]|[^\d\s.,;|-]"


def read_folder(folder: Path, options: Options) -> Collection:
    """Each graph is named as its file is. Tables count only if there is no graph file."""
    table = options.graph_table
    labels = Path(table).resolve() if isinstance(table, str | PathLike) else None
    entries = sorted(
        (entry for entry in folder.iterdir() if entry.name[0] != "." and entry.resolve() != labels),
        key=lambda entry: re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name),
    )
    readable = [entry for entry in entries if entry.is_file() and entry.stem.lower() != "readme"]
    graph_files = [file for file in readable if format_of(file) in (*ATTRIBUTED, *ARRAYS)]
    files = graph_files or [file for file in readable if format_of(file) in _EDGE_LISTS]
    if not files:
        raise InputError(f"{folder} is a folder without graph files, edge lists or Parquet files.")
    names = [inner_name(file).stem for file in files]
    if {"edges", "nodes"} <= {name.lower() for name in names}:
        raise InputError(
            f"{folder} holds one graph: name its edge table, and the other as --nodes."
        )
    together = None
    with suppress(InputError):  # Read alone, the file at fault is named.
        together = None if graph_files else _as_one_table(folder, files, options)
    network, sizes = together or _one_by_one(folder, files, options)
    skipped = sorted({entry.name for entry in entries} - {file.name for file in files})
    notes = [f"{folder}: did not use {listed(skipped)}."] if skipped else []
    # What is said of each graph's edges is said once.
    notes += dict.fromkeys(note for note in network.notes if note.startswith("Edges"))
    ids = from_text(names)
    network = replace(network, ids=qualified(ids, sizes, network.ids), notes=notes)
    return collect(network, sizes, ids, options)


def _edge_table(file: Path, options: Options) -> Table:
    return read_table(file, "The edge table", EdgeHeader(options), options.header)


def _one_by_one(folder: Path, files: list[Path], options: Options) -> tuple[Network, Array]:
    def read(file: Path) -> Network:
        if format_of(file) in _EDGE_LISTS:
            return from_edge_table(_edge_table(file, options), options)
        return (read_array_graph if format_of(file) in ARRAYS else read_attributed)(file, options)

    networks = list(map(read, files))
    own = np.concatenate([each.ids for each in networks], dtype=object)
    sizes = np.array([len(each.ids) for each in networks])
    return replace(side_by_side(str(folder), networks), ids=own), sizes


def _as_one_table(
    folder: Path, files: list[Path], options: Options
) -> tuple[Network, Array] | None:
    """Many times as fast, but only for edge lists that share a header or are bare numbers."""
    first = _edge_table(files[0], options)
    from_edge_table(first, options)  # It refuses a matrix, which several end to end would hide.
    texts = [read_bytes(file).removesuffix(b"\n") + b"\n" for file in files]
    headers = {text[: text.index(b"\n")] for text in texts} if first.named else set()
    data = b"".join(texts)
    if len(headers) > 1 or re.search(_ITS_OWN if first.named else _NO_NUMBER, data):
        return None
    grid = parse_grid(folder, data)
    frame, named, _ = body_of(folder, grid, EdgeHeader(options), first.named)
    owners = np.cumsum([text.count(b"\n") for text in texts]).searchsorted(frame.index)
    titled = named and list(frame.columns) != list(grid.cells.iloc[0])
    if titled or not np.bincount(owners, minlength=len(files)).all():
        return None
    network = from_edge_table(Table(str(folder), frame, named, grid.separator), options)
    places = np.stack([network.sources, network.targets], axis=1).ravel()
    ends, homes, own = nodes_by_graph(owners.repeat(2), places)
    nodes = replace(network, ids=network.ids[own], lists_nodes=True)
    return replace(nodes, sources=ends[::2], targets=ends[1::2]), np.bincount(homes)
