"""What an estimator has to know of its data in order to build its networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from selfgraph.features.base import FeatureMap
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Graph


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
    feature_kinds: list[str] = saved_as("feature_kinds", default_factory=list)
    """Where the features come from, in order, such as "table", "edges" and "positional"."""

    def has_other_graphs(self, batch_size: int | None) -> bool:
        """Whether each graph shares its batch with another."""
        return self.n_graphs > 1 and batch_size != 1

    @classmethod
    def of(cls, graph: Graph, n_features: int, maps: Sequence[FeatureMap] = ()) -> Self:
        sizes, kinds = graph.graphs.sizes, [each.kind for each in maps]
        return cls(n_features, graph.is_collection, int((sizes > 0).sum()), int(sizes.max()), kinds)
