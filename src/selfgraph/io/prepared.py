"""Prepared graphs: a folder of arrays that open at once, as they are mapped and not read."""

import io
import json
import secrets
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Checked, EdgeFeatures, Graph, Reading, RowNumbers
from selfgraph.io.files import replacing
from selfgraph.memory import mapped_input, mapping_of, release
from selfgraph.wording import listed

FORMAT = 1
"""Raise this with any change to what is saved or what it means, and migrate the older folders."""

_DESCRIPTION = "selfgraph.json"
_CSR = ("data", "indices", "indptr")


def is_prepared(path: Path) -> bool:
    return (path / _DESCRIPTION).is_file()


def check_prepared_folder(path: str | PathLike[str]) -> Path:
    """Refuse a place that `prepare` would. It replaces nothing but a prepared graph."""
    path = Path(path).expanduser().resolve()
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not (
        path.is_dir() and {each.name for each in path.iterdir()} <= _own(path)
    ):
        raise InputError(f"Cannot write {path}: it exists, and holds more than a prepared graph.")
    return path


def prepare(data: Graph | Collection, path: str | PathLike[str]) -> None:
    """Write a graph or collection to a folder, whole or not at all, that every reader opens."""
    path, graph = check_prepared_folder(path), Collection.around(data).nodes
    values = dict(adjacency=graph.adjacency, features=graph.features, labels=graph.labels)
    values["ids"] = graph.ids if graph.has_ids else None
    if edges := graph.edge_features:
        values |= dict(sources=edges.sources, targets=edges.targets, edge_values=edges.values)
    if isinstance(data, Collection):
        values |= dict(sizes=data.sizes, graph_ids=data.ids, graph_labels=data.labels)
    draft, old = (path.with_name(f".selfgraph-{secrets.token_hex(8)}.tmp") for _ in range(2))
    draft.mkdir()
    try:
        parts = {k: _write(draft / k, value) for k, value in values.items() if value is not None}
        about = dict(
            format=FORMAT, directed=graph.directed, reading=vars(graph.reading), parts=parts
        )
        about["row_numbers"] = isinstance(data.ids, RowNumbers)
        about["files"] = sorted(each.name for each in draft.iterdir())
        with replacing(draft / _DESCRIPTION) as file:
            file.write(json.dumps(about, indent=1).encode())
        if path.exists():
            path.rename(old)
        draft.rename(path)
    finally:
        for leftover in (draft, old) if path.exists() else (draft,):
            shutil.rmtree(leftover, ignore_errors=True)


def read_prepared(path: Path) -> Graph | Collection:
    try:
        about = json.loads((path / _DESCRIPTION).read_bytes())
        if about["format"] > FORMAT:
            raise InputError(
                f"{path} has format {about['format']}, and this selfgraph reads up to {FORMAT}: "
                "upgrade selfgraph."
            )
        parts = {name: _read(path / name, **part) for name, part in about["parts"].items()}
        edges = [parts[name] for name in ("sources", "targets", "edge_values") if name in parts]
        graph = Graph(
            Checked(parts["adjacency"]),
            parts.get("features"),
            ids=Checked(parts["ids"]) if "ids" in parts else None,
            labels=parts.get("labels"),
            directed=about["directed"],
            edge_features=EdgeFeatures(*edges) if edges else None,
            reading=Reading(**about["reading"]),
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, EOFError, OSError) as error:
        raise InputError(f"The prepared graph {path} is damaged: prepare it again.") from error
    if "sizes" not in parts:
        return graph
    ids = parts["graph_ids"].view(RowNumbers) if about.get("row_numbers") else parts["graph_ids"]
    return Collection(graph, parts["sizes"], ids=ids, labels=parts.get("graph_labels"))


def spilled(data: Graph | Collection, budget: int) -> Graph | Collection:
    """The same data, mapped from files that go with the process if its edges are large."""
    weights = Collection.around(data).nodes.adjacency.data
    if weights.nbytes <= budget / 16 or mapping_of(weights) is not None:
        return data
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        prepare(data, path := Path(folder, "graph"))
        return read_prepared(path)


def choose_labels(data: Graph | Collection, wanted: Sequence[object], path: Path) -> None:
    """Keep only these of its labels. No feature can become one, as it would stay a feature."""
    graph, field = (
        Collection.around(data).nodes,
        "labels" if isinstance(data, Graph) else "graph_labels",
    )
    names = {name.casefold(): name for name in getattr(graph.reading, field)}
    if absent := [name for name in wanted if str(name).casefold() not in names]:
        raise InputError(
            f"{path} was not prepared with the label {listed(absent)}: give that to "
            "`selfgraph prepare`."
        )
    if data.labels is not None and data.labels.shape[1:] == (len(names),):
        places = [list(names).index(str(name).casefold()) for name in wanted]
        data.labels = data.labels[:, places[0] if len(places) == 1 else places]
        chosen: Any = {field: [names[str(name).casefold()] for name in wanted]}
        graph.reading = replace(graph.reading, **chosen)


def _own(path: Path) -> set[str]:
    files = (
        json.loads((path / _DESCRIPTION).read_bytes()).get("files", []) if is_prepared(path) else []
    )
    return {_DESCRIPTION, *files}


def _write(stem: Path, value: Any) -> dict[str, Any]:
    """It gives what `_read` must be told."""
    if isinstance(value, sparse.csr_array):
        for name in _CSR:
            _write(stem.with_name(f"{stem.name}-{name}"), getattr(value, name))
        return {"kind": "sparse", "shape": value.shape}
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        with replacing(stem.with_suffix(".npy")) as file:
            np.save(file, value, allow_pickle=False)
        return {"kind": "array", "shape": value.shape}
    frame = pd.DataFrame(value)
    table = pa.table({str(name): _arrow(column) for name, column in frame.items()})
    with (
        replacing(stem.with_suffix(".arrow")) as file,
        pa.ipc.new_file(_Releasing(file), table.schema) as writer,
    ):
        writer.write_table(table)
    return {"kind": "frame" if isinstance(value, pd.DataFrame) else "objects", "shape": value.shape}


class _Releasing(io.RawIOBase):
    """Arrow writes a column at a time, and mapped ones need not stay in memory after that."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        release()
        return self.file.write(data)


def _arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        return pa.array(column.to_numpy())  # NaN stays a value, so that it is read without a copy.
    try:
        return pa.array(column)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # Values of several types.
        return pa.array(column.astype(object).map(str, na_action="ignore"))


def _read(stem: Path, kind: str, shape: list[int]) -> Any:
    if kind == "sparse":
        parts = (_read(stem.with_name(f"{stem.name}-{name}"), "array", []) for name in _CSR)
        return sparse.csr_array(tuple(parts), (shape[0], shape[1]))
    if kind == "array":
        return mapped_input(np.load(stem.with_suffix(".npy"), mmap_mode="r"))
    content = mapped_input(np.memmap(stem.with_suffix(".arrow"), mode="r"))
    table = pa.ipc.open_file(pa.py_buffer(content)).read_all()
    frame = table.to_pandas(
        split_blocks=True,
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_nested(kind) else None,
    )
    return frame if kind == "frame" else frame.to_numpy(object).reshape(shape)
