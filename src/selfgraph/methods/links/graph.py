"""A graph as the links to predict, and the rest."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, EdgeList, Graph, adjacency_of
from selfgraph.graph.features import inverse
from selfgraph.methods.links.relation import Relation, edge_list, is_named
from selfgraph.methods.links.weighting import without

_IMPLYING_SHARE = 0.9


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
        edges = edge_list(graph)
        named = is_named(edges, relation.name)
        if relation.source_type is None:
            sources, targets = _untyped_ends(graph, edges, named)
        else:
            sources = graph.index.rows_of_type(relation.source_type)
            targets = graph.index.rows_of_type(relation.target_type)
        one_type = np.array_equal(sources, targets)
        local = _renumbered(edges, *(inverse(rows, graph.n_nodes) for rows in (sources, targets)))
        inside = (local.sources >= 0) & (local.targets >= 0)
        negative = inside & is_named(edges, relation.name, negative=True)
        if not len(links := local[named & inside]):
            raise InputError(f"The graph has no {relation} to learn from.")
        symmetric = one_type and (not graph.directed or _is_mutual(links, len(sources)))
        others = edges[~(named & inside)]
        self = cls(graph.n_nodes, sources, targets, links, others, symmetric, local[negative])
        if links.times is None or not (untimed := np.isnan(links.times)).any():
            return self
        # A copy without a time, as in a reverse relation, would make every link seem old.
        timed = self.pattern_of(links[~untimed])[links.sources, links.targets] > 0
        return replace(self, links=links[~(untimed & timed)])

    def keeping(self, kept: Array) -> Self:
        """With only these of its links, and no edge that would give the others away.

        Those are of relations that imply a link, as a review implies a purchase.
        """
        some = replace(self, links=self.links[kept])
        if not self._implying.any():
            return some
        gone = self._others_among(without(self.pattern, some.pattern))
        return replace(some, others=self.others[~(self._implying & gone)])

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

    @cached_property
    def _implying(self) -> Array:
        """A mask of the other edges: those of relations whose pairs are nearly all linked."""
        if self.others.relations is None or not len(self.others):
            return np.zeros(len(self.others), bool)
        codes = self.others.relations.codes
        linked = np.bincount(codes, self._others_among(self.pattern))
        return np.asarray((linked > _IMPLYING_SHARE * np.bincount(codes))[codes])

    def _others_among(self, pairs: sparse.csr_array) -> Array:
        """Whether each of the other edges joins one of these pairs, in either direction."""
        ends = (inverse(rows, self.n_nodes) for rows in (self.sources, self.targets))
        local, pairs = _renumbered(self.others, *ends), pairs + pairs.T if self.one_type else pairs
        inside = (local.sources >= 0) & (local.targets >= 0)
        return np.asarray(inside & (pairs[local.sources * inside, local.targets * inside] > 0))


def _untyped_ends(graph: Graph, edges: EdgeList, named: Array) -> tuple[Array, Array]:
    """All nodes at both ends, unless no node is both a source and a target, as in purchases.

    A node without such a link then joins the side that has its kinds of edge and its columns.
    """
    links, others = edges[named], edges[~named]
    if not links.is_bipartite(graph.n_nodes):
        return np.arange(graph.n_nodes), np.arange(graph.n_nodes)
    is_source, is_target = (
        np.bincount(ends, minlength=graph.n_nodes) > 0 for ends in (links.sources, links.targets)
    )
    codes = np.zeros(len(others), int) if others.relations is None else others.relations.codes
    cells = (
        np.append(others.sources, others.targets),
        np.append(2 * codes.astype(int), 2 * codes.astype(int) + 1),
    )
    traits = sparse.csr_array(
        (np.ones(2 * len(others)), cells), (graph.n_nodes, cells[1].max(initial=0) + 1)
    )
    if isinstance(table := graph.features, pd.DataFrame):
        traits = sparse.hstack(
            [traits, sparse.csr_array(table.notna().to_numpy(float))], format="csr"
        )
    traits.data[:] = 1
    like_source, like_target = (
        traits @ traits[side].mean(axis=0) for side in (is_source, is_target)
    )
    unlinked, has_traits = ~(is_source | is_target), np.diff(traits.indptr) > 0
    is_target |= unlinked & (like_target > like_source)
    is_source |= unlinked & ~is_target & ((like_source > 0) | ~has_traits)
    return np.flatnonzero(is_source), np.flatnonzero(is_target)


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
