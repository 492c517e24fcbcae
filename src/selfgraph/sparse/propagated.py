"""Features that were propagated before training, after which a step needs only some nodes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from torch import Tensor

from selfgraph.sparse.dense import matmul
from selfgraph.sparse.features import NodeFeatures
from selfgraph.sparse.operator import Operator


@dataclass(frozen=True, eq=False)
class PropagatedFeatures(NodeFeatures):
    """Some rows of MX for each view M: all that an encoder of one layer reads.

    Wide features are held as MXQ, where the columns of `basis`, Q, are their main directions.
    """

    products: Mapping[Operator, Tensor] = field(default_factory=dict)
    basis: Tensor | None = None
    corrupted: Self | None = None
    """The same for features whose rows were shuffled first."""

    def propagate(self, view: Operator, weight: Tensor) -> Tensor:
        reduced = weight if self.basis is None else matmul(self.basis.T, weight)
        return matmul(self.products[view], reduced)

    def with_shuffled(self, order: Tensor) -> tuple[Self, Self]:
        assert self.corrupted is not None
        return self, self.corrupted
