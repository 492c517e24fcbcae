"""Choose the relation to predict, and find its edges."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array, EdgeList, Graph
from selfgraph.memory import require
from selfgraph.methods.links.joins import choose_paths, with_joined_rows
from selfgraph.methods.settings import EdgeType
from selfgraph.schema.model import type_of
from selfgraph.wording import listed

_BYTES_PER_EDGE = 150  # While the list is made and divided, and some of its links are hidden.


@dataclass(frozen=True)
class Relation(Saved, kind="relation"):
    """Which edges are predicted. It names no node, so it also applies to next week's graph."""

    name: str | None = saved_as("name")
    """None stands for all the relations between the two types, but for negative ones."""
    source_type: str | None = saved_as("source_type")
    target_type: str | None = saved_as("target_type")

    @classmethod
    def choose(cls, graph: Graph, edge_type: EdgeType, to: str | None) -> Self:
        """In a database, the rows that join two tables, if any match. Otherwise the largest."""
        source, name, target = (
            edge_type if isinstance(edge_type, list | tuple) else (None, edge_type, None)
        )
        source, target = (each and each.lower() for each in (source, to or target))
        for each in (source, target):
            graph.index.rows_of_type(each)  # It refuses an unknown type.
        if paths := choose_paths(graph, source, name and type_of(str(name)), target):
            return cls(paths[0].table.name if len(paths) == 1 else None, *paths[0].ends)
        return cls.largest(graph, source, name, target)

    @classmethod
    def largest(
        cls,
        graph: Graph,
        source: str | None = None,
        name: str | None = None,
        target: str | None = None,
    ) -> Self:
        """Of the graph's own edges. Those between two types go before those within a type."""
        edges = edge_list(graph)
        name = None if name is None else _spelled(str(name), edges)
        edges = edges[is_named(edges, name)]
        if (types := graph.index.types) is None:
            return cls(name, None, None)
        names, codes = types.categories, types.codes.astype(np.int64)
        sizes = np.bincount(codes[edges.sources] * len(names) + codes[edges.targets])
        largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        pairs = zip(names[largest // len(names)], names[largest % len(names)], strict=True)
        for pair in sorted(pairs, key=lambda pair: pair[0] == pair[1]):
            for first, second in (pair, pair[::-1]):
                if source in (None, first) and target in (None, second):
                    return cls(name, first, second)
        ends = " and ".join(repr(each) for each in (source, target) if each)
        if not ends:
            raise InputError("The graph has no edge of positive weight to learn from.")
        raise InputError(f"No {f'{name!r} ' if name else ''}edge links nodes of {ends}.")

    def joined(self, graph: Graph) -> Graph:
        """The graph with an edge in place of each database row that joins the two types."""
        if not (graph.schema.tables and self.source_type and self.target_type):
            return graph
        edges = with_joined_rows(graph, edge_list(graph), self.source_type, self.target_type)
        return graph.replace(edges=edges)

    @property
    def edge_type(self) -> tuple[str | None, ...]:
        return self.source_type, self.name, self.target_type

    def __str__(self) -> str:
        ends = f" from {self.source_type} to {self.target_type}" if self.source_type else ""
        return f"{f'{self.name!r} ' if self.name else ''}links{ends}"


def edge_list(graph: Graph) -> EdgeList:
    """The edges, with their times as numbers. Their columns are left out."""
    if graph.is_collection:
        raise InputError("Links are predicted within one graph, but this is a collection.")
    require(_BYTES_PER_EDGE * (graph.n_edges if graph.edges is None else len(graph.edges)))
    if graph.edges is None:
        entries = sparse.coo_array(
            graph.adjacency if graph.directed else sparse.triu(graph.adjacency)
        )
        return EdgeList(entries.row, entries.col, entries.data if graph.weighted else None)
    times = None if graph.edges.times is None else numeric_times(graph.edges)
    return replace(graph.edges, times=times, features=None)


def numeric_times(edges: EdgeList) -> Array:
    """The times of edges that have them, with NaN for gaps."""
    times = np.asarray(edges.times)
    return np.where(pd.isna(times), np.nan, times.astype(np.float64))


def _spelled(name: str, edges: EdgeList) -> str:
    """The relation of that name, in whatever letter case."""
    names = [] if edges.relations is None else list(edges.relations.categories)
    for each in sorted(names, key=name.__ne__):
        if each.casefold() == name.casefold():
            return str(each)
    known = f"the relations are {listed(names)}" if names else "the edges have none"
    raise InputError(f"There is no relation {name!r}: {known}.")


def is_named(edges: EdgeList, name: str | None, negative: bool = False) -> Array:
    """A mask of the relation's edges, or with `negative` of its edges of negative weight."""
    if edges.relations is None:
        return np.full(len(edges), not negative)
    names = edges.relations.categories
    if name is None:
        chosen = ((names == "negative") | names.str.endswith(" (negative)")) == negative
    elif negative:
        chosen = names == ("negative" if name == "positive" else f"{name} (negative)")
    else:
        chosen = names == name
    return np.asarray(chosen[edges.relations.codes])
