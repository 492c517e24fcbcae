"""Collections in the TU format: a folder or zip of files such as NAME_A.txt."""

import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Array, Membership
from selfgraph.graph.features import inverse
from selfgraph.index import NodeIndex
from selfgraph.io.source import Source, edge_table, node_table
from selfgraph.io.unpacking import members, open_zip
from selfgraph.memory import require
from selfgraph.schema import Options, Table
from selfgraph.schema.nodes import infer_graphs
from selfgraph.wording import counted


def is_tu(path: Path) -> bool:
    if path.is_dir():
        names = [file.name for depth in ("*", "*/*", "*/*/*") for file in path.glob(depth)]
    elif path.suffix.lower() == ".zip" and path.exists():
        with open_zip(path) as archive:
            names = members(archive)
    else:
        return False
    return any(name.lower().endswith("_graph_indicator.txt") for name in names)


def read_tu(path: Path, options: Options) -> Source:
    """Graphs and nodes keep their numbers, from 1, as ids. Keywords name parts, not columns."""
    options.allow_only(f"{path}, a TU collection", "label", "drop")
    with ExitStack() as opened:
        parts = _Parts(path, opened)
        owners, ends = parts.read("graph_indicator", int)[:, 0] - 1, parts.read("a", int).T - 1
        size = len(owners)
        if not size or owners.min() < 0 or owners.max() > 2 * size + 1000:
            raise parts.error("graph_indicator", "should give each node's graph, numbered from 1")
        if len(ends) != 2 or ((ends < 0) | (ends >= size)).any():
            raise parts.error("a", f"should hold pairs of node numbers from 1 to {size:,}")
        order = owners.argsort(kind="stable")
        rows = inverse(order, size)
        nodes = _with_parts(node_table(str(path), rows), parts, "node")
        edges = _with_parts(edge_table(str(path), rows[ends]), parts, "edge")
        graphs = _graph_table(parts, owners.max() + 1, options)
    if edges.groups:  # The files list an undirected edge both ways, and here it is listed once.
        pairs = ends if options.directed else np.sort(ends, axis=0)
        edges = edges.take(~pd.DataFrame(pairs.T).duplicated().to_numpy())
    sizes = np.bincount(owners, minlength=len(graphs))
    membership = Membership(NodeIndex(np.arange(1, len(sizes) + 1)), sizes=sizes)
    membership.check(order + 1, *rows[ends])
    return Source([edges], [nodes], [graphs], NodeIndex(order + 1), membership)


class _Parts:
    """The files of one set, by what follows the set's name."""

    def __init__(self, path: Path, opened: ExitStack) -> None:
        files: dict[str, Callable[[], bytes]]
        if path.is_dir():
            files = {str(file.relative_to(path)): file.read_bytes for file in path.rglob("*.*")}
        else:
            archive = opened.enter_context(open_zip(path))
            files = {name: partial(archive.read, name) for name in archive.namelist()}
        # Names that start with a dot are what macOS leaves in archives.
        names = {n.lower(): n for n in files if not PurePosixPath(n).name.startswith(".")}
        stems = [
            n.removesuffix("graph_indicator.txt")
            for n in names
            if n.endswith("_graph_indicator.txt")
        ]
        if len(stems) != 1 or f"{stems[0]}a.txt" not in names:
            raise InputError(
                f"{path} should hold one TU collection, with the files NAME_A.txt and "
                "NAME_graph_indicator.txt."
            )
        self.path, self.members = path, files
        self.files = {
            lower.removeprefix(stems[0]).removesuffix(".txt"): name
            for lower, name in names.items()
            if lower.startswith(stems[0]) and lower.endswith(".txt")
        }

    def read(self, part: str, kind: type, rows: int | None = None) -> Array:
        """A part's matrix, which must have `rows` rows."""
        try:
            content = self.members[self.files[part]]()
            require(10 * len(content))  # Its text, twice, and its numbers.
            values: Array = np.empty((0, 2), kind)
            if text := content.decode("utf-8-sig").replace(",", " ").strip():
                values = np.loadtxt(io.StringIO(text, newline=None), kind, ndmin=2)
        except InputError:
            raise
        except (ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise self.error(
                part, f"is not comma-separated numbers ({str(error).split('; use')[0]})"
            ) from None
        if rows is not None and len(values) != rows:
            raise self.error(part, f"has {counted(len(values), 'row')} where {rows:,} are expected")
        return values

    def error(self, part: str, complaint: str) -> InputError:
        return InputError(f"{PurePosixPath(self.files[part]).name} in {self.path} {complaint}.")


def _with_parts(table: Table, parts: _Parts, prefix: str) -> Table:
    """Labels are categories, and attributes are numbers."""
    columns = {}
    for part in (f"{prefix}_labels", f"{prefix}_attributes") if len(table) else ():
        if part in parts.files:
            categorical = part.endswith("labels")
            values = parts.read(part, int if categorical else float, len(table))
            table.groups[part] = [f"{part[:-1]}_{place}" for place in range(values.shape[1])]
            for name, column in zip(table.groups[part], values.T, strict=True):
                columns[name] = pd.Categorical(column) if categorical else column
                table.schema.columns[name] = "category" if categorical else "number"
    table.frame = pd.DataFrame(columns or None, table.frame.index)
    return table


def _graph_table(parts: _Parts, count: int, options: Options) -> Table:
    """Only the labels can tell of empty graphs at the end."""
    labels: dict[str, Any] = {}
    for part in (part for part in ("graph_labels", "graph_attributes") if part in parts.files):
        values = parts.read(part, float)
        if len(values) < count:
            raise parts.error(part, f"has {len(values):,} rows for {count:,} graphs")
        whole = np.array_equal(values, np.nan_to_num(values).round())
        labels[part], count = values.astype(np.int64) if whole else values, len(values)
    table = node_table(str(parts.path), np.arange(count), None, labels)
    named = [name for each in options.label for name in options.select(table, "label", each)]
    table.schema.columns = dict.fromkeys(named or [*labels][:1], "label")
    infer_graphs(table, options)
    return table
