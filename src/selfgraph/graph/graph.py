"""The one container: nodes of one or several types, their edges, and perhaps their graphs."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from selfgraph.arrays import Array, Features
from selfgraph.errors import InputError
from selfgraph.graph.edges import EdgeList, checked_adjacency, mirrored, weight_range
from selfgraph.graph.features import MATRIX_COLUMN, all_types, checked_matrix, inverse
from selfgraph.graph.items import Items, Membership
from selfgraph.index import NodeIndex
from selfgraph.memory import mapping_of
from selfgraph.schema import Options, Schema, Table, TableSchema
from selfgraph.schema.display import name_columns
from selfgraph.schema.nodes import infer_nodes
from selfgraph.schema.options import NODE_KEYWORDS
from selfgraph.schema.summary import describe
from selfgraph.schema.values import as_label_array, read_features, read_labels, read_names
from selfgraph.spill import take_rows
from selfgraph.wording import counted

if TYPE_CHECKING:
    from selfgraph.graph.collection import Collection


class Graph:
    """Nodes, the edges between them, and what is known of each node.

    Parameters
    ----------
    adjacency : square SciPy sparse matrix or array
        Entry (i, j) is the weight of the edge from node i to node j; zero means no edge.
        Self-loops are left out. An undirected edge given both ways takes the larger weight.
    features : dense matrix, sparse matrix or data frame, optional
        One row per node, in the adjacency's order. A frame is read as `read_graph` reads a node
        table, so columns named like `label` or `shop_id` are not features.
    ids : optional
        A distinct integer or string for each node. The default is 0, 1, 2 and so on.
    labels : optional
        One entry or row per node. Labels are for scoring; no estimator reads them.
    directed : bool
        Whether nodes gather from their incoming edges only.
    label : optional
        A frame's columns that become `labels`, and never features.
    keep : optional
        The only columns of a frame to make features of.
    drop : optional
        A frame's columns to leave out.
    types : dict, optional
        The type or role of any of a frame's columns, as in `{"zip": "category"}`.

    Attributes
    ----------
    ids : array
        Each node's id, in the order of the rows.
    n_nodes : int
        The number of nodes.
    n_edges : int
        The number of edges in `adjacency`. An undirected edge counts once.

    Examples
    --------
    >>> graph = Graph([[0, 1, 0], [0, 0, 1], [0, 0, 0]], ids=["ann", "bo", "cy"])
    >>> graph
    <Graph: 3 nodes, 2 undirected edges, no features>
    >>> graph.adjacency.toarray()[1]
    array([1., 0., 1.])
    """

    adjacency: sparse.csr_array
    """All relations together."""
    index: NodeIndex
    directed: bool = False
    features_by_type: Mapping[str | None, Features] = {}
    """A row for each node of a type, in their order. The key None stands for all nodes."""
    labels: Array | None = None
    label_names: Sequence[str] = ()
    names: pd.Series | None = None
    """What the input calls each node, with gaps. They are only for showing."""
    edges: EdgeList | None = None
    """The edges one by one, if they have types, relations, times or features, or two sides."""
    membership: Membership | None = None
    """Which graph each node is in, if this is a collection."""
    schema: Schema
    notes: Sequence[str] = ()
    """What was understood of the input, in sentences."""

    def __init__(
        self,
        adjacency: Any,
        features: Any = None,
        *,
        ids: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        directed: bool = False,
        label: Any = (),
        keep: Any = (),
        drop: Any = (),
        types: Any = None,
    ) -> None:
        self.adjacency, self.directed = checked_adjacency(adjacency, directed), directed
        self.index = NodeIndex(np.arange(self.n_nodes)) if ids is None else NodeIndex.of(ids)
        self.labels = None if labels is None else np.asarray(labels)
        self.schema = Schema(bool(directed))
        if features is not None and not isinstance(features, pd.DataFrame):
            features = checked_matrix(features)
            self.schema.nodes = [
                TableSchema(other_columns="ignore", columns={MATRIX_COLUMN: "vector"})
            ]
        for name, rows in {"features": features, "ids": self.ids, "labels": self.labels}.items():
            if rows is not None and rows.shape[:1] != (self.n_nodes,):
                raise InputError(
                    f"The graph has {counted(self.n_nodes, 'node')}, "
                    f"but its {name} have shape {rows.shape}."
                )
        if isinstance(features, pd.DataFrame):
            features = self._read(features, Options(label=label, keep=keep, drop=drop, types=types))
        if features is not None and features.shape[1]:
            self.features_by_type = {None: features}

    @staticmethod
    def from_parts(
        adjacency: sparse.csr_array, index: NodeIndex | None = None, **parts: Any
    ) -> Graph:
        """From attributes that are already in the right form. Nothing is checked or copied."""
        graph = object.__new__(Graph)
        index = NodeIndex(np.arange(adjacency.shape[0])) if index is None else index
        vars(graph).update({"schema": Schema(), **parts}, adjacency=adjacency, index=index)
        return graph

    @staticmethod
    def of(data: Graph | Collection) -> Graph:
        """A graph as it is, and a collection as the graph of which it is a view."""
        return data if isinstance(data, Graph) else data.graph

    def replace(self, **parts: Any) -> Graph:
        """A shallow copy with other attributes."""
        graph = copy(self)
        vars(graph).update(parts)
        return graph

    @property
    def ids(self) -> Array:
        return self.index.ids

    @property
    def node_types(self) -> Array:
        """Each node's type. In a graph without types it is "node"."""
        types = self.index.types
        return np.full(self.n_nodes, "node", object) if types is None else np.asarray(types, object)

    @property
    def features(self) -> Features | None:
        """A row for each node. With several types, a node misses the values of the others."""
        return all_types(self.features_by_type, self.index)

    @property
    def n_nodes(self) -> int:
        return self.adjacency.shape[0]

    @property
    def n_edges(self) -> int:
        return self.adjacency.nnz if self.directed else self.adjacency.nnz // 2

    @property
    def weighted(self) -> bool:
        """Whether some edges weigh more than others."""
        least, greatest = weight_range(self.adjacency)
        return least < greatest

    @property
    def is_collection(self) -> bool:
        return self.membership is not None

    @property
    def graphs(self) -> Membership:
        """Its `membership`; or, if it has none, that of a collection of one graph."""
        if self.membership is not None:
            return self.membership
        return Membership(NodeIndex.positions(1), sizes=np.array([self.n_nodes]))

    def items(self, of_graphs: bool | None = None) -> Items:
        """Its graphs or its nodes. By default, the graphs if it is a collection.

        A collection's nodes without ids, such as atoms, get theirs only here: `graph:position`.
        """
        if self.is_collection if of_graphs is None else of_graphs:
            return self.graphs
        index, graphs = self.index, self.graphs
        if index.positional:
            index = graphs.qualified(np.arange(self.n_nodes) - graphs.starts[graphs.owners])
        return Items(index, self.labels, self.label_names, names=self.names)

    def subgraph(self, rows: ArrayLike) -> Graph:
        """The nodes at these rows, in this order, and the edges among them."""
        rows = np.arange(self.n_nodes)[np.asarray(rows)] if np.size(rows) else np.arange(0)
        features: dict[str | None, Any] = {}
        for name, values in self.features_by_type.items():
            own = (
                rows if name is None else inverse(self.index.rows_of_type(name), self.n_nodes)[rows]
            )
            own = own[own >= 0]
            features[name] = (
                take_rows(values, own) if isinstance(values, pd.DataFrame) else values[own]
            )
        return Graph.from_parts(
            self.adjacency[rows][:, rows].sorted_indices(),
            self.index[rows],
            directed=self.directed,
            features_by_type=features,
            labels=None if self.labels is None else self.labels[rows],
            label_names=self.label_names,
            names=None if self.names is None else self.names.iloc[rows].reset_index(drop=True),
            edges=None if self.edges is None else self.edges.among(rows, self.n_nodes),
            schema=self.schema,
        )

    def select_graphs(self, rows: ArrayLike | slice) -> Graph:
        """A collection of its graphs at these rows, in this order."""
        graphs = self.graphs
        rows = np.arange(len(graphs))[rows if isinstance(rows, slice) else np.asarray(rows)]
        some = graphs.select(rows)
        shifts = (graphs.starts[rows] - some.starts)[some.owners]
        return self.subgraph(shifts + np.arange(len(shifts))).replace(membership=some)

    def undirected(self) -> Graph:
        """Its edges alone, taken both ways. If they are so already, nothing is copied."""
        if not self.directed:
            return Graph.from_parts(self.adjacency, self.index)
        source, edges = vars(self).get("_mirrored", (None, None))
        if source is not self.adjacency:
            edges = mirrored(self.adjacency)
            if mapping_of(edges.data) is not None:  # It was slow to make, and takes no memory.
                self._mirrored = self.adjacency, edges
        return Graph.from_parts(edges, self.index)

    def __str__(self) -> str:
        graphs = f"{counted(len(self.graphs), 'graph')}, " * self.is_collection
        nodes, edges = counted(self.n_nodes, "node"), "weighted " * self.weighted
        edges = counted(self.n_edges, f"{edges}{'' if self.directed else 'un'}directed edge")
        if self.index.types is not None:
            sizes = self.index.types.value_counts()
            nodes += f" ({', '.join(f'{size:,} {name}' for name, size in sizes[:10].items())})"
        if self.edges is not None and self.edges.relations is not None:
            edges += f" of {counted(len(self.edges.relations.categories), 'relation')}"
        width = sum(values.shape[1] for values in self.features_by_type.values())
        return f"{graphs}{nodes}, {edges}, {counted(width, 'feature') if width else 'no features'}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def _read(self, frame: pd.DataFrame, options: Options) -> pd.DataFrame:
        """The frame's features. Its labels become the graph's, unless those were given."""
        table = Table.of("The table of features", frame, index=False)
        table.nodes = np.arange(self.n_nodes)
        infer_nodes(table, self.index, options)
        options.check_found([table], *NODE_KEYWORDS, "types")
        self.schema.nodes, self.notes = [table.schema], describe(table, "Nodes")
        if self.labels is None and (labels := read_labels(table)):
            self.labels, self.label_names = as_label_array(labels), [*labels]
        self.names = read_names(table, name_columns(table))
        return read_features(table).set_axis(frame.index)
