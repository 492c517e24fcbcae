"""The features of a graph with several types of node. Each type has its own columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from selfgraph.arrays import one_hot
from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap, edgeless
from selfgraph.features.groups import ColumnGroup
from selfgraph.features.matrices import hstack
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Graph, Matrix
from selfgraph.graph.features import inverse
from selfgraph.wording import listed


@dataclass(frozen=True, eq=False)
class TypedFeatures(FeatureMap, kind="typed"):
    """A block of columns for each type that has features. Other types' nodes get zeros in it."""

    types: list[str] = saved_as("types")
    parts: list[FeatureMap] = saved_as("parts", FeatureMap)
    widths: list[int] = saved_as("widths")

    def transform(self, graph: Graph) -> Matrix:
        blocks: dict[str, Any] = {
            name: sparse.csr_array((graph.n_nodes, width), dtype=np.float32)
            for name, width in zip(self.types, self.widths, strict=True)
        }
        for name, part, rows, nodes in self._present(graph):
            blocks[name] = one_hot(inverse(rows, graph.n_nodes), len(rows)) @ part.transform(nodes)
        return hstack([*blocks.values()])

    def describe(self, graph: Graph) -> str:
        phrases = [
            f"of {name!r}, {part.describe(nodes)}" for name, part, _, nodes in self._present(graph)
        ]
        return "; ".join(phrases)

    def problems(self, graph: Graph) -> list[str]:
        return [each for _, part, _, nodes in self._present(graph) for each in part.problems(nodes)]

    def groups(self, graph: Graph) -> list[ColumnGroup]:
        return [
            replace(group, name=f"{name}.{group.name}", node_type=name)
            for name, part, _, nodes in self._present(graph)
            for group in part.groups(nodes)
        ]

    def _present(self, graph: Graph) -> Iterator[tuple[str, FeatureMap, Array, Graph]]:
        """Each type that the graph has: its name, its encoder, its rows and its nodes alone."""
        if not {*self.types} & {*graph.index.type_names}:
            raise InputError(
                f"The model needs nodes of the types {listed(self.types)}, which this graph lacks."
            )
        for name, part in zip(self.types, self.parts, strict=True):
            if name in graph.index.type_names:
                if (values := graph.features_by_type.get(name)) is None:
                    raise InputError(
                        f"The model needs the features of {name!r}: add that type's node table."
                    )
                yield name, part, graph.index.rows_of_type(name), edgeless(values)
