"""Many graphs, held as one whose adjacency is block-diagonal."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, EdgeFeatures, Graph, RowNumbers, as_ids, as_text
from selfgraph.wording import counted


class Collection:
    """Graphs that are embedded together, such as molecules.

    Parameters
    ----------
    nodes : Graph
        All the graphs as one. Each one's nodes are consecutive, and no edge joins two of them.
    sizes : integers
        How many nodes each graph has. A graph may be empty.
    ids, labels : optional
        One entry per graph. The ids default to the row numbers.

    Examples
    --------
    >>> Collection.of([Graph([[0, 1], [1, 0]]), Graph([[0]])])
    <Collection: 2 graphs, 3 nodes, 1 undirected edge, no features>
    """

    def __init__(
        self,
        nodes: Graph,
        sizes: ArrayLike,
        *,
        ids: ArrayLike | None = None,
        labels: ArrayLike | None = None,
    ) -> None:
        self.nodes = nodes
        self.sizes = np.asarray(sizes, np.int64)
        self.ids = np.arange(len(self)).view(RowNumbers) if ids is None else as_ids(ids)
        self.labels = None if labels is None else np.asarray(labels)
        if self.sizes.sum() != nodes.n_nodes or (self.sizes < 0).any():
            raise InputError(f"The graphs' sizes must add up to {counted(nodes.n_nodes, 'node')}.")
        for name, rows in {"ids": self.ids, "labels": self.labels}.items():
            if rows is not None and len(rows) != len(self):
                raise InputError(f"There are {counted(len(self), 'graph')} but {len(rows)} {name}.")
        self._starts = self.sizes.cumsum() - self.sizes
        self.owners = np.repeat(np.arange(len(self)), self.sizes)
        """The row of each node's graph."""
        if len(self) > 1:
            ends = np.array(nodes.adjacency.nonzero())
            if (across := ends[:, self.owners[ends[0]] != self.owners[ends[1]]]).size:
                first, second = nodes.ids[across[:, 0]]
                raise InputError(f"Nodes {first} and {second} are linked but in different graphs.")

    @classmethod
    def of(
        cls,
        graphs: Sequence[Graph],
        *,
        ids: ArrayLike | None = None,
        labels: ArrayLike | None = None,
    ) -> Self:
        """Join separate graphs."""
        if not graphs:
            raise InputError("The list of graphs is empty.")
        filled = [graph for graph in graphs if graph.n_nodes] or list(graphs)
        if len({graph.directed for graph in filled}) > 1:
            raise InputError("The graphs must be all directed or all undirected.")
        marks = [graph.labels for graph in filled if graph.labels is not None]
        nodes = Graph(
            sparse.block_diag([graph.adjacency for graph in filled], format="csr"),
            _stacked([graph.features for graph in filled]),
            labels=np.concatenate(marks) if len(marks) == len(filled) else None,
            directed=filled[0].directed,
            edge_features=_stacked_edges(filled),
        )
        joined = cls(nodes, [graph.n_nodes for graph in graphs], ids=ids, labels=labels)
        if any(graph.has_ids for graph in graphs):
            own = np.concatenate([graph.ids for graph in graphs], dtype=object)
            nodes.ids, nodes.has_ids = qualified(joined.ids, joined.sizes, own), True
        return joined

    @staticmethod
    def around(data: "Graph | Collection") -> "Collection":
        """A collection as it is, and a graph as a collection of one."""
        if isinstance(data, Collection):
            return data
        one = Collection(data, [data.n_nodes])
        one.named_nodes = data
        return one

    @cached_property
    def named_nodes(self) -> Graph:
        """`nodes`, with the ids that their vectors get: their own, or else `graph:position`.

        So many strings would outweigh a set of molecules, so they are made only when asked for.
        """
        nodes = copy(self.nodes)
        if not nodes.has_ids:
            positions = np.arange(nodes.n_nodes) - self._starts[self.owners]
            nodes.ids = qualified(self.ids, self.sizes, positions)
        return nodes

    def subset(self, rows: ArrayLike | slice) -> "Collection":
        """The graphs at these rows, in this order."""
        rows = np.arange(len(self))[rows if isinstance(rows, slice) else np.asarray(rows)]
        sizes = self.sizes[rows]
        shifts = np.repeat(self._starts[rows] - (sizes.cumsum() - sizes), sizes)
        labels = None if self.labels is None else self.labels[rows]
        nodes = self.nodes.subgraph(shifts + np.arange(len(shifts)))
        nodes.has_ids = self.nodes.has_ids
        return Collection(nodes, sizes, ids=self.ids[rows], labels=labels)

    def __len__(self) -> int:
        return len(self.sizes)

    @overload
    def __getitem__(self, row: int) -> Graph: ...
    @overload
    def __getitem__(self, row: slice) -> "Collection": ...
    def __getitem__(self, row: int | slice) -> "Graph | Collection":
        if isinstance(row, slice):
            return self.subset(row)
        return self.nodes.subgraph(self._starts[row] + np.arange(self.sizes[row]))

    def __iter__(self) -> Iterator[Graph]:
        return (self[row] for row in range(len(self)))

    def __str__(self) -> str:
        return f"{counted(len(self), 'graph')}, {self.nodes}"

    def __repr__(self) -> str:
        return f"<Collection: {self}>"


def qualified(graphs: Array, sizes: Any, nodes: Array) -> Array:
    """Ids `graph:node` for nodes that follow one another, graph after graph."""
    heads = as_text(graphs).take(np.repeat(np.arange(len(sizes)), sizes))
    colon = pa.scalar(":", pa.large_string())
    return np.array(pc.binary_join_element_wise(heads, as_text(nodes), colon))


def _stacked_edges(graphs: Sequence[Graph]) -> EdgeFeatures | None:
    starts = np.cumsum([0, *(graph.n_nodes for graph in graphs)])
    edges = [graph.edge_features for graph in graphs]
    parts = [(part, start) for part, start in zip(edges, starts, strict=False) if part]
    if not parts:
        return None
    return EdgeFeatures(
        np.concatenate([part.sources + start for part, start in parts]),
        np.concatenate([part.targets + start for part, start in parts]),
        _stacked([part.values for part, _ in parts]),
    )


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
        # Pandas forgets that a column is categorical when the parts' categories differ.
        categorical = dict.fromkeys(parts[0].select_dtypes("category"), "category")
        frame: pd.DataFrame = pd.concat(parts, ignore_index=True)
        return frame.astype(categorical)
    if any(map(sparse.issparse, parts)):
        return sparse.csr_array(sparse.vstack([sparse.csr_array(part) for part in parts]))
    return np.vstack(parts)
