"""Which features an estimator uses, side by side in one matrix."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap, features_of
from selfgraph.features.categories import Categories
from selfgraph.features.columns import Table
from selfgraph.features.degrees import Degrees, Roles
from selfgraph.features.edges import PooledEdges, edges_of
from selfgraph.features.given import GivenFeatures, Scaling
from selfgraph.features.matrices import as_dense, joined, varies
from selfgraph.features.structure import Places, Structure
from selfgraph.graph import Graph, Matrix
from selfgraph.memory import release
from selfgraph.sparse import BlockStore

_BLOCK_CELLS = 2**23

KINDS: dict[str, type[FeatureMap]] = {
    "given": GivenFeatures,
    "table": Table,
    "categories": Categories,
    "edges": PooledEdges,
    "structure": Structure,
    "places": Places,
    "roles": Roles,
    "degrees": Degrees,
}
"""What the model file calls each kind of map."""


@dataclass(frozen=True, eq=False)
class FeatureSet:
    parts: list[FeatureMap]
    omissions: Sequence[str] = ()
    """For the summary: why a table that has no part gave nothing. It is not saved."""

    @classmethod
    def fit(
        cls,
        data: Graph | Collection,
        choice: str,
        scaling: Scaling,
        seed: int,
        budget: float = math.inf,
    ) -> Self:
        """`choice` is the estimators' setting `features`."""
        graph, many = Collection.around(data).nodes, isinstance(data, Collection)
        names = choice.split("+")
        if choice == "auto":
            names = ["given"] * (graph.features is not None) + ["degrees"] * many
            names += ["edges"] * (graph.edge_features is not None)
        parts: list[FeatureMap] = []
        omissions: list[str] = []
        for name in names:
            if name in ("given", "edges"):
                part = _given(data, scaling) if name == "given" else _edges(data, scaling, parts)
                if isinstance(part, Table) and not part.names:
                    omissions += part.omissions()
                elif choice != "auto" or name == "edges" or many or _tells_nodes_apart(graph):
                    parts.append(part)
            elif name == "structure":
                parts.append(Structure.fit(_one_graph(data), seed, budget))
            else:
                parts.append(KINDS[name]())
        if choice == "auto" and isinstance(data, Graph) and not cls(parts).uses_given:
            parts.insert(0, Structure.fit(data, seed, budget))
        if not parts:
            raise InputError(
                f"features={choice!r} leaves nothing to learn from ({'; '.join(omissions)}): "
                "use features='auto'."
            )
        return cls(parts, omissions)

    @property
    def columns(self) -> list[str]:
        """The names of the node columns that it reads."""
        return [name for part in self.parts for name in part.columns]

    @property
    def edge_columns(self) -> list[str]:
        return [name for part in self.parts if isinstance(part, PooledEdges) for name in part.names]

    @property
    def uses_given(self) -> bool:
        """Whether it reads the nodes' own features."""
        return any(isinstance(part, GivenFeatures | Table | Categories) for part in self.parts)

    def transform(self, data: Graph | Collection, space: BlockStore | None = None) -> Matrix:
        """Given a workspace, a large table goes by blocks, and its matrix may live in a file."""
        keyed_by_id = any(type(part) is Structure for part in self.parts)
        graph = _one_graph(data) if keyed_by_id else Collection.around(data).nodes
        step = 1 + _BLOCK_CELLS // (features_of(graph).shape[1] if self.uses_given else 1)
        if space is None or graph.n_nodes <= 2 * step or sparse.issparse(graph.features):
            return joined([part.transform(graph) for part in self.parts])
        whole = {part: part.transform(graph) for part in self.parts if not part.by_row}

        def block(rows: slice) -> Matrix:
            some = graph.apart(rows) if len(whole) < len(self.parts) else graph
            release()
            return joined([p.transform(some) if p.by_row else whole[p][rows] for p in self.parts])

        blocks = [slice(start, start + step) for start in range(0, graph.n_nodes, step)]
        if isinstance(block(slice(0, 1000)), np.ndarray):
            return space.collect(lambda rows: torch.from_numpy(as_dense(block(rows))), blocks)
        return sparse.vstack([sparse.csr_array(block(rows)) for rows in blocks], format="csr")

    def describe(self, data: Graph | Collection) -> str:
        graph = Collection.around(data).nodes
        unused = not self.uses_given and graph.features is not None
        phrases = [part.describe(graph) for part in self.parts]
        phrases += ["the graph's own are not used"] * unused + [*self.omissions]
        return f"Features: {'; '.join(phrases)}."


def _given(data: Graph | Collection, scaling: Scaling) -> FeatureMap:
    graph = Collection.around(data).nodes
    if isinstance(features := features_of(graph), pd.DataFrame):
        return Table.fit(features, scaling, isinstance(data, Collection), graph.reading.kept)
    return GivenFeatures.fit(graph, scaling)


def _edges(data: Graph | Collection, scaling: Scaling, beside: list[FeatureMap]) -> FeatureMap:
    """Pooled edge columns, or their empty table if none is of use."""
    graph = Collection.around(data).nodes
    values = edges_of(graph).values
    table = Table.fit(values, scaling, isinstance(data, Collection), chosen=list(values.columns))
    if not table.names:
        return table
    # An edge column counts for no more than a node column.
    others = sum(part.shares for part in beside if isinstance(part, Table))
    return PooledEdges.fit(graph, table, min(1, table.shares / max(1, others)) ** 0.5)


def _tells_nodes_apart(graph: Graph) -> bool:
    """Shuffling equal rows teaches nothing. A table has already left such columns out."""
    features = features_of(graph)
    return isinstance(features, pd.DataFrame) or graph.n_nodes == 1 or varies(features)


def _one_graph(data: Graph | Collection) -> Graph:
    if isinstance(data, Collection):
        raise InputError(
            "Structure features belong to the nodes of one graph, so a collection needs a model "
            "fitted with features='roles' or features='degrees'."
        )
    return data
