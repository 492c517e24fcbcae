"""What an estimator has to know of its data in order to build its networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from selfgraph.collection import Collection
from selfgraph.features.base import FeatureMap
from selfgraph.features.structure import Places, Structure
from selfgraph.graph import Graph


@dataclass(frozen=True)
class Task:
    n_features: int
    collection: bool = False
    """Whether the data came as a collection, even of one graph."""
    n_graphs: int = 1
    """The number of graphs that have nodes."""
    largest: int = 1
    """The number of nodes in the largest graph."""
    directed: bool = False
    columns: Mapping[str, str | int] = field(default_factory=dict)
    """The columns that were named when the data was read."""
    derived: bool = False
    """Whether the features stand in for missing ones, and say whom each node is linked to."""
    n_places: int = 0
    """How many features at the end say so beside the nodes' own."""

    def has_other_graphs(self, batch_size: int | None) -> bool:
        """Whether each graph shares its batch with another."""
        return self.n_graphs > 1 and batch_size != 1

    @classmethod
    def of(
        cls, data: Graph | Collection, n_features: int, features: Sequence[FeatureMap] = ()
    ) -> Self:
        graphs = Collection.around(data)
        filled, largest = int((graphs.sizes > 0).sum()), int(graphs.sizes.max())
        directed, columns = graphs.nodes.directed, dict(graphs.nodes.reading.columns)
        derived = [type(part) for part in features[:1]] == [Structure]
        places = sum(part.factor.shape[1] for part in features if isinstance(part, Places))
        return cls(n_features, graphs is data, filled, largest, directed, columns, derived, places)
