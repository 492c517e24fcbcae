"""Features from the edges' columns, which are encoded like nodes' and pooled onto their ends."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap
from selfgraph.features.columns import TableEncoder
from selfgraph.features.groups import ColumnGroup
from selfgraph.features.matrices import hstack, vstack
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, EdgeList, Graph, Matrix
from selfgraph.graph.edges import edges_at_once
from selfgraph.graph.row_ranges import edges_by_range
from selfgraph.index import NodeIndex
from selfgraph.spill import slices, spooled

_RELATION = "(relation)"
_EDGES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class PooledEdges(FeatureMap, kind="edges"):
    """The mean of the encoded edges over a node's neighbours, times log(1 + their number).

    A mean alone cannot tell one double bond from two, and a sum lets hubs drown other nodes.
    """

    table: TableEncoder = saved_as("table", TableEncoder)
    width: int = saved_as("width")
    """The width of one encoded edge."""
    directed: bool = saved_as("directed")
    """Whether incoming and outgoing edges are pooled apart."""
    scale: float = saved_as("scale")

    @classmethod
    def fit(cls, graph: Graph, table: TableEncoder, length: float) -> Self:
        """The result's rows have a length of about `length`."""
        width = table.encode(edge_values(graph)[:1]).shape[1]
        self = cls(table, width, graph.directed, 1.0)
        sums = (pool.sum(axis=1) for _, pools in self._pools(graph) for pool in pools)
        squares = sum(np.square(each).sum() for each in sums) / graph.n_nodes
        return replace(self, scale=float(length / np.sqrt(squares or 1)))

    def transform(self, graph: Graph) -> Matrix:
        if not graph.n_edges:  # Such as methane, which needs no columns for bonds.
            return np.zeros((graph.n_nodes, self.width * (1 + self.directed)), np.float32)
        values, blocks = self._values(graph), []
        for edges, pools in self._pools(graph):
            encoded: Any = self.table.encode(values.iloc[edges])
            blocks.append([pool @ encoded for pool in pools])
        pooled = hstack([*map(vstack, zip(*blocks, strict=True))])
        return pooled if isinstance(pooled, np.ndarray) else pooled.sorted_indices()

    def describe(self, graph: Graph) -> str:
        columns = self.table.summary(self._values(graph)) if graph.n_edges else "none"
        return f"pooled from {'incoming and outgoing ' * self.directed}edges ({columns})"

    def problems(self, graph: Graph) -> list[str]:
        return self.table.frame_problems(self._values(graph)) if graph.n_edges else []

    def groups(self, graph: Graph) -> list[ColumnGroup]:
        groups = self.table.frame_groups(self._values(graph))
        sides = ["incoming edges'", "outgoing edges'"] if self.directed else ["edges'"]
        return [ColumnGroup(f"{side} {each.name}", each.width) for side in sides for each in groups]

    def _values(self, graph: Graph) -> pd.DataFrame:
        values = edge_values(graph)
        if _RELATION in self.table.columns and _RELATION not in values:
            raise InputError(
                "The model needs the edges' relations or signs, which this graph lacks: read it "
                "with the model's `schema_` as its schema."
            )
        self.table.check_columns(values, "edge columns")
        return values

    def _pools(self, graph: Graph) -> Iterator[tuple[slice | Array, list[sparse.csr_array]]]:
        """For each range of nodes, their edges and the matrices that pool those, by direction."""
        edges, step = graph.edges, edges_at_once(graph.adjacency)
        assert edges is not None
        if len(edges) <= step:
            yield slice(None), self._pools_of(graph, edges.sources, edges.targets)
            return
        numbers = spooled(np.arange(rows.start, rows.stop) for rows in slices(len(edges), step))
        columns = edges.sources, edges.targets, numbers
        for bounds, (*ends, some) in edges_by_range(columns, graph.n_nodes, True, step):
            yield some, [pool[slice(*bounds)] for pool in self._pools_of(graph, *ends)]

    def _pools_of(self, graph: Graph, sources: Array, targets: Array) -> list[sparse.csr_array]:
        shape, rows = (graph.n_nodes, len(sources)), np.flatnonzero(sources != targets)
        sources, targets = sources[rows], targets[rows]
        if self.directed and graph.directed:
            shares = _shares(sources, targets)
            return [self._pool(ends, rows, shares, shape) for ends in (targets, sources)]
        shares = _shares(np.minimum(sources, targets), np.maximum(sources, targets))
        both = self._pool(np.append(sources, targets), np.tile(rows, 2), np.tile(shares, 2), shape)
        return [both] * (1 + self.directed)

    def _pool(
        self, ends: Array, rows: Array, shares: Array, shape: tuple[int, int]
    ) -> sparse.csr_array:
        neighbours = np.maximum(np.bincount(ends, shares, shape[0]), 1)
        weights = shares * (self.scale * np.log1p(neighbours) / neighbours)[ends]
        return sparse.csr_array((weights.astype(np.float32), (ends, rows)), shape)


def edge_columns(graph: Graph) -> dict[str, str]:
    """The type of each column to pool. The relation is one, unless the ends' types tell it."""
    if (edges := graph.edges) is None:
        return {}
    types = {} if edges.features is None else graph.schema.edge_features()
    if edges.relations is not None and not _types_tell_relations(graph.index, edges):
        types[_RELATION] = "category"
    return types


def _types_tell_relations(index: NodeIndex, edges: EdgeList) -> bool:
    """Whether no two relations join the same two types."""
    assert edges.relations is not None
    if len(edges.relations.categories) < 2:
        return True
    codes = np.zeros(len(index), np.int8) if index.types is None else index.types.codes
    found = set[int]()
    for rows in slices(len(edges), _EDGES_AT_ONCE):
        pairs = codes[edges.sources[rows]].astype(int) << 16 | codes[edges.targets[rows]]
        found |= {*pd.unique(pairs << 32 | edges.relations.codes[rows])}
    return len({each >> 32 for each in found}) == len(found)


def edge_values(graph: Graph) -> pd.DataFrame:
    """The edges' features, and their relation."""
    if (edges := graph.edges) is None:
        return pd.DataFrame()
    values = pd.DataFrame(index=range(len(edges))) if edges.features is None else edges.features
    return values if edges.relations is None else values.assign(**{_RELATION: edges.relations})


def _shares(sources: Array, targets: Array) -> Array:
    """1/k for each of k edges between one pair of nodes, so that repeats count as one."""
    pairs, _ = pd.factorize(sources.astype(np.int64) * 2**32 + targets)
    shares: Array = 1 / np.bincount(pairs)[pairs]
    return shares
