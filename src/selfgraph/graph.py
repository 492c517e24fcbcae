"""The one data type: readers make a `Graph`, and estimators take one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.memory import row_chunks as stretches
from selfgraph.wording import counted, listed

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | sparse.csr_array
Features: TypeAlias = Matrix | pd.DataFrame


@dataclass(frozen=True)
class Reading:
    """How a graph was read."""

    notes: Sequence[str] = ()
    """What was understood of the input, for the summary."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """The columns that the user named. A model keeps them, so that `apply` reads alike."""
    labels: Sequence[str] = ()
    """The names of the columns of `Graph.labels`. A stored matrix has one name for all of its."""
    graph_labels: Sequence[str] = ()
    """The same for `Collection.labels`, if these are a collection's nodes."""
    kept: Sequence[str] = ()
    """The columns that the user chose as features, even if they look like identifiers."""


class Checked(NamedTuple):
    """An adjacency or ids in the very form that a `Graph` holds, to be taken without a copy."""

    value: Any


class RowNumbers(np.ndarray[Any, Any]):
    """Ids that only count rows from 0. Their type keeps them from being matched with real ids."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from them is no longer such ids."""
        return array[()] if return_scalar else array


@dataclass(frozen=True, eq=False)
class EdgeFeatures:
    """What is known of some edges: the rows of each one's two nodes, and a row of `values`.

    Edges between the same two nodes stay apart here, although the adjacency merges them.
    """

    sources: Array
    targets: Array
    values: pd.DataFrame

    def among(self, rows: Array, n_nodes: int) -> "EdgeFeatures":
        """The edges among these nodes, which are numbered anew in this order."""
        places = np.full(n_nodes, -1)
        places[rows] = np.arange(len(rows))
        sources, targets = places[self.sources], places[self.targets]
        kept = (sources >= 0) & (targets >= 0)
        return EdgeFeatures(sources[kept], targets[kept], self.values.loc[kept])


class Graph:
    """Nodes, the edges between them, and what is known of each node.

    Parameters
    ----------
    adjacency : square SciPy sparse matrix or array
        Entry (i, j) is the weight of the edge from node i to node j; zero means no edge.
        Self-loops are left out. An undirected edge given both ways takes the larger weight.
    features : dense matrix, sparse matrix or data frame, optional
        One row per node, in the adjacency's order. NaN is a gap.
    ids : optional
        A distinct integer or string for each node. The default is the row numbers.
    labels : optional
        One entry or row per node. Labels are for scoring; no estimator reads them.
    directed : bool
        Whether nodes gather from their incoming edges only.
    edge_features : EdgeFeatures, optional
        Columns of the edges other than their weight, such as a relation or a bond's type.
    reading : Reading, optional
        Set by the readers. Its notes are `graph.notes`.

    Examples
    --------
    >>> graph = Graph([[0, 1, 0], [0, 0, 1], [0, 0, 0]], ids=["ann", "bo", "cy"])
    >>> graph
    <Graph: 3 nodes, 2 undirected edges, no features>
    >>> graph.adjacency.toarray()[1]
    array([1., 0., 1.])
    """

    def __init__(
        self,
        adjacency: Any,
        features: Any = None,
        *,
        ids: ArrayLike | Checked | None = None,
        labels: ArrayLike | None = None,
        directed: bool = False,
        edge_features: EdgeFeatures | None = None,
        reading: Reading | None = None,
    ) -> None:
        self.directed = directed
        self.adjacency = _as_adjacency(adjacency, directed)
        self.features = None if features is None else _as_features(features)
        self.ids = np.arange(self.n_nodes) if ids is None else as_ids(ids)
        self.has_ids = ids is not None
        self.labels = None if labels is None else np.asarray(labels)
        self.edge_features = edge_features
        self.reading = reading or Reading()
        for name, rows in {
            "features": self.features,
            "ids": self.ids,
            "labels": self.labels,
        }.items():
            if rows is not None and rows.shape[:1] != (self.n_nodes,):
                raise InputError(
                    f"The graph has {counted(self.n_nodes, 'node')}, "
                    f"but its {name} have shape {rows.shape}."
                )

    @property
    def notes(self) -> Sequence[str]:
        return self.reading.notes

    @property
    def n_nodes(self) -> int:
        return self.adjacency.shape[0]

    @property
    def n_edges(self) -> int:
        return self.adjacency.nnz if self.directed else self.adjacency.nnz // 2

    @property
    def weighted(self) -> bool:
        """Whether some edges weigh more than others."""
        weights = self.adjacency.data
        return any((some != weights[0]).any() for some in stretches(weights))

    def subgraph(self, rows: ArrayLike) -> "Graph":
        """The nodes at these rows, in this order, and the edges among them."""
        rows = np.asarray(rows)
        features: Any = self.features
        return Graph(
            Checked(self.adjacency[rows][:, rows].sorted_indices()),
            None if features is None else getattr(features, "iloc", features)[rows],
            ids=self.ids[rows],
            labels=None if self.labels is None else self.labels[rows],
            directed=self.directed,
            edge_features=self.edge_features and self.edge_features.among(rows, self.n_nodes),
            reading=replace(self.reading, notes=()),
        )

    def undirected(self) -> "Graph":
        """Its edges alone, taken both ways. If they are so already, nothing is copied."""
        edges = self.adjacency
        return Graph(Checked(mirrored(edges) if self.directed else edges))

    def apart(self, rows: slice) -> "Graph":
        """The features of these nodes, without edges."""
        features: Any = self.features
        features = getattr(features, "iloc", features)[rows]
        return Graph(Checked(sparse.csr_array((features.shape[0],) * 2)), features)

    def __str__(self) -> str:
        kind = "weighted " * self.weighted + ("directed" if self.directed else "undirected")
        width = (
            "no features" if self.features is None else counted(self.features.shape[1], "feature")
        )
        return f"{counted(self.n_nodes, 'node')}, {counted(self.n_edges, f'{kind} edge')}, {width}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


def linked(sources: Array, targets: Array, size: int, both_ways: bool = False) -> sparse.csr_array:
    """The adjacency of these pairs, in which a repeated pair counts once, and a loop not at all."""
    if (
        len(sources)
        and not 0 <= min(sources.min(), targets.min()) <= max(sources.max(), targets.max()) < size
    ):
        raise InputError(f"The ends of edges must be node numbers from 0 to {size - 1:,}.")
    # Sorting each pair as one 64-bit number is faster than SciPy's scattering of them into rows.
    pairs = np.empty((1 + both_ways, len(sources), 2), "<i4")
    for half, ends in zip(pairs, [(targets, sources), (sources, targets)], strict=False):
        half[:, 0], half[:, 1] = ends
    keys = pairs.view("<i8").ravel()
    keys.sort()
    columns, rows = pairs.reshape(-1, 2).T
    surplus = rows == columns
    surplus[1:] |= keys[1:] == keys[:-1]
    lasts = np.flatnonzero(np.append(rows[1:] != rows[:-1], len(rows) > 0))
    degrees = np.zeros(size + 1, np.int64)
    degrees[rows[lasts] + 1] = np.diff(lasts, prepend=-1)
    starts = (degrees - np.bincount(rows[surplus] + 1, minlength=size + 1)).cumsum(dtype=np.int32)
    columns = columns[np.logical_not(surplus, out=surplus)]
    ones = keys.view(np.float64)[: len(columns)]  # New memory costs more than the sort did.
    ones.fill(1)
    return sparse.csr_array((ones, columns, starts), (size, size))


def mirrored(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Each edge both ways. One that was given both ways takes the larger weight."""
    return sparse.csr_array(adjacency.maximum(adjacency.T))


def _as_adjacency(matrix: Any, directed: bool) -> sparse.csr_array:
    if isinstance(matrix, Checked):
        return cast(sparse.csr_array, matrix.value)
    try:
        adjacency = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"The adjacency is not a matrix of numbers ({error}).") from None
    if adjacency.ndim != 2 or adjacency.shape[0] != adjacency.shape[1]:
        raise InputError(f"The adjacency must be square, not {adjacency.shape}.")
    if max(adjacency.shape[0], adjacency.nnz) < 2**31:
        adjacency.indices, adjacency.indptr = sparse.safely_cast_index_arrays(adjacency, np.int32)
    adjacency.sum_duplicates()
    rows = adjacency.tocoo(copy=False).row
    if (bad := np.flatnonzero(~np.isfinite(adjacency.data) | (adjacency.data < 0))).size:
        raise InputError(
            "Edge weights must be finite and not negative, but entry "
            f"({rows[bad[0]]}, {adjacency.indices[bad[0]]}) is {adjacency.data[bad[0]]}."
        )
    adjacency.data[rows == adjacency.indices] = 0
    adjacency.eliminate_zeros()
    return adjacency if directed else mirrored(adjacency)


def _as_features(features: Any) -> Features | None:
    if isinstance(features, pd.DataFrame):
        features = features.copy(deep=False)
        features.columns = features.columns.map(str)
        if (repeated := features.columns[features.columns.duplicated()]).size:
            raise InputError(
                f"Feature columns need distinct names, but {listed(repeated)} repeats."
            )
    else:
        as_matrix: Any = sparse.csr_array if sparse.issparse(features) else np.asarray
        features = as_matrix(features)
        if features.ndim != 2 or features.dtype.kind not in "biuf":
            raise InputError(
                "Features must be a matrix of numbers with one row per node, "
                f"not {features.dtype} values of shape {features.shape}."
            )
    return features if features.shape[1] else None


def as_text(ids: Sequence[object] | Array) -> pa.Array:
    """Each as `str` spells it, though integers and text need no call for each."""
    if pd.api.types.infer_dtype(ids, skipna=False) == "string":
        return pa.array(ids, pa.large_string())
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
        return pa.array(ids).cast(pa.large_string())
    return pa.array(map(str, ids), pa.large_string())


def as_ids(ids: Any) -> Array:
    if isinstance(ids, Checked):
        return np.asarray(ids.value)
    index = pd.Index(ids, tupleize_cols=False)
    if index.hasnans:
        raise InputError(f"The id of row {index.isna().argmax()} is missing.")
    # The integer 7 and the text "7" are one id.
    names = index.astype(str) if index.dtype == object else index
    if not names.is_unique:
        raise InputError(f"Ids must be distinct, but {listed(names[names.duplicated()])} repeats.")
    values = ids.values if isinstance(ids, pd.Index) else ids
    return values.copy() if isinstance(values, RowNumbers) else np.array(index)
