"""Choose the relation to predict, and set it apart from the rest of the graph."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array, EdgeList, Graph, adjacency_of
from selfgraph.graph.features import inverse
from selfgraph.methods.settings import EdgeType
from selfgraph.wording import listed

_MAX_COPIED, _MAX_SHARED = 0.5, 0.9


@dataclass(frozen=True)
class Relation(Saved, kind="relation"):
    """Which edges are predicted. It names no node, so it also applies to next week's graph."""

    name: str | None = saved_as("name")
    """None stands for all the relations between the two types, but for negative ones."""
    source_type: str | None = saved_as("source_type")
    target_type: str | None = saved_as("target_type")

    @classmethod
    def choose(cls, graph: Graph, edge_type: EdgeType, to: str | None) -> Self:
        """Of those that match, the largest. One between two types goes before one within a type."""
        source, name, target = (
            edge_type if isinstance(edge_type, list | tuple) else (None, edge_type, None)
        )
        source, target = (each and each.lower() for each in (source, to or target))
        for each in (source, target):
            graph.index.rows_of_type(each)  # It refuses an unknown type.
        edges = _edge_list(graph)
        name = None if name is None else _spelled(str(name), edges)
        edges = edges[_is_named(edges, name)]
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
        ends_phrase = " and ".join(repr(each) for each in (source, target) if each)
        raise InputError(f"No {f'{name!r} ' if name else ''}edge links nodes of {ends_phrase}.")

    @property
    def edge_type(self) -> tuple[str | None, ...]:
        return self.source_type, self.name, self.target_type

    def __str__(self) -> str:
        ends = f" from {self.source_type} to {self.target_type}" if self.source_type else ""
        return f"{f'{self.name!r} ' if self.name else ''}links{ends}"


@dataclass(frozen=True, eq=False)
class LinkGraph:
    """A graph's edges, divided into the links to predict and the others, which may help."""

    n_nodes: int
    sources: Array
    targets: Array
    """The graph's rows of the nodes at each end. They are either the same, or have none alike."""
    links: EdgeList
    """Their ends are positions in `sources` and `targets`."""
    others: EdgeList
    """Their ends are rows of the graph."""
    symmetric: bool
    """Whether a link is also one in the opposite direction."""
    negatives: EdgeList
    """Pairs with a negative weight. They are among `others`, and here numbered like `links`."""

    @classmethod
    def of(cls, graph: Graph, relation: Relation) -> Self:
        edges = _edge_list(graph)
        named = _is_named(edges, relation.name)
        if relation.source_type is None:
            sources, targets = _untyped_ends(graph, edges[named])
        else:
            sources = graph.index.rows_of_type(relation.source_type)
            targets = graph.index.rows_of_type(relation.target_type)
        one_type = np.array_equal(sources, targets)
        local = _renumbered(edges, *(inverse(rows, graph.n_nodes) for rows in (sources, targets)))
        inside = (local.sources >= 0) & (local.targets >= 0)
        negative = inside & _is_named(edges, relation.name, negative=True)
        if not len(links := local[named & inside]):
            raise InputError(f"The graph has no {relation} to learn from.")
        symmetric = one_type and (not graph.directed or _is_mutual(links, len(sources)))
        self = cls(graph.n_nodes, sources, targets, links, edges[:0], symmetric, local[negative])
        others = ~(named & inside)
        return replace(self, others=self._without_copies(edges[others], local[others]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), len(self.targets)

    @cached_property
    def one_type(self) -> bool:
        return np.array_equal(self.sources, self.targets)

    @property
    def kind(self) -> str:
        return "undirected" if self.symmetric else "directed" if self.one_type else "bipartite"

    @cached_property
    def pattern(self) -> sparse.csr_array:
        """A one for each linked pair of a source and a target."""
        return self.pattern_of(self.links)

    @cached_property
    def strengths(self) -> sparse.csr_array:
        """Each pair's total weight, or its number of links, on a log scale whose median is 1."""
        weights = self.links.weights
        totals = self.matrix(
            np.ones(len(self.links)) if weights is None else weights / weights.max()
        )
        totals.data = np.log2(1 + totals.data / np.median(totals.data)).clip(min=1e-3)
        return totals

    def excluded(self, known: bool = True) -> sparse.csr_array:
        """A one for each pair not to offer: a node itself, a negative edge, or a `known` link."""
        pairs = self.pattern_of(self.negatives)
        if self.one_type:
            pairs = pairs + sparse.eye_array(self.shape[0], dtype=np.float32, format="csr")
        pairs = sparse.csr_array(pairs + self.pattern if known else pairs)
        pairs.data[:] = 1
        return pairs

    def pattern_of(self, links: EdgeList) -> sparse.csr_array:
        pattern = self.matrix(np.ones(len(links)), links)
        pattern.data[:] = 1
        return pattern

    def matrix(self, values: Array, links: EdgeList | None = None) -> sparse.csr_array:
        """For each pair of a source and a target, the sum of its links' values."""
        links = self.links if links is None else links
        ends = links.sources.astype(np.int32), links.targets.astype(np.int32)
        matrix = sparse.csr_array((values.astype(np.float32), ends), self.shape)
        return sparse.csr_array(matrix.maximum(matrix.T)) if self.symmetric else matrix

    def keys(self, sources: Array, targets: Array) -> Array:
        """A number for each pair. If links are symmetric, it is the same both ways."""
        if self.symmetric:
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        return np.asarray(sources.astype(np.int64) * len(self.targets) + targets)

    @cached_property
    def other_relations(self) -> list[str]:
        """Their names, the largest first."""
        if self.others.relations is None:
            return []
        sizes = pd.Series(self.others.relations).value_counts(sort=False)
        return [*sizes[sizes > 0].sort_values(ascending=False, kind="stable").index]

    def has_other_edges(self, rows: Array) -> bool:
        return bool(
            np.isin(self.others.sources, rows).any() | np.isin(self.others.targets, rows).any()
        )

    def _without_copies(self, others: EdgeList, local: EdgeList) -> EdgeList:
        """Drop a relation that repeats the links, as PyG's reverse ones do: it would leak them."""
        if others.relations is None or not len(others):
            return others
        inside = (local.sources >= 0) & (local.targets >= 0)
        ends = local.sources * inside, local.targets * inside
        linked = inside & (self.pattern[ends] > 0)
        if self.one_type:
            linked |= inside & (self.pattern[ends[::-1]] > 0)
        codes = others.relations.codes
        sizes, shared = np.bincount(codes), np.bincount(codes, linked)
        n_pairs = self.pattern.nnz / (1 + self.symmetric)
        copies = (shared > _MAX_SHARED * sizes) & (shared > _MAX_COPIED * n_pairs)
        return others[~copies[codes]]


def _edge_list(graph: Graph) -> EdgeList:
    """The edges, with their times as numbers. Their columns are left out."""
    if graph.is_collection:
        raise InputError("Links are predicted within one graph, but this is a collection.")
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


def _is_named(edges: EdgeList, name: str | None, negative: bool = False) -> Array:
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


def _untyped_ends(graph: Graph, links: EdgeList) -> tuple[Array, Array]:
    """All nodes at both ends, unless no node is both a source and a target, as in purchases."""
    if not links.is_bipartite(graph.n_nodes):
        return np.arange(graph.n_nodes), np.arange(graph.n_nodes)
    is_source, is_target = (
        np.bincount(ends, minlength=graph.n_nodes) > 0 for ends in (links.sources, links.targets)
    )
    if isinstance(table := graph.features, pd.DataFrame):
        described = table.notna().any(axis=1).to_numpy()
        if described[is_target].mean() > described[is_source].mean():  # It lists the targets.
            is_target |= described & ~is_source
    return np.flatnonzero(~is_target), np.flatnonzero(is_target)


def _renumbered(edges: EdgeList, as_source: Array, as_target: Array) -> EdgeList:
    """With positions among the sources and the targets, or −1. Reversed edges are turned round."""
    turned = (as_source[edges.sources] < 0) | (as_target[edges.targets] < 0)
    return replace(
        edges,
        sources=as_source[np.where(turned, edges.targets, edges.sources)],
        targets=as_target[np.where(turned, edges.sources, edges.targets)],
    )


def _is_mutual(links: EdgeList, size: int) -> bool:
    pattern = adjacency_of(links.sources, links.targets, size)
    return not (pattern != pattern.T).nnz
