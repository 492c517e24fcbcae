"""Vectors and labels, in whichever form they were given."""

from collections.abc import Collection as Names
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.cells.labels import as_labels
from selfgraph.errors import InputError
from selfgraph.graph import Array, Collection, Embeddings, Graph
from selfgraph.index import NodeIndex
from selfgraph.io import read, read_vectors
from selfgraph.io.database import database_labels
from selfgraph.io.labels import (
    SPLIT_KEY,
    align_labels,
    is_graph_file,
    read_label_table,
    refuse_features,
)
from selfgraph.io.prepared import is_prepared
from selfgraph.schema import Column
from selfgraph.wording import counted, listed

type Labels = Column | Sequence[Column] | None


def as_embeddings(vectors: Any, index: NodeIndex | None = None) -> Embeddings | Array:
    """From a file or a data frame indexed by id. A matrix stays one, unless `index` has its ids."""
    if isinstance(vectors, Embeddings | str | PathLike):
        return vectors if isinstance(vectors, Embeddings) else read_vectors(vectors)
    if not isinstance(vectors, pd.DataFrame):
        matrix = _as_matrix(vectors)
        return matrix if index is None else Embeddings(index, matrix)
    frame = vectors.set_index("id") if "id" in vectors.columns else vectors
    # As pandas reads our Parquet files.
    matrix = _as_matrix(frame["embedding"].tolist() if "embedding" in frame.columns else frame)
    description = {str(key): value for key, value in vectors.attrs.items()}
    numbered = index is not None and np.array_equal(index.ids, frame.index)
    if _is_default(frame.index) and not numbered and not description:
        return matrix
    return Embeddings.restore(NodeIndex.of(frame.index), matrix, description)


def opened(labels: Any, label: Labels, split_column: Column | None = None) -> tuple[Any, Labels]:
    """A graph file as its graph or a database as a table, and the label that is left to choose."""
    columns = [*map(str, [*_names(label), *_names(split_column)])]
    if is_prepared(labels):
        labels = read(labels)
    elif (
        isinstance(labels, str | PathLike)
        and (table := database_labels(labels, columns)) is not None
    ):
        labels = table
    elif isinstance(labels, str | PathLike) and is_graph_file(labels):
        if split_column is not None and not _names(label):
            raise InputError("With `split_column=`, name the label too, with `label=`.")
        labels, label = read(labels, label=[*_names(label), *_names(split_column)]), None
    return labels.graph if isinstance(labels, Collection) else labels, label


def feature_columns(graph: Graph) -> list[str]:
    """The columns, of nodes and of edges, that vectors of this graph may hold."""
    frames = [*graph.features_by_type.values(), graph.edges and graph.edges.features]
    columns = [name for frame in frames for name in getattr(frame, "columns", ())]
    return [*columns, *graph.schema.table_inputs()]


def match_labels(
    labels: Any,
    vectors: NodeIndex | int,
    label: Labels = None,
    features: Names[str] = (),
    split_column: Column | None = None,
    with_smiles: bool = False,
    **reading: Any,
) -> tuple[pd.DataFrame, list[str]]:
    """Label columns indexed by the row of each one's vector, and notes for the summary.

    `vectors` is their index or, if they have no ids, their number; the labels must then have none
    either. A table, series, mapping or graph is matched by id, and an array by position. The
    `split_column`, or `with_smiles` any SMILES, is one more column, `SPLIT_KEY`.
    """
    index = vectors if isinstance(vectors, NodeIndex) else NodeIndex.positions(vectors)
    names, notes = _names(label), list[str]()
    keys: NodeIndex | None = None
    if isinstance(labels, str | PathLike) or hasattr(labels, "columns"):
        reading |= dict(features=features, split_column=split_column, with_smiles=with_smiles)
        frame, keys, notes = read_label_table(labels, index, names, **reading)
    else:
        if isinstance(labels, Graph):
            frame, keys = _own_labels(labels, names, features, split_column), labels.items().index
        elif split_column is not None:
            raise InputError("`split_column=` needs labels that are a table or a graph.")
        elif isinstance(labels, pd.Series | Mapping):
            series = pd.Series(labels)
            refuse_features([series.name], features)
            frame = series.to_frame("label" if series.name is None else str(series.name))
            numbered = isinstance(labels, pd.Series) and _is_default(labels.index)
            keys = NodeIndex(np.array(series.index.to_flat_index()), positional=numbered)
        else:
            frame = _by_position(labels)
        frame = pd.DataFrame(
            {name: as_labels(frame[name].reset_index(drop=True)) for name in frame}
        )
        if with_smiles and isinstance(labels, Graph) and labels.graphs.smiles is not None:
            frame[SPLIT_KEY] = labels.graphs.smiles
    if keys is not None and index is vectors:
        frame, more = align_labels(frame, keys, index)
        return frame, notes + more
    if keys is not None and not keys.positional:
        raise InputError(
            f"The labels have ids ({listed(keys.ids[:3])}), but the vectors have none: pass "
            "pandas.DataFrame(vectors, graph.ids), or labels as an array in the vectors' order."
        )
    if len(frame) != len(index):
        raise InputError(f"There are {counted(len(index), 'vector')} but {len(frame):,} labels.")
    return frame.reset_index(drop=True), notes


def _as_matrix(vectors: Any) -> Array:
    try:
        matrix = np.asarray(_dense(vectors), np.float32)
    except TypeError, ValueError:
        raise InputError("Vectors must be a file, or a frame or matrix of numbers.") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"Vectors must have rows and columns, not the shape {matrix.shape}.")
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(f"Row {finite.argmin()} of the vectors has a gap or an infinite value.")
    return matrix


def _is_default(index: pd.Index) -> bool:
    plain = isinstance(index, pd.RangeIndex) and index.name is None
    return plain and index.equals(pd.RangeIndex(len(index)))


def _names(label: Labels) -> list[Column]:
    return [label] if isinstance(label, str | int) else list(label or ())


def _dense(values: Any) -> Any:
    return values.toarray() if hasattr(values, "toarray") else values


def _own_labels(
    graph: Graph, wanted: list[Column], features: Names[str], split_column: Column | None
) -> pd.DataFrame:
    """The graph's labels, or those `wanted` of them. The `split_column` becomes `SPLIT_KEY`."""
    if (items := graph.items()).labels is None:
        rows = "graphs" if graph.is_collection else "nodes"
        raise InputError(f"The {rows} have no labels: name them with `label=` as they are read.")
    frame, names = _by_position(items.labels), items.label_names
    known = {name.casefold(): name for name in names}
    if unknown := [name for name in wanted if known and str(name).casefold() not in known]:
        raise InputError(f"This data has no label {listed(unknown)}, only {listed(names)}.")
    chosen = [known[str(name).casefold()] for name in wanted] if known and wanted else list(names)
    named = len(names) == frame.shape[1]  # A stored matrix has one name for all its columns.
    key = None if split_column is None else known.get(str(split_column).casefold())
    chosen = [name for name in chosen if name != key]
    if split_column is not None and not (key and named and chosen):
        raise InputError(
            f"To split by {split_column!r}, read the data with `label=` for both that column and "
            "the label."
        )
    refuse_features(chosen, features)
    if named:
        columns = [SPLIT_KEY if name == key else name for name in names]
        frame = frame.set_axis(columns, axis=1)[chosen + [SPLIT_KEY] * (key is not None)]
    # Published graphs mark a node without a label by −1, which elsewhere is a class.
    return frame.mask(frame == -1) if hasattr(graph, "public_splits") else frame


def _by_position(labels: Any) -> pd.DataFrame:
    if not isinstance(labels, list | tuple):
        labels = np.asarray(_dense(labels))
    if getattr(labels, "ndim", 1) == 1:
        return pd.DataFrame({"label": labels}).infer_objects()
    if labels.ndim != 2:
        raise InputError(f"Labels must be a vector or a matrix, not of shape {labels.shape}.")
    return pd.DataFrame(labels).add_prefix("label ").infer_objects()
