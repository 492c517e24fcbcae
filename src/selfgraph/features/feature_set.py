"""Choose and fit the features that an estimator uses, and put them side by side."""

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
from selfgraph.features.columns import TableEncoder
from selfgraph.features.degrees import DegreeFeatures, RoleFeatures
from selfgraph.features.edges import PooledEdges, edges_of
from selfgraph.features.given import GivenFeatures, Scaling
from selfgraph.features.matrices import as_dense, hstack, varies
from selfgraph.features.state import Saved, saved_as
from selfgraph.features.structure import PositionalFeatures, StructuralFeatures
from selfgraph.graph import Graph, Matrix
from selfgraph.memory import release
from selfgraph.sparse import BlockStore

_BLOCK_CELLS = 2**23


@dataclass(frozen=True, eq=False)
class FeatureSet(Saved, kind="feature set"):
    """An estimator's fitted features, which it keeps as `features_`."""

    parts: list[FeatureMap] = saved_as("parts", FeatureMap)
    """The maps whose outputs, side by side, are the feature matrix."""
    positional: PositionalFeatures | None = saved_as("positional", PositionalFeatures, default=None)
    """A second input of the default model. It is no part of the feature matrix."""
    omissions: Sequence[str] = ()
    """Phrases for the fit's summary: what gave no features, and why."""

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
                if isinstance(part, TableEncoder) and not part.columns:
                    omissions += part.omissions()
                elif choice != "auto" or name == "edges" or many or _tells_nodes_apart(graph):
                    parts.append(part)
            elif name == "structure":
                parts.append(StructuralFeatures.fit(_one_graph(data), seed, budget))
            else:
                parts.append(RoleFeatures() if name == "roles" else DegreeFeatures())
        if choice == "auto" and isinstance(data, Graph) and not cls(parts).uses_given:
            parts.insert(0, StructuralFeatures.fit(data, seed, budget))
        if not parts:
            raise InputError(
                f"`features={choice!r}` leaves nothing to learn from ({'; '.join(omissions)}): "
                "use `features='auto'`."
            )
        return cls(parts, omissions=omissions)

    @property
    def maps(self) -> list[FeatureMap]:
        """The parts, and then the positional features if there are any."""
        return [*self.parts, *filter(None, [self.positional])]

    @property
    def columns(self) -> list[str]:
        """The names of the node columns that it reads."""
        tables = [part for part in self.parts if isinstance(part, TableEncoder)]
        return [name for table in tables for name in table.columns]

    @property
    def edge_columns(self) -> list[str]:
        tables = [part.table for part in self.parts if isinstance(part, PooledEdges)]
        return [name for table in tables for name in table.columns]

    @property
    def uses_given(self) -> bool:
        """Whether it reads the nodes' own features."""
        return any(isinstance(part, GivenFeatures | TableEncoder) for part in self.parts)

    def transform(self, data: Graph | Collection, store: BlockStore | None = None) -> Matrix:
        """The feature matrix. With `store`, a large one is made in blocks, perhaps in a file."""
        keyed_by_id = any(isinstance(part, StructuralFeatures) for part in self.parts)
        graph = _one_graph(data) if keyed_by_id else Collection.around(data).nodes
        step = 1 + _BLOCK_CELLS // (features_of(graph).shape[1] if self.uses_given else 1)
        if store is None or graph.n_nodes <= 2 * step or sparse.issparse(graph.features):
            return hstack([part.transform(graph) for part in self.parts])
        whole = {part: part.transform(graph) for part in self.parts if not part.row_wise}

        def block(rows: slice) -> Matrix:
            some = graph.apart(rows) if len(whole) < len(self.parts) else graph
            release()
            return hstack([p.transform(some) if p.row_wise else whole[p][rows] for p in self.parts])

        blocks = [slice(start, start + step) for start in range(0, graph.n_nodes, step)]
        if isinstance(block(slice(0, 1000)), np.ndarray):
            return store.collect(lambda rows: torch.from_numpy(as_dense(block(rows))), blocks)
        return sparse.vstack([sparse.csr_array(block(rows)) for rows in blocks], format="csr")

    def describe(self, data: Graph | Collection) -> str:
        """A sentence for the summary: where the features of `data` come from."""
        graph = Collection.around(data).nodes
        unused = not self.uses_given and graph.features is not None
        phrases = [part.describe(graph) for part in self.maps]
        phrases += ["the graph's own are not used"] * unused + [*self.omissions]
        return f"Features: {'; '.join(phrases)}."

    def problems(self, data: Graph | Collection) -> list[str]:
        """A warning for each way in which `data` does not suit the fit."""
        graph = Collection.around(data).nodes
        return [problem for part in self.maps for problem in part.problems(graph)]


def _given(data: Graph | Collection, scaling: Scaling) -> FeatureMap:
    graph = Collection.around(data).nodes
    if isinstance(features := features_of(graph), pd.DataFrame):
        return TableEncoder.fit(features, scaling, isinstance(data, Collection), graph.reading.kept)
    return GivenFeatures.fit(graph, scaling)


def _edges(data: Graph | Collection, scaling: Scaling, others: list[FeatureMap]) -> FeatureMap:
    """The pooled edge columns, or their empty table if none is of use."""
    graph = Collection.around(data).nodes
    values = edges_of(graph).values
    table = TableEncoder.fit(values, scaling, isinstance(data, Collection), list(values.columns))
    if not table.columns:
        return table
    # An edge column counts for no more than a node column.
    node_weight = sum(part.weight for part in others if isinstance(part, TableEncoder))
    return PooledEdges.fit(graph, table, min(1, table.weight / max(1, node_weight)) ** 0.5)


def _tells_nodes_apart(graph: Graph) -> bool:
    """Whether the given features vary. A table's constant columns are already left out."""
    features = features_of(graph)
    return isinstance(features, pd.DataFrame) or graph.n_nodes == 1 or varies(features)


def _one_graph(data: Graph | Collection) -> Graph:
    if isinstance(data, Collection):
        raise InputError(
            "Structure features belong to the nodes of one graph, so a collection needs a model "
            "fitted with `features='roles'` or `features='degrees'`."
        )
    return data
