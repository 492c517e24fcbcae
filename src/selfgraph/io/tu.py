"""Collections in the TU format: a folder or zip of files such as NAME_A.txt."""

import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Array, Graph, Reading, linked
from selfgraph.io.files import existing_file
from selfgraph.wording import counted, listed

_LABELS = ("graph_labels", "graph_attributes", "node_labels", "node_attributes")


def is_collection(path: Path) -> bool:
    return path.expanduser().is_dir() or path.suffix.lower() == ".zip"


def read_graphs(
    path: str | PathLike[str], *, label: str | Sequence[str] | None = None, directed: bool = False
) -> Collection:
    """Read a TU folder or zip. Graphs and nodes keep their numbers, from 1, as ids.

    Node labels and attributes are the features, and graph labels the collection's labels. `label`
    names other parts to take as labels: "graph_attributes", "node_labels" or "node_attributes".
    """
    wanted = [label] if isinstance(label, str) else list(label or ())
    with ExitStack() as opened:
        parts = _Parts(Path(path).expanduser(), opened)
        if absent := [name for name in wanted if name not in _LABELS or name not in parts.files]:
            available = [name for name in _LABELS if name in parts.files]
            raise InputError(
                f"{path} has no label {listed(absent)}, only {listed(available) or 'edges'}."
            )
        return _assemble(parts, wanted, directed)


class _Parts:
    """The files of one set, by what follows the set's name."""

    def __init__(self, path: Path, opened: ExitStack) -> None:
        members: dict[str, Callable[[], bytes]]
        if path.is_dir():
            members = {str(file.relative_to(path)): file.read_bytes for file in path.rglob("*.*")}
        else:
            try:
                archive = opened.enter_context(zipfile.ZipFile(existing_file(path)))
            except zipfile.BadZipFile:
                raise InputError(f"{path} is not a zip file, or it was cut short.") from None
            members = {name: partial(archive.read, name) for name in archive.namelist()}
        # Names that start with a dot are what macOS leaves in archives.
        names = {n.lower(): n for n in members if not PurePosixPath(n).name.startswith(".")}
        stems = [
            n.removesuffix("graph_indicator.txt")
            for n in names
            if n.endswith("_graph_indicator.txt")
        ]
        if len(stems) != 1 or f"{stems[0]}a.txt" not in names:
            raise InputError(
                f"{path} should hold one TU collection, with the files NAME_A.txt and "
                "NAME_graph_indicator.txt; a table must be unzipped, and named itself."
            )
        self.path, self.members = path, members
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


def _assemble(parts: _Parts, wanted: list[str], directed: bool) -> Collection:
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
    columns = {}
    for part in (name for name in _LABELS[2:] if name in parts.files and name not in node_parts):
        categorical = part == "node_labels"
        for index, column in enumerate(parts.read(part, int if categorical else float, size).T):
            columns[f"{part[:-1]}_{index}"] = pd.Categorical(column) if categorical else column
    unused = sorted(set(parts.files) - {"a", "graph_indicator", *_LABELS[2:], *graph_parts})
    loops = np.count_nonzero(edges[:, 0] == edges[:, 1])
    notes = {
        f"Kept as labels, not as features: {listed(graph_parts + node_parts)}.": graph_parts
        + node_parts,
        f"Did not use {listed(unused)}.": unused,
        f"Edges: left out {counted(loops, 'self-loop')}.": loops,
    }
    nodes = Graph(
        linked(edges[:, 0], edges[:, 1], size),
        pd.DataFrame(columns) if columns else None,
        ids=np.arange(1, size + 1),
        labels=_labels(parts, node_parts, size),
        directed=directed,
    )
    if (np.diff(owners) < 0).any():
        nodes = nodes.subgraph(owners.argsort(kind="stable"))
    nodes.reading = Reading([note for note, applies in notes.items() if applies])
    return Collection(nodes, sizes, ids=np.arange(1, len(sizes) + 1), labels=labels)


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
