"""The things that get vectors: a graph's nodes, or a collection's graphs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from selfgraph.arrays import Array
from selfgraph.cells.ids import joined, spelled
from selfgraph.errors import InputError
from selfgraph.index import NodeIndex
from selfgraph.wording import counted


@dataclass(frozen=True, eq=False)
class Items:
    """Their ids, and their labels if they have any."""

    index: NodeIndex
    labels: Array | None = None
    label_names: Sequence[str] = ()
    """The names of the labels' columns. A stored matrix has one name for all of its."""
    names: pd.Series | None = field(default=None, kw_only=True)
    """What the input calls them, with gaps. No model reads these."""


@dataclass(frozen=True, eq=False)
class Membership(Items):
    """The graphs of a collection. Each one's nodes are consecutive, and no edge joins two."""

    sizes: Array = field(kw_only=True)
    """How many nodes each graph has. A graph may be empty."""
    smiles: Array | None = field(default=None, kw_only=True)
    """Each graph's SMILES, if they are molecules. Only checks read them, for scaffolds."""

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Array:
        """The row of each graph's first node."""
        starts: Array = self.sizes.cumsum() - self.sizes
        return starts

    @cached_property
    def owners(self) -> Array:
        """The row of each node's graph."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def select(self, rows: Array) -> Membership:
        """The graphs at these rows, in this order."""
        labels, smiles = (
            None if part is None else part[rows] for part in (self.labels, self.smiles)
        )
        names = None if self.names is None else self.names.iloc[rows].reset_index(drop=True)
        index, sizes = self.index[rows], self.sizes[rows]
        return replace(self, index=index, labels=labels, sizes=sizes, smiles=smiles, names=names)

    def check(self, nodes: Array, sources: Array, targets: Array) -> None:
        """Refuse sizes that do not fit these nodes' ids, and edges between two graphs."""
        if self.sizes.sum() != len(nodes) or (self.sizes < 0).any():
            raise InputError(f"The graphs' sizes must add up to {counted(len(nodes), 'node')}.")
        for edge in np.flatnonzero(self.owners[sources] != self.owners[targets])[:1]:
            first, second = nodes[sources[edge]], nodes[targets[edge]]
            raise InputError(f"Nodes {first} and {second} are linked but in different graphs.")

    def qualified(self, nodes: Array) -> NodeIndex:
        """Ids `graph:node`, from each node's id within its graph."""
        return NodeIndex(
            np.array(joined(spelled(self.index.ids).take(self.owners), spelled(nodes)))
        )
