"""The base class of all sources of features."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.groups import ColumnGroup
from selfgraph.features.state import Saved
from selfgraph.graph import Features, Graph, Matrix


class FeatureMap(Saved, ABC):
    """A fitted map from a graph to a float32 matrix with a row for each node."""

    row_wise: ClassVar[bool] = False
    """Whether it reads only each node's own features, and so can work on blocks of rows."""

    @abstractmethod
    def transform(self, graph: Graph) -> Matrix: ...

    @abstractmethod
    def describe(self, graph: Graph) -> str:
        """A phrase for the summary: where this graph's features come from."""

    def groups(self, graph: Graph) -> list[ColumnGroup]:
        """Where its columns come from, in order."""
        return [ColumnGroup(self.kind, self.transform(graph).shape[1])]

    def problems(self, graph: Graph) -> list[str]:
        """A warning for each way in which the graph does not suit the fit. It must be cheap."""
        return []


def features_of(graph: Graph) -> Features:
    if (features := graph.features) is None:
        raise InputError(
            "The model needs node features, but this graph has none: add its node table."
        )
    return features


def edgeless(features: Any) -> Graph:
    """Nodes that have these features, and no edges."""
    adjacency = sparse.csr_array((features.shape[0],) * 2)
    return Graph.from_parts(adjacency, features_by_type={None: features})
