"""Node features as an encoder's first layer reads them, which is where most of a step goes."""

from dataclasses import dataclass, field, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Matrix
from selfgraph.sparse.dense import DenseMatrix
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Operator, Permutation

_SPARSE_PENALTY = 8  # How many multiplications of a dense product one of a sparse product costs.
_CUT_STEP = 64  # Each new shape of product compiles and keeps a kernel, so shapes are kept few.


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """A matrix X, perhaps with its rows shuffled or columns masked, but never copied for that."""

    matrix: DenseMatrix | SparseMatrix
    shuffle: Permutation | None = None
    keep: Tensor | None = None
    _projections: dict[Tensor, Tensor] | None = None
    """XW for each W, shared for one step by some features and their shuffle."""
    _propagations: WeakKeyDictionary[Operator, Tensor] = field(default_factory=WeakKeyDictionary)
    """MX for each view M, for as long as that view lives."""

    @classmethod
    def from_matrix(
        cls, matrix: Matrix, dtype: torch.dtype = torch.float32, device: torch.device | str = "cpu"
    ) -> Self:
        if isinstance(matrix, np.ndarray):
            return cls(DenseMatrix(torch.tensor(matrix, dtype=dtype, device=device).contiguous()))
        return cls(SparseMatrix.from_scipy(matrix, dtype, device))

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def with_shuffled(self, order: Tensor) -> tuple[Self, Self]:
        """These features and their rows in `order`, to be used within one step."""
        real = replace(self, _projections={})
        order = order if self.shuffle is None else self.shuffle.order[order]
        return real, replace(real, shuffle=Permutation(order))

    def masked(self, keep: Tensor) -> Self:
        """These features with zeros in the columns where `keep` is false."""
        return replace(
            self, keep=keep if self.keep is None else keep & self.keep, _projections=None
        )

    def __matmul__(self, weight: Tensor) -> Tensor:
        """XW. Shuffling X's rows is shuffling those of XW, so that is computed only once."""
        known = {} if self._projections is None else self._projections
        if weight not in known:
            known[weight] = self._project(weight)
        return known[weight] if self.shuffle is None else self.shuffle @ known[weight]

    def propagate(self, view: Operator, weight: Tensor) -> Tensor:
        """MXW, multiplied in whichever order is cheaper."""
        if isinstance(self.matrix, SparseMatrix) or not self._view_goes_first(
            view, weight.shape[1]
        ):
            return view @ (self @ weight)
        if self.shuffle is not None:
            rows = view.multiply(self.shuffle.multiply(self.matrix.values))
        elif view in self._propagations:
            rows = self._propagations[view]
        else:
            rows = self._propagations[view] = view.multiply(self.matrix.values)
        return DenseMatrix(rows) @ self._masked(weight)

    def _view_goes_first(self, view: Operator, width: int) -> bool:
        """(MX)W needs no backward pass through M, but cannot share XW with a shuffle of X."""
        columns, sparse_work = self.shape[1], _SPARSE_PENALTY * view.cost
        dense_work = 2 * self.matrix.cost * width
        if self._projections is None:
            return columns < width
        return sparse_work * columns + 2 * dense_work < 4 * sparse_work * width + dense_work

    def _project(self, weight: Tensor) -> Tensor:
        weight = self._masked(weight)
        # On a GPU, counting the kept columns would make the host wait.
        if isinstance(self.matrix, SparseMatrix) or self.keep is None or not self.keep.is_cpu:
            return self.matrix @ weight
        # Masked columns are cut out of a dense product instead of being multiplied by zero.
        count = (int(self.keep.sum()) // _CUT_STEP + 1) * _CUT_STEP
        columns = self.keep.argsort(descending=True, stable=True)[:count]
        return self.matrix.select_columns(columns) @ weight.index_select(0, columns)

    def _masked(self, weight: Tensor) -> Tensor:
        """Zeroing X's columns is zeroing W's rows, and W is far smaller."""
        return weight if self.keep is None else weight * self.keep[:, None]
