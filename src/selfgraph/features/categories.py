"""Categorical columns as models of format 1 saved them. Newer ones use `columns.Table`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.features.base import FeatureMap, named_columns
from selfgraph.features.matrices import one_hot
from selfgraph.graph import Array, Graph
from selfgraph.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Categories(FeatureMap):
    """A gap, or a value that was not seen in training, sets no indicator."""

    values: dict[str, list[str]]

    @property
    def columns(self) -> list[str]:
        return list(self.values)

    def transform(self, graph: Graph) -> sparse.csr_array:
        blocks = [one_hot(self._places(graph, n), max(1, len(v))) for n, v in self.values.items()]
        return sparse.hstack(blocks, format="csr")

    def describe(self, graph: Graph) -> str:
        unknown = sum(int((self._places(graph, name) < 0).sum()) for name in self.values)
        gaps = f" ({counted(unknown, 'cell')} blank or new to the model)" if unknown else ""
        return f"the categories of {listed(self.values)}{gaps}"

    def _places(self, graph: Graph, name: str) -> Array:
        codes, present = pd.factorize(named_columns(graph, [name])[name])
        places = pd.Index(self.values[name]).get_indexer(pd.Index(map(_name, present)))
        return np.append(places, -1)[codes]


def _name(value: object) -> str:
    """One gap turns a column of integers into floats, so 1.0 is the category 1."""
    whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(value).removesuffix(".0") if whole else str(value)
