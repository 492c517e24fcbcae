"""What all sources of features have in common."""

from abc import ABC, abstractmethod

from selfgraph.graph import Graph, Matrix


class FeatureMap(ABC):
    """A fitted map from a graph to its float32 feature matrix.

    Each is a dataclass whose fields are arrays or JSON values, and is saved field by field.
    """

    @abstractmethod
    def transform(self, graph: Graph) -> Matrix: ...

    @abstractmethod
    def describe(self, graph: Graph) -> str:
        """One line for the summary: where this graph's features come from."""
