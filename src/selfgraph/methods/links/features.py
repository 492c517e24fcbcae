"""All the features of a pair of nodes, which the ranker turns into a score.

A saved ranker knows its inputs by name, so what a name stands for must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from selfgraph.errors import InputError
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array
from selfgraph.methods.links.context import (
    Columns,
    column_features,
    relation_features,
)
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.history import time_features, weight_features
from selfgraph.methods.links.relation import Relation
from selfgraph.methods.links.structure import Structure
from selfgraph.sparse.pruning import in_threads

BY_TIME = "by time"
"""The input that tells the ranker whether it is to find the next links, or any missing ones."""

_MAX_SMALL_LINKS = 2**20
_MAX_SEPARATE_RELATIONS = 4
_BLOCK_PAIRS = 2**13

type EndColumns = tuple[Columns | None, Columns | None]
"""Those of the sources, and those of the targets."""


@dataclass(frozen=True)
class FeatureChoice(Saved, kind="pair features"):
    """What the fit chose. It holds for every later graph, so that the features mean the same."""

    links: str = saved_as("links")
    """Whether they are "undirected", "directed" or "bipartite"."""
    n_links: int = saved_as("n_links")
    large: bool = saved_as("large")
    has_weights: bool = saved_as("has_weights")
    weighted: bool = saved_as("weighted")
    """Whether some pairs are heavier than others, by their weights or by their repeats."""
    timed: bool = saved_as("timed")
    repeats: bool = saved_as("repeats")
    """Whether pairs link again over time, so that the ranker learns to score known links."""
    relations: list[str] = saved_as("relations")
    columns: list[bool] = saved_as("columns")
    """Whether the sources, and the targets, have any."""

    @classmethod
    def of(cls, graph: LinkGraph, columns: EndColumns, timed: bool, repeats: bool) -> Self:
        strengths = graph.strengths.data
        return cls(
            graph.kind,
            len(graph.links),
            graph.pattern.nnz > _MAX_SMALL_LINKS,
            graph.links.weights is not None,
            bool(strengths.min() < strengths.max()),
            timed,
            repeats,
            graph.other_relations[:_MAX_SEPARATE_RELATIONS],
            [each is not None for each in columns],
        )

    def check(self, graph: LinkGraph, columns: EndColumns, relation: Relation) -> None:
        """Refuse a graph that lacks something that the ranker reads."""
        links = graph.links
        if graph.kind != self.links:
            raise InputError(
                f"The model was fitted with {self.links} links, not {graph.kind} ones."
            )
        lacking = {
            "the edges' times": self.timed and links.times is None,
            "the edges' weights": self.has_weights and links.weights is None,
        }
        types = relation.source_type, relation.target_type
        for name, used, own in zip(types, self.columns, columns, strict=True):
            lacking[f"a node table{f' of {name!r}' if name else ''}"] = used and own is None
        for name in self.relations:  # A week may well have no negative edge.
            is_negative = name.endswith(("negative", "(negative)"))
            lacking[f"the relation {name!r}"] = not (is_negative or name in graph.other_relations)
        for what in filter(lacking.get, lacking):
            raise InputError(f"The model was fitted with {what}, which this graph lacks.")


class PairFeatures:
    """The features of one graph's pairs. `by_time` says that later links are to be predicted."""

    def __init__(
        self, graph: LinkGraph, columns: EndColumns, choice: FeatureChoice, by_time: bool
    ) -> None:
        self.graph, self.structure = graph, Structure(graph, choice.large)
        self.by_name = dict(self.structure.features())
        self.by_name.update(relation_features(self.structure, choice.relations))
        self.by_name.update(column_features(self.structure, *columns))
        if choice.weighted:
            self.by_name.update(weight_features(self.structure))
        if choice.timed:
            self.by_name.update(time_features(self.structure, choice.n_links))
            self.by_name[BY_TIME] = lambda sources, targets: np.full(len(sources), by_time)

    def describe(self, sources: Array, targets: Array, names: Sequence[str]) -> Array:
        """A row for each pair, and a column for each name. One that this graph lacks is zero."""
        if self.graph.symmetric:  # Both orders of a pair must get the same score.
            sources, targets = self._lower_degree_first(sources, targets)
        table = np.zeros((len(names), len(sources)), np.float32)
        by_source = np.argsort(sources, kind="stable")  # Pairs in one block then share their paths.

        def fill(start: int) -> None:
            block = by_source[start : start + _BLOCK_PAIRS]
            pairs = sources[block], targets[block]
            for row, name in zip(table, names, strict=True):
                if feature := self.by_name.get(name):
                    row[block] = feature(*pairs)

        in_threads(fill, range(0, len(sources), _BLOCK_PAIRS))
        return table.T

    def popularity(self, end: Literal["source", "target"]) -> Array:
        """The degree of each node at that end or, if links have times, its recent activity."""
        nodes = np.arange(self.graph.shape[end == "target"])
        return self.by_name.get(f"{end} activity 0.03", self.by_name[f"{end} degree"])(nodes, nodes)

    def _lower_degree_first(self, sources: Array, targets: Array) -> tuple[Array, Array]:
        starts = self.graph.pattern.indptr
        first, second = (starts[ends + 1] - starts[ends] for ends in (sources, targets))
        swap = (first > second) | ((first == second) & (sources > targets))
        return np.where(swap, targets, sources), np.where(swap, sources, targets)
