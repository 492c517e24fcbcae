"""Collections in the TU format: a folder or zip of files such as NAME_A.txt."""

import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Array, EdgeFeatures, Graph, Reading, linked
from selfgraph.io.options import Options
from selfgraph.io.unpacking import members, open_zip
from selfgraph.wording import counted, listed

_EDGES = ("edge_labels", "edge_attributes")
_LABELS = ("graph_labels", "graph_attributes", "node_labels", "node_attributes")


def is_tu(path: Path) -> bool:
    if path.is_dir():
        names = [file.name for depth in ("*", "*/*", "*/*/*") for file in path.glob(depth)]
    elif path.suffix.lower() == ".zip" and path.exists():
        with open_zip(path) as archive:
            names = members(archive)
    else:
        return False
    return any(name.lower().endswith("_graph_indicator.txt") for name in names)


def read_tu(path: Path, options: Options) -> Collection:
    """Graphs and nodes keep their numbers, from 1, as ids. Options name parts, not columns."""
    wanted = list(map(str, options.label))
    with ExitStack() as opened:
        parts = _Parts(path, opened)
        if absent := [name for name in wanted if name not in _LABELS or name not in parts.files]:
            available = [name for name in _LABELS if name in parts.files]
            raise InputError(
                f"{path} has no label {listed(absent)}, only {listed(available) or 'edges'}."
            )
        droppable = [name for name in (*_LABELS[2:], *_EDGES) if name in parts.files]
        if absent := [str(name) for name in options.drop if name not in droppable]:
            raise InputError(
                f"{path} has no features {listed(absent)}, only {listed(droppable) or 'edges'}."
            )
        used = [name for name in droppable if name not in (*options.drop, *wanted)]
        return _assemble(parts, wanted, used, bool(options.directed))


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
            values: Array = np.empty((0, 2), kind)
            if text := content.decode("utf-8-sig").replace(",", " ").strip():
                values = np.loadtxt(io.StringIO(text, newline=None), kind, ndmin=2)
        except (ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise self.error(
                part, f"is not comma-separated numbers ({str(error).split('; use')[0]})"
            ) from None
        if rows is not None and len(values) != rows:
            raise self.error(part, f"has {counted(len(values), 'row')} where {rows:,} are expected")
        return values

    def error(self, part: str, complaint: str) -> InputError:
        return InputError(f"{PurePosixPath(self.files[part]).name} in {self.path} {complaint}.")


def _assemble(parts: _Parts, wanted: list[str], used: list[str], directed: bool) -> Collection:
    owners, edges = parts.read("graph_indicator", int)[:, 0] - 1, parts.read("a", int) - 1
    size = len(owners)
    if not size or owners.min() < 0 or owners.max() > 2 * size + 1000:
        raise parts.error("graph_indicator", "should give each node's graph, numbered from 1")
    if edges.shape[1] != 2 or ((edges < 0) | (edges >= size)).any():
        raise parts.error("a", f"should hold pairs of node numbers from 1 to {size:,}")
    graph_parts = [name for name in wanted if name in _LABELS[:2]]
    graph_parts = graph_parts or [name for name in _LABELS[:2] if name in parts.files][:1]
    labels = _labels(parts, graph_parts, None)
    # Only the labels can tell of empty graphs at the end.
    sizes = np.bincount(owners, minlength=0 if labels is None else len(labels))
    if labels is not None and len(labels) != len(sizes):
        raise parts.error(graph_parts[0], f"has {len(labels):,} rows for {len(sizes):,} graphs")

    node_parts = [name for name in wanted if name in _LABELS[2:]]
    unused = sorted(set(parts.files) - {"a", "graph_indicator", *used, *node_parts, *graph_parts})
    loops = np.count_nonzero(edges[:, 0] == edges[:, 1])
    notes = {
        f"Kept as labels, not as features: {listed(graph_parts + node_parts)}.": graph_parts
        + node_parts,
        f"Did not use {listed(unused)}.": unused,
        f"Edges: left out {counted(loops, 'self-loop')}.": loops,
    }
    nodes = Graph(
        linked(edges[:, 0], edges[:, 1], size),
        _columns(parts, [name for name in used if name not in _EDGES], size),
        ids=np.arange(1, size + 1),
        labels=_labels(parts, node_parts, size),
        directed=directed,
        edge_features=_edge_features(
            parts, [name for name in used if name in _EDGES], edges, directed
        ),
    )
    if (np.diff(owners) < 0).any():
        nodes = nodes.subgraph(owners.argsort(kind="stable"))
    said = [note for note, applies in notes.items() if applies]
    nodes.reading = Reading(said, labels=node_parts, graph_labels=graph_parts)
    return Collection(nodes, sizes, ids=np.arange(1, len(sizes) + 1), labels=labels)


def _columns(parts: _Parts, names: list[str], rows: int) -> pd.DataFrame:
    columns = {}
    for part in names:
        categorical = part.endswith("labels")
        for index, column in enumerate(parts.read(part, int if categorical else float, rows).T):
            columns[f"{part[:-1]}_{index}"] = pd.Categorical(column) if categorical else column
    return pd.DataFrame(columns)


def _edge_features(
    parts: _Parts, names: list[str], edges: Array, directed: bool
) -> EdgeFeatures | None:
    """The files list an undirected edge both ways, and here it is listed once."""
    if not names or not len(edges):
        return None
    repeats = pd.DataFrame(edges if directed else np.sort(edges, axis=1)).duplicated().to_numpy()
    once = ~repeats & (edges[:, 0] != edges[:, 1])
    values = _columns(parts, names, len(edges)).loc[once].reset_index(drop=True)
    return EdgeFeatures(edges[once, 0], edges[once, 1], values)


def _labels(parts: _Parts, names: list[str], rows: int | None) -> Array | None:
    columns: list[Array] = []
    for name in names:
        columns.append(parts.read(name, float, len(columns[0]) if columns else rows))
    if not columns:
        return None
    labels = np.hstack(columns)
    labels = (
        labels.astype(np.int64) if np.array_equal(labels, np.nan_to_num(labels).round()) else labels
    )
    return labels[:, 0] if labels.shape[1] == 1 else labels
