"""Find the sources and targets that a user's ids stand for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.graph.features import inverse
from selfgraph.index import NodeIndex
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.relation import Relation


@dataclass(frozen=True, eq=False)
class Nodes:
    index: NodeIndex
    graph: LinkGraph
    relation: Relation

    @cached_property
    def as_source(self) -> Array:
        """Each node's position among the sources, or −1."""
        return inverse(self.graph.sources, len(self.index))

    @cached_property
    def as_target(self) -> Array:
        return inverse(self.graph.targets, len(self.index))

    def queries(self, ids: Any) -> Array:
        """The rows of nodes to make suggestions for. An id without its type is a source's."""
        rows = self.index.find(ids, "node", self.relation.source_type)
        if (stray := rows[(self.as_source[rows] < 0) & (self.as_target[rows] < 0)]).size:
            raise InputError(
                f"{str(self.index.ids[stray[0]])!r} is at neither end of the {self.relation}: "
                "choose other links with `edge_type=` or `to=`."
            )
        return rows

    def ends_of(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Each pair's source and target, or −1. A target and a source are turned round."""
        first = self.index.find(first, "node", self.relation.source_type)
        second = self.index.find(second, "node", self.relation.target_type)
        turned = self.as_source[first] < 0
        sources, targets = np.where(turned, [second, first], [first, second])
        return self.as_source[sources], self.as_target[targets]


def two_columns(pairs: Any) -> tuple[Array, Array]:
    """The ids at each end, from a data frame, an array or any rows."""
    if not isinstance(pairs, pd.DataFrame | np.ndarray):
        rows = list(pairs) if pd.api.types.is_list_like(pairs) else [pairs]
        if odd := [row for row in rows if not pd.api.types.is_list_like(row) or len(row) != 2]:
            raise InputError(f"Pairs must be rows of two ids, as in [(1, 2)], not {odd[0]!r}.")
        pairs = pd.DataFrame(map(tuple, rows), columns=["source", "target"])
    if pairs.shape[1:] != (2,):
        raise InputError(f"Pairs must have two columns of ids, but their shape is {pairs.shape}.")
    first, second = (column.to_numpy() for _, column in pd.DataFrame(pairs).items())
    return first, second
