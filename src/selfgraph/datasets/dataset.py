"""A graph with labels and, where one was published, a split of its nodes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from selfgraph.graph import Array, Graph


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers for training a probe, for choosing settings, and for the final score."""

    train: Array
    validation: Array
    test: Array

    @classmethod
    def random(cls, count: int, seed: int) -> Self:
        """A tenth, a tenth and the rest."""
        order = np.random.default_rng(seed).permutation(count)
        return cls(*np.split(order, [count // 10, count // 5]))


class Dataset(Graph):
    """A published graph. A node without a label has the label −1."""

    labels: Array

    def __init__(
        self, adjacency: Any, features: Any, labels: Array, public_split: Split | None = None
    ) -> None:
        super().__init__(adjacency, features, labels=labels)
        self.public_split = public_split

    def split(self, seed: int = 0) -> Split:
        """The public split, or where there is none a random 10/10/80 one for this seed."""
        return self.public_split or Split.random(self.n_nodes, seed)
