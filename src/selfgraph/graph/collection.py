"""Many graphs, as a sequence. It is a view of one `Graph` whose adjacency is block-diagonal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from selfgraph.arrays import Array
from selfgraph.errors import InputError
from selfgraph.graph.edges import EdgeList, stack_frames
from selfgraph.graph.graph import Graph
from selfgraph.graph.items import Membership
from selfgraph.index import NodeIndex
from selfgraph.schema import Schema, Table, TableSchema
from selfgraph.schema.column_types import infer_types
from selfgraph.wording import counted


class Collection:
    """Graphs that are embedded together, such as molecules.

    `Collection.of` and `read_graphs` make one.

    Parameters
    ----------
    nodes : Graph
        All the graphs as one. Each one's nodes are consecutive, and no edge joins two of them.
    sizes : integers, optional
        How many nodes each graph has, unless `nodes` has a `membership`. A graph may be empty.
    ids : optional
        One for each graph. The default is the row numbers.
    labels : optional
        One entry per graph.

    Examples
    --------
    >>> Collection.of([Graph([[0, 1], [1, 0]]), Graph([[0]])])
    <Collection: 2 graphs, 3 nodes, 1 undirected edge, no features>
    """

    def __init__(
        self,
        nodes: Graph,
        sizes: ArrayLike | None = None,
        *,
        ids: ArrayLike | None = None,
        labels: ArrayLike | None = None,
    ) -> None:
        if sizes is not None:
            members, index = _membership(sizes, ids, labels), nodes.index
            members.check(nodes.ids, *nodes.adjacency.nonzero())
            unnamed = np.array_equal(index.ids, np.arange(len(index)))
            nodes = nodes.replace(membership=members, index=replace(index, positional=unnamed))
        self.graph = nodes

    @classmethod
    def of(
        cls,
        graphs: Sequence[Graph],
        *,
        ids: ArrayLike | None = None,
        labels: ArrayLike | None = None,
    ) -> Self:
        """Join separate graphs. `ids` and `labels` have an entry for each."""
        if not graphs:
            raise InputError("The list of graphs is empty.")
        members = _membership([graph.n_nodes for graph in graphs], ids, labels)
        filled = [graph for graph in graphs if graph.n_nodes] or list(graphs)
        if len({graph.directed for graph in filled}) > 1:
            raise InputError("The graphs must be all directed or all undirected.")
        own = np.concatenate([graph.ids for graph in filled], dtype=object)
        counted_alike = np.array_equal(own, np.arange(len(own)) - members.starts[members.owners])
        features, edges = _stacked([graph.features for graph in filled]), _stacked_edges(graphs)
        schema = Schema(filled[0].directed)
        schema.nodes = _common_types(features, [g.schema.node_features(None) for g in filled])
        schema.edges = _common_types(
            edges and edges.features, [g.schema.edge_features() for g in filled]
        )
        node_labels = [graph.labels for graph in filled if graph.labels is not None]
        return cls(
            Graph.from_parts(
                sparse.csr_array(sparse.block_diag([g.adjacency for g in filled], format="csr")),
                NodeIndex.positions(len(own)) if counted_alike else members.qualified(own),
                directed=filled[0].directed,
                features_by_type={} if features is None else {None: features},
                labels=np.concatenate(node_labels) if len(node_labels) == len(filled) else None,
                edges=edges,
                membership=members,
                schema=schema,
            )
        )

    @property
    def nodes(self) -> Graph:
        """All the graphs as one."""
        return self.graph.replace(membership=None, index=NodeIndex(self.graph.ids))

    @property
    def ids(self) -> Array:
        return self.graph.graphs.index.ids

    @property
    def labels(self) -> Array | None:
        return self.graph.graphs.labels

    @property
    def sizes(self) -> Array:
        """How many nodes each graph has."""
        return self.graph.graphs.sizes

    @property
    def schema(self) -> Schema:
        return self.graph.schema

    def __len__(self) -> int:
        return len(self.sizes)

    @overload
    def __getitem__(self, row: int) -> Graph: ...
    @overload
    def __getitem__(self, row: slice | Array) -> Collection: ...
    def __getitem__(self, row: int | slice | Array) -> Graph | Collection:
        if isinstance(row, int | np.integer):
            return self.nodes.subgraph(self.graph.graphs.starts[row] + np.arange(self.sizes[row]))
        return Collection(self.graph.select_graphs(row))

    def __iter__(self) -> Iterator[Graph]:
        return (self[row] for row in range(len(self)))

    def __str__(self) -> str:
        return str(self.graph)

    def __repr__(self) -> str:
        return f"<Collection: {self}>"


def _membership(sizes: Any, ids: Any, labels: Any) -> Membership:
    index = NodeIndex.positions(len(sizes)) if ids is None else NodeIndex.of(ids)
    for name, rows in {"ids": index, "labels": labels}.items():
        if rows is not None and len(rows) != len(sizes):
            raise InputError(f"There are {counted(len(sizes), 'graph')} but {len(rows)} {name}.")
    labels = None if labels is None else np.asarray(labels)
    return Membership(index, labels, sizes=np.asarray(sizes, np.int64))


def _common_types(values: Any, found: list[Mapping[str, str]]) -> list[TableSchema]:
    """The types on which the graphs agree. The others are inferred from all graphs' values."""
    if not isinstance(values, pd.DataFrame):
        return []
    said = {name: {types[name] for types in found if name in types} for name in values.columns}
    agreed = {
        n: kinds.pop()
        for n, kinds in said.items()
        if len(kinds) == 1 and kinds.isdisjoint(("serial", "identifier"))
    }
    others = infer_types(Table("The graphs", values), [n for n in said if n not in agreed])
    return [TableSchema(columns=agreed | others)]


def _stacked_edges(graphs: Sequence[Graph]) -> EdgeList | None:
    starts = np.cumsum([0, *(graph.n_nodes for graph in graphs)])
    parts = [
        replace(edges, sources=edges.sources + start, targets=edges.targets + start)
        for edges, start in zip((graph.edges for graph in graphs), starts, strict=False)
        if edges is not None
    ]
    return EdgeList.concat(parts) if parts else None


def _stacked(parts: list[Any]) -> Any:
    def kind(part: Any) -> object:
        if isinstance(part, pd.DataFrame):
            return frozenset(part.columns)
        return None if part is None else part.shape[1]

    if len({kind(part) for part in parts}) > 1:
        raise InputError("The graphs must all have the same feature columns, or all have none.")
    if parts[0] is None:
        return None
    if isinstance(parts[0], pd.DataFrame):
        return stack_frames(parts).reset_index(drop=True)
    if any(map(sparse.issparse, parts)):
        return sparse.csr_array(sparse.vstack([sparse.csr_array(part) for part in parts]))
    return np.vstack(parts)
