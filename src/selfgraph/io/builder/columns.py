"""The features and labels of nodes and of graphs, gathered from all their tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Features, Membership
from selfgraph.graph.features import MATRIX_COLUMN, as_column, take_rows
from selfgraph.index import NodeIndex
from selfgraph.io.builder.numbering import distinct_ids
from selfgraph.io.source import Source
from selfgraph.memory import release, require
from selfgraph.schema import Table
from selfgraph.schema.display import name_columns
from selfgraph.schema.values import as_label_array, read_features, read_labels, read_names
from selfgraph.spill import blocks, is_large, size_of, spilled_array, spilled_frame
from selfgraph.wording import listed

_COPIES = 4  # Of a column, while it is parsed and put in order.

Lookups = Sequence[tuple[Table, Array]]
"""Tables in their order of precedence, each with its row for every node or graph, or −1."""


def gather_features(lookups: Lookups, index: NodeIndex) -> dict[str | None, Features]:
    """Each type's features: a matrix if that is all it has, and otherwise a frame."""
    lookups = [(table, rows) for table, rows in lookups if table.schema.features]
    parsed = [None if _is_large(table) else read_features(table) for table, _ in lookups]
    found: dict[str | None, Features] = {}
    types: Sequence[str | None] = index.type_names or [None]
    for name in types:
        nodes, frame, matrix = index.rows_of_type(name), pd.DataFrame(), None
        for (table, lookup), columns in zip(lookups, parsed, strict=True):
            rows = lookup[nodes]
            if len(rows) and rows.max() < 0:
                continue
            own = feature_rows(table, rows) if columns is None else take_rows(columns, rows)
            if name is not None and table.schema.node_type is None:  # It describes several types.
                own = own.dropna(axis=1, how="all")
            frame = _merged(frame, own, table, index.ids[nodes])
            if chosen := [m for key, m in table.matrices.items() if key in table.schema.features]:
                if matrix is not None:
                    table.notes.append("Nodes: the graph's own matrix of features is replaced.")
                matrix = _matrix_rows(chosen, rows) if matrix is None else matrix
        if frame.shape[1] and matrix is not None:
            column = as_column(matrix).rename(MATRIX_COLUMN + "_" * (MATRIX_COLUMN in frame))
            found[name] = pd.concat([frame, column], axis=1)
        elif matrix is not None:
            found[name] = matrix
        elif frame.shape[1]:
            found[name] = frame
    # One matrix for the nodes of several types has the same columns for them all.
    if len(found) > 1 and len(lookups) == 1 and lookups[0][0].matrices:
        return gather_features(lookups, NodeIndex(index.ids))
    return found


def feature_rows(table: Table, rows: Array | None = None) -> pd.DataFrame:
    """The features in these rows, or in all. A large table's go to files, a few at a time."""

    def read(part: Table) -> pd.DataFrame:
        features = read_features(part)
        return features.reset_index(drop=True) if rows is None else take_rows(features, rows)

    if not _is_large(table):
        return read(table)
    names, parts = [name for name in table.schema.features if name in table.frame], []
    for some in blocks(len(names), _COPIES * size_of(table.frame) / max(1, table.frame.shape[1])):
        part = replace(table, frame=table.frame[names[some]])
        require(_COPIES * size_of(part.frame))
        parts.append(spilled_frame(read(part)))
    release()
    return pd.concat(parts, axis=1)


def gather_labels(lookups: Lookups, ids: Array) -> dict[str, pd.DataFrame]:
    """Each label by name, or as `type.name` if several types have one of that name.

    A matrix of labels gives way to the columns of an earlier table.
    """
    labels: dict[str, pd.DataFrame] = {}
    owners = {(n, t.schema.node_type) for t, _ in lookups for n in t.schema.having("label")}
    counts = Counter(name for name, node_type in owners if node_type)
    for table, rows in lookups:
        node_type = table.schema.node_type
        for name, values in read_labels(table).items():
            key = f"{node_type}.{name}" if node_type and counts[name] > 1 else name
            if key in labels:
                labels[key] = _merged(labels[key], take_rows(values, rows), table, ids)
            elif node_type or name not in table.matrices or {*labels} <= {*table.matrices}:
                labels[key] = take_rows(values, rows)
    return labels


def gather_names(lookups: Lookups) -> pd.Series | None:
    """What each node or graph is called, by the first table that names it."""
    found = None
    for table, rows in lookups:
        if (names := read_names(table, name_columns(table))) is not None:
            names = take_rows(names.to_frame(), rows).iloc[:, 0]
            found = names if found is None else found.fillna(names)
    return found


def label_graphs(source: Source, graphs: Membership) -> Membership:
    """The graphs with their names, and their labels from tables of graphs and from the edges."""
    lookups = [(table, _rows_by_graph(table, graphs.index)) for table in source.graphs]
    labels = gather_labels(lookups, graphs.index.ids)
    parts: dict[str, list[pd.Series]] = {}
    for table in source.edges:
        for name, values in read_labels(table).items():
            column, owners = values.iloc[:, 0], graphs.owners[np.asarray(table.nodes)[0]]
            differs = column.notna() & (column != column.groupby(owners).transform("first"))
            complaint = f"has another {name!r} than the earlier edges of its graph"
            table.refuse(differs, complaint)
            parts.setdefault(name, []).append(column.groupby(owners).first())
    labels |= {n: pd.concat(p).reindex(range(len(graphs))).to_frame() for n, p in parts.items()}
    names = gather_names(lookups)
    return replace(graphs, labels=as_label_array(labels), label_names=[*labels], names=names)


def _rows_by_graph(table: Table, graphs: NodeIndex) -> Array:
    if table.nodes is not None:
        return table.nodes
    keys = NodeIndex(distinct_ids(table))
    places = graphs.align(keys, table.title)
    if places.max() < 0:
        raise InputError(
            f"{table.title} has the ids {listed(keys.ids, 3)}, "
            f"but the graphs have {listed(graphs.ids, 3)}."
        )
    rows = np.full(len(graphs), -1)
    rows[places[places >= 0]] = np.flatnonzero(places >= 0)
    alone = {"without a row in": graphs.ids[rows < 0], "named only in": keys.ids[places < 0]}
    table.notes += [
        f"Graphs: {len(some):,} {where} {table.title} ({listed(some, 3)})."
        for where, some in alone.items()
        if len(some)
    ]
    return rows


def _merged(first: pd.DataFrame, second: pd.DataFrame, table: Table, ids: Array) -> pd.DataFrame:
    """The columns of both. The user's tables fill each other's gaps, and must not disagree."""
    if not first.shape[1] or not second.shape[1]:
        return first if first.shape[1] else second
    common = first.columns.intersection(second.columns)
    for name in common:
        ours, theirs = first[name], second[name]
        if (both := ours.notna() & theirs.notna()).any() and not table.schema.column("id"):
            table.notes.append(f"Nodes: took {name!r} from the node table, not from the graph.")
            continue
        if len(differ := ids[both][(ours[both].astype(str) != theirs[both].astype(str))]):
            raise InputError(
                f"{table.title} and an earlier node table differ in {name!r} for "
                f"{listed(differ, 3)}: correct one, or rename its column."
            )
        if ours.dtype != theirs.dtype:
            ours, theirs = ours.astype(object), theirs.astype(object)
        first[name] = ours.where(ours.notna(), theirs).infer_objects()
    return pd.concat([first, second.drop(columns=common)], axis=1)


def _is_large(table: Table) -> bool:
    return is_large(size_of(table.frame), _COPIES)


def _matrix_rows(matrices: list[Any], rows: Array) -> Any:
    size = sum(int(each.size * each.dtype.itemsize) for each in matrices)
    if len(matrices) > 1 or not np.array_equal(rows, np.arange(matrices[0].shape[0])):
        require(2 * size)
    matrix = take_rows(_side_by_side(matrices), rows)
    is_spilled = isinstance(matrix, np.ndarray) and is_large(size, _COPIES)
    return spilled_array(matrix) if is_spilled else matrix


def _side_by_side(matrices: list[Any]) -> Any:
    if len(matrices) == 1:
        return matrices[0]
    if any(map(sparse.issparse, matrices)):
        return sparse.hstack(list(map(sparse.csr_array, matrices)), format="csr")
    return np.hstack(matrices)
