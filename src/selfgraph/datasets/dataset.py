"""A graph with labels and, where any were published, splits of its nodes."""

from collections.abc import Sequence
from typing import Any

from selfgraph.graph import Array, Graph
from selfgraph.split import Split


class Dataset(Graph):
    """A published graph. A node without a label has the label −1."""

    labels: Array

    def __init__(
        self, adjacency: Any, features: Any, labels: Array, public_splits: Sequence[Split] = ()
    ) -> None:
        super().__init__(adjacency, features, labels=labels)
        self.public_splits = public_splits

    def split(self, seed: int = 0) -> Split:
        """The public splits in turn, or where there are none a random 10/10/80 one."""
        if self.public_splits:
            return self.public_splits[seed % len(self.public_splits)]
        return Split.random(self.n_nodes, seed)
