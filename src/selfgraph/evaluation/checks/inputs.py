"""Vectors and labels, in whichever form they were given."""

from collections.abc import Collection as Names
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Array, Graph, RowNumbers, as_ids
from selfgraph.io import VectorFile, read, read_vectors
from selfgraph.io.ids import Ids, find_rows
from selfgraph.io.labels import is_graph_file, read_labels, refuse_features, unequal
from selfgraph.io.prepared import is_prepared
from selfgraph.io.tables import Column, Table
from selfgraph.io.tables.columns import read_target
from selfgraph.wording import counted, listed


def has_ids(vectors: Any, source: Any = None) -> bool:
    """Whether `as_vectors` finds ids for them. A frame's default index is none."""
    given = isinstance(source, Graph | Collection)
    if isinstance(vectors, pd.DataFrame):
        agree = given and np.array_equal(source.ids, vectors.index)
        return "id" in vectors.columns or not _is_default(vectors.index) or agree
    return given or isinstance(vectors, VectorFile | str | PathLike)


def _is_default(index: pd.Index) -> bool:
    plain = isinstance(index, pd.RangeIndex) and index.name is None
    return plain and index.equals(pd.RangeIndex(len(index)))


def as_vectors(vectors: Any, source: Any = None) -> VectorFile:
    """A file, a data frame indexed by id, or a matrix.

    A matrix has the ids of `source` if that is a graph or collection, and otherwise row numbers.
    """
    if isinstance(vectors, VectorFile):
        return vectors
    if isinstance(vectors, str | PathLike):
        return read_vectors(vectors)
    ids, metadata = source.ids if isinstance(source, Graph | Collection) else None, {}
    if isinstance(vectors, pd.DataFrame):
        metadata = {str(key): value for key, value in vectors.attrs.items()}
        vectors = vectors.set_index("id") if "id" in vectors.columns else vectors
        ids = as_ids(vectors.index)
        if list(vectors.columns) == ["embedding"]:  # As pandas reads our Parquet files.
            vectors = vectors["embedding"].tolist()
    try:
        matrix = np.asarray(_dense(vectors), np.float32)
    except (TypeError, ValueError):
        raise InputError("Vectors must be a file, or a frame or matrix of numbers.") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"Vectors must have rows and columns, not the shape {matrix.shape}.")
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(f"Row {finite.argmin()} of the vectors has a gap or an infinite value.")
    if ids is not None and len(ids) != len(matrix):
        raise InputError(f"There are {counted(len(matrix), 'vector')} for {len(ids):,} ids.")
    return VectorFile(np.arange(len(matrix)) if ids is None else ids, matrix, metadata)


def opened(
    labels: Any, label: Column | Sequence[Column] | None
) -> tuple[Any, Column | Sequence[Column] | None]:
    """A graph file as its graph, and the label that is then left to choose. The rest as it is."""
    if not (isinstance(labels, str | PathLike) and is_graph_file(labels)):
        return labels, label
    if is_prepared(Path(labels).expanduser()):
        return read(labels), label
    return read(labels, label=_names(label)), None


def feature_columns(data: Graph | Collection) -> list[str]:
    """The columns, of nodes and of edges, that vectors of this data may hold."""
    graph = Collection.around(data).nodes
    frames = graph.features, graph.edge_features and graph.edge_features.values
    return [name for frame in frames for name in getattr(frame, "columns", ())]


def as_labels(
    labels: Any,
    ids: Array,
    label: Column | Sequence[Column] | None = None,
    features: Names[str] = (),
    bare: bool = False,
    **reading: Any,
) -> tuple[pd.DataFrame, list[str]]:
    """Label columns indexed by the row of each one's id, and notes for the summary.

    A table, series, mapping, graph or collection is matched by id, and an array by position.
    Vectors that are `bare` of ids take only labels that have none either.
    """
    names = _names(label)
    if isinstance(labels, str | PathLike) or hasattr(labels, "columns"):
        return read_labels(labels, ids, names, features=features, bare=bare, **reading)
    if isinstance(labels, Graph | Collection):
        frame, numbered = _own_labels(labels, names, features), isinstance(labels.ids, RowNumbers)
    elif isinstance(labels, pd.Series | Mapping):
        series = pd.Series(labels)
        numbered = isinstance(labels, pd.Series) and _is_default(labels.index)
        numbered = numbered or isinstance(series.index.values, RowNumbers)
        frame = series.to_frame("label" if series.name is None else str(series.name))
        refuse_features([series.name], features)
    elif len(frame := _by_position(labels)) == len(ids):
        table = Table("The list of labels", frame)
        return pd.DataFrame({name: read_target(table, name) for name in table.names}), []
    else:
        raise unequal(ids, frame)
    if numbered:
        # A series follows the vectors row by row, whereas a collection's vectors carry its numbers.
        rows = find_rows(Ids.of(ids), Ids.of(frame.index.to_numpy()))
        in_step = np.array_equal(rows[: len(frame)], np.arange(min(len(frame), len(ids))))
        own = isinstance(labels, Collection) and rows.min() >= 0
        if not (in_step or own or isinstance(ids, RowNumbers)):
            raise InputError(
                f"The labels have only row numbers, and the vectors have the ids {listed(ids, 3)}: "
                "give the labels those ids, or pass an array of them in the vectors' order."
            )
        if bare and len(frame) != len(ids):
            raise unequal(ids, frame)
        ids, bare = np.asarray(ids), False
    frame = frame.rename_axis("\0id")
    frame, notes = read_labels(frame, ids, list(frame.columns), id_column="\0id", bare=bare)
    return frame, notes[1:]


def _names(label: Column | Sequence[Column] | None) -> list[Column]:
    return [label] if isinstance(label, str | int) else list(label or ())


def _dense(values: Any) -> Any:
    return values.toarray() if hasattr(values, "toarray") else values


def _own_labels(
    data: Graph | Collection, wanted: list[Column], features: Names[str]
) -> pd.DataFrame:
    """The data's labels, or those `wanted` of them, indexed by id."""
    if data.labels is None:
        rows = "graphs" if isinstance(data, Collection) else "nodes"
        raise InputError(f"The {rows} have no labels: name them with --label as they are read.")
    frame = _by_position(data.labels).set_axis(pd.Index(data.ids, tupleize_cols=False))
    names = data.nodes.reading.graph_labels if isinstance(data, Collection) else data.reading.labels
    known = {name.casefold(): name for name in names}
    if unknown := [name for name in wanted if known and str(name).casefold() not in known]:
        raise InputError(f"This data has no label {listed(unknown)}, only {listed(names)}.")
    chosen = [known[str(name).casefold()] for name in wanted] if known and wanted else list(names)
    refuse_features(chosen, features)
    if len(names) == frame.shape[1]:  # A stored matrix has one name for all its columns.
        frame = frame.set_axis(list(names), axis=1)[chosen]
    # Published graphs mark a node without a label by −1, which elsewhere is a class.
    return frame.mask(frame == -1) if hasattr(data, "public_splits") else frame


def _by_position(labels: Any) -> pd.DataFrame:
    if not isinstance(labels, list | tuple):
        labels = np.asarray(_dense(labels))
    if getattr(labels, "ndim", 1) == 1:
        return pd.DataFrame({"label": labels}).infer_objects()
    if labels.ndim != 2:
        raise InputError(f"Labels must be a vector or a matrix, not of shape {labels.shape}.")
    return pd.DataFrame(labels).add_prefix("label ").infer_objects()
