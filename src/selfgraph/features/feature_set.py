"""Which features an estimator uses, side by side in one matrix."""

from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap, as_dense, is_sparse
from selfgraph.features.categories import Categories
from selfgraph.features.degrees import Degrees, Roles
from selfgraph.features.given import GivenFeatures, Scaling
from selfgraph.features.structure import Structure
from selfgraph.graph import Graph, Matrix

KINDS: dict[str, type[FeatureMap]] = {
    "given": GivenFeatures,
    "categories": Categories,
    "structure": Structure,
    "roles": Roles,
    "degrees": Degrees,
}
"""What the model file calls each kind of map."""


@dataclass(frozen=True, eq=False)
class FeatureSet:
    parts: list[FeatureMap]

    @classmethod
    def fit(cls, data: Graph | Collection, choice: str, scaling: Scaling, seed: int) -> Self:
        """`choice` is the estimators' setting `features`."""
        graph = Collection.around(data).nodes
        if choice == "auto" and isinstance(data, Collection):
            choice = "degrees" if graph.features is None else "given+degrees"
        elif choice == "auto":
            choice = "given" if _tells_nodes_apart(graph) else "structure"
        parts: list[FeatureMap] = []
        for name in choice.split("+"):
            if name == "given":
                parts += _given(graph, scaling)
            elif name == "structure":
                parts.append(Structure.fit(_one_graph(data), seed))
            else:
                parts.append(KINDS[name]())
        return cls(parts)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it reads."""
        numbers = (part.names or [] for part in self.parts if isinstance(part, GivenFeatures))
        return [*chain(*numbers, *(p.values for p in self.parts if isinstance(p, Categories)))]

    def transform(self, data: Graph | Collection) -> Matrix:
        keyed_by_id = any(isinstance(part, Structure) for part in self.parts)
        graph = _one_graph(data) if keyed_by_id else Collection.around(data).nodes
        blocks = [part.transform(graph) for part in self.parts]
        if len(blocks) == 1:
            return blocks[0]
        joined = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        return joined if is_sparse(joined) else as_dense(joined)

    def describe(self, data: Graph | Collection) -> str:
        graph = Collection.around(data).nodes
        uses_given = any(isinstance(part, GivenFeatures | Categories) for part in self.parts)
        unused = [] if uses_given or graph.features is None else ["the graph's own are not used"]
        return f"Features: {'; '.join([part.describe(graph) for part in self.parts] + unused)}."


def _given(graph: Graph, scaling: Scaling) -> list[FeatureMap]:
    if not isinstance(graph.features, pd.DataFrame):
        return [GivenFeatures.fit(graph, scaling)]
    categorical = list(graph.features.select_dtypes("category").columns)
    # A blank column has no type to go by, and must not be asked of later graphs.
    filled = graph.features.columns[graph.features.notna().any()]
    numeric = [name for name in filled if name not in categorical]
    parts: list[FeatureMap] = [Categories.fit(graph, categorical)] if categorical else []
    return [GivenFeatures.fit(graph, scaling, numeric), *parts] if numeric or not parts else parts


def _tells_nodes_apart(graph: Graph) -> bool:
    """Whether the graph has features that differ between nodes. Shuffling others does nothing."""
    features = graph.features
    if features is None or graph.n_nodes == 1:
        return features is not None
    if isinstance(features, pd.DataFrame):
        return any(_varies(column) for _, column in features.items())
    if isinstance(features, np.ndarray):
        return bool((np.fmax.reduce(features) > np.fmin.reduce(features)).any())
    return bool((features.nanmax(axis=0).toarray() > features.nanmin(axis=0).toarray()).any())


def _varies(column: pd.Series) -> bool:
    # Text counts, so that it is refused by name instead of being passed over.
    return column.dtype.kind == "O" or column.nunique() > 1


def _one_graph(data: Graph | Collection) -> Graph:
    if isinstance(data, Collection):
        raise InputError(
            "Structure features belong to the nodes of one graph, so a collection needs a model "
            "fitted with features='roles' or features='degrees'."
        )
    return data
