"""What all sources of features have in common."""

from abc import ABC, abstractmethod
from typing import ClassVar

import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Features, Graph, Matrix
from selfgraph.wording import listed


class FeatureMap(ABC):
    """A fitted map from a graph to its float32 feature matrix.

    Each is a dataclass whose fields are arrays or JSON values, and is saved field by field.
    """

    by_row: ClassVar[bool] = False
    """Whether it reads nothing but each node's own features, and so can go block by block."""

    @abstractmethod
    def transform(self, graph: Graph) -> Matrix: ...

    @abstractmethod
    def describe(self, graph: Graph) -> str:
        """A phrase for the summary: where this graph's features come from."""

    @property
    def columns(self) -> list[str]:
        """The names of the node columns that it reads."""
        return []


def features_of(graph: Graph) -> Features:
    if graph.features is None:
        raise InputError(
            "The model needs node features, but this graph has none: add its node table."
        )
    return graph.features


def named_columns(graph: Graph, names: list[str]) -> pd.DataFrame:
    features = features_of(graph)
    frame = features if isinstance(features, pd.DataFrame) else pd.DataFrame()
    if missing := [name for name in names if name not in frame.columns]:
        raise InputError(f"The model needs the columns {listed(missing)}, which this graph lacks.")
    return frame[names]
