"""Categorical columns, such as atom types, as one indicator for each value."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.features.base import FeatureMap, named_columns, one_hot
from selfgraph.graph import Graph
from selfgraph.wording import listed


@dataclass(frozen=True, eq=False)
class Categories(FeatureMap):
    """A gap, or a value that was not seen in training, sets no indicator."""

    values: dict[str, list[str]]

    @classmethod
    def fit(cls, graph: Graph, names: list[str]) -> Self:
        columns = named_columns(graph, names).items()
        return cls({str(name): sorted(set(map(str, c.dropna().unique()))) for name, c in columns})

    def transform(self, graph: Graph) -> sparse.csr_array:
        frame, blocks = named_columns(graph, list(self.values)), []
        for name, known in self.values.items():
            codes, present = pd.factorize(frame[name])
            places = np.append(pd.Index(known).get_indexer(pd.Index(map(str, present))), -1)
            blocks.append(one_hot(places[codes], max(1, len(known))))
        return sparse.hstack(blocks, format="csr")

    def describe(self, graph: Graph) -> str:
        return f"the categories of {listed(self.values)}"
