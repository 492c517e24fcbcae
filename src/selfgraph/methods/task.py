"""What an estimator has to know of its data in order to build its networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from selfgraph.features.atoms import atom_columns
from selfgraph.features.relations import RelationScore
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array, Graph


@dataclass(frozen=True, eq=False)
class Relevance(Saved, kind="relevance"):
    """How much the features say about where their nodes are in the graph."""

    names: list[str] = saved_as("names")
    """Of the groups of columns."""
    widths: Array = saved_as("widths")
    scores: Array = saved_as("scores")
    """For each group, the share of the positions' variance that it explains, or NaN if unknown."""
    weights: Array = saved_as("weights")
    """For each column of the feature matrix."""
    strength: float = saved_as("strength")
    """From 0, if the features are noise, to 1, if they say much about the links."""
    coverage: float = saved_as("coverage")
    """From 0 to 1, how far they are also detailed enough to stand in for the positions."""


@dataclass(frozen=True)
class Task(Saved, kind="task"):
    n_features: int = saved_as("n_features")
    """The width of the feature matrix."""
    collection: bool = saved_as("collection", default=False)
    """Whether the data came as a collection, even of one graph."""
    n_graphs: int = saved_as("n_graphs", default=1)
    """The number of graphs that have nodes."""
    largest: int = saved_as("largest", default=1)
    """The number of nodes in the largest graph."""
    n_positions: int = saved_as("n_positions", default=0)
    """The width of the default model's positions, if it has any."""
    relevance: Relevance | None = saved_as("relevance", Relevance, default=None)
    """What the default model measured of one graph's features."""
    relations: list[RelationScore] = saved_as("relations", RelationScore, default_factory=list)
    """What it measured of the edges."""
    directed: bool = saved_as("directed", default=False)
    typed: bool = saved_as("typed", default=False)
    """Whether the nodes are of several types."""
    weak_hubs: bool = saved_as("weak_hubs", default=False)
    """Whether the default model gives less weight to the edges of hubs."""
    atom_categories: Sequence[str] = ()
    atom_numbers: Sequence[str] = ()
    """The atoms' columns that the default model reads. Its stages save them, so this need not."""

    def has_other_graphs(self, batch_size: int | None) -> bool:
        """Whether each graph shares its batch with another."""
        return self.n_graphs > 1 and batch_size != 1

    def with_atoms(self, graph: Graph, used: Sequence[str]) -> Self:
        """With those of the `used` columns that describe atoms."""
        categories, numbers = (
            [name for name in atom_columns(graph, kind) if name in used]
            for kind in ("category", "number")
        )
        return replace(self, atom_categories=categories, atom_numbers=numbers)

    @classmethod
    def of(cls, graph: Graph, n_features: int) -> Self:
        sizes = graph.graphs.sizes
        n_graphs, largest = int((sizes > 0).sum()), int(sizes.max())
        typed = len(graph.index.type_names) > 1
        return cls(
            n_features, graph.is_collection, n_graphs, largest, directed=graph.directed, typed=typed
        )
