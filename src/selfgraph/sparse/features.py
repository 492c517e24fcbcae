"""What a layer reads: the node features, which is where most of a step goes, or the layer below."""

from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Matrix
from selfgraph.sparse.attention import Attention
from selfgraph.sparse.dense import DenseMatrix, matmul
from selfgraph.sparse.matrix import Shuffled, SparseMatrix
from selfgraph.sparse.operator import Chain, Gather, Operator

_SPARSE_PENALTY = 8  # How many multiplications of a dense product one of a sparse product costs.
_CUT_STEP = 32  # Each new shape of product compiles and keeps a kernel, so shapes are kept few.


@dataclass(frozen=True, eq=False)
class HiddenFeatures:
    """A layer's output H, with the operations of `NodeFeatures`."""

    values: Tensor

    def head(self, count: int) -> "HiddenFeatures":
        return self if count == len(self.values) else HiddenFeatures(self.values[:count])

    def to_dense(self) -> Tensor:
        return self.values

    def __matmul__(self, weight: Tensor) -> Tensor:
        return matmul(self.values, weight)

    def propagate(self, view: Operator, weight: Tensor) -> Tensor:
        return (
            matmul(view @ self.values, weight) if _shrinks(view, weight) else view @ (self @ weight)
        )


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """A matrix X, perhaps with its rows rearranged or columns masked, but never copied for that."""

    matrix: DenseMatrix | SparseMatrix
    rows: Gather | None = None
    keep: Tensor | None = None
    lasting: tuple[Operator, ...] = ()
    """Views that every step of training uses, so that their product with X is worth keeping."""
    _projections: dict[Tensor, Tensor] | None = None
    """XW for each W, shared for one step by some features and their shuffle."""
    _propagations: WeakKeyDictionary[Operator, DenseMatrix] = field(
        default_factory=WeakKeyDictionary
    )
    """MX for each view M, for as long as that view lives."""

    @classmethod
    def from_matrix(
        cls, matrix: Matrix, dtype: torch.dtype = torch.float32, device: torch.device | str = "cpu"
    ) -> Self:
        if isinstance(matrix, np.ndarray):
            return cls(
                DenseMatrix(torch.as_tensor(matrix, dtype=dtype, device=device).contiguous())
            )
        return cls(SparseMatrix.from_scipy(matrix, dtype, device))

    @property
    def shape(self) -> tuple[int, int]:
        return (self.rows or self.matrix).shape[0], self.matrix.shape[1]

    def kept_for(self, views: tuple[Operator, ...]) -> Self:
        """These features, for many steps under the same views, which repays some preparation."""
        dense = isinstance(self.matrix, DenseMatrix)
        matrix = DenseMatrix(self.matrix.values, lasting=True) if dense else self.matrix
        return replace(self, matrix=matrix, lasting=views)

    def select(self, rows: Tensor) -> "NodeFeatures":
        """These rows. One that is asked for many times is still stored once."""
        rows = rows if self.rows is None else self.rows.order[rows]
        wanted = rows.new_zeros(self.matrix.shape[0]).index_fill_(0, rows, 1)
        distinct = wanted.nonzero().squeeze(1)
        if len(distinct) == len(rows):
            return NodeFeatures(self.matrix.select_rows(rows), keep=self.keep)
        repeats = Gather((wanted.cumsum(0) - 1).index_select(0, rows), len(distinct))
        return NodeFeatures(self.matrix.select_rows(distinct), repeats, self.keep)

    def head(self, count: int) -> "NodeFeatures":
        """The first rows, which in a sampled block are the ones that a layer computes."""
        if count == self.shape[0]:
            return self
        first = torch.arange(count, device=self.matrix.values.device)
        return self.select(first) if self.rows is None else self._rearranged(first, permutes=False)

    def with_shuffled(self, order: Tensor) -> tuple[Self, Self]:
        """These features and their rows in `order`, to be used within one step."""
        real = replace(self, _projections={})
        return real, real._rearranged(order, permutes=self.rows is None or self.rows.permutes)

    def masked(self, keep: Tensor) -> Self:
        """These features with zeros in the columns where `keep` is false."""
        keep = keep if self.keep is None else keep & self.keep
        return replace(self, keep=keep, _projections=None)

    def to_dense(self) -> Tensor:
        values = self.matrix.to_dense()
        values = values if self.rows is None else self.rows.multiply(values)
        return values if self.keep is None else values * self.keep

    def __matmul__(self, weight: Tensor) -> Tensor:
        """XW. Rearranging X's rows is rearranging those of XW, so that is computed only once."""
        if self.rows is not None and 2 * self.shape[0] < self.matrix.shape[0]:
            return self.matrix.select_rows(self.rows.order) @ self._masked(weight)
        known = {} if self._projections is None else self._projections
        if weight not in known:
            known[weight] = self._project(weight)
        return known[weight] if self.rows is None else self.rows @ known[weight]

    def propagate(self, view: Operator, weight: Tensor) -> Tensor:
        """MXW, multiplied in whichever order is cheaper."""
        first = isinstance(self.matrix, DenseMatrix) and self._view_goes_first(view, weight)
        if first and self.rows is None and not isinstance(view, Attention):
            if view not in self._propagations:
                self._propagations[view] = DenseMatrix(
                    view @ self.matrix.values, view in self.lasting
                )
            return NodeFeatures(self._propagations[view], keep=self.keep) @ weight
        stored, rows = replace(self, rows=None), self.rows
        if rows is None:
            reader = view
        elif type(view) is SparseMatrix and rows.permutes:
            reader = Shuffled((view, rows))
        elif isinstance(view, SparseMatrix):  # Repeated rows are never laid out.
            reader = view.after(rows)
        else:
            reader = Chain([view, rows])
        if first:
            return matmul(reader @ self.matrix.values, self._masked(weight))
        return reader @ (stored @ weight)

    def _rearranged(self, order: Tensor, permutes: bool) -> Self:
        order = order if self.rows is None else self.rows.order.index_select(0, order)
        return replace(self, rows=Gather(order, self.matrix.shape[0], permutes))

    def _view_goes_first(self, view: Operator, weight: Tensor) -> bool:
        """(MX)W needs no backward pass through M, but cannot share XW with a shuffle of X."""
        if self._projections is None or view.shape[0] < view.shape[1]:
            return view in self.lasting or _shrinks(view, weight)
        columns, width = weight.shape
        sparse_work, dense_work = _SPARSE_PENALTY * view.cost, 2 * self.matrix.cost * width
        return sparse_work * columns + 2 * dense_work < 4 * sparse_work * width + dense_work

    def _project(self, weight: Tensor) -> Tensor:
        # On a GPU, counting the kept columns would make the host wait.
        if isinstance(self.matrix, SparseMatrix) or self.keep is None or not self.keep.is_cpu:
            return self.matrix @ self._masked(weight)
        # Masked columns are cut out of a dense product instead of being multiplied by zero.
        count = (int(self.keep.sum()) // _CUT_STEP + 1) * _CUT_STEP
        columns = self.keep.argsort(descending=True, stable=True)[:count]
        return self.matrix.select_columns(columns) @ self._masked(weight).index_select(0, columns)

    def _masked(self, weight: Tensor) -> Tensor:
        """Zeroing X's columns is zeroing W's rows, and W is far smaller."""
        if self.keep is None:
            return weight
        return weight.to(self.matrix.values.dtype) * self.keep[:, None]


LayerInput: TypeAlias = NodeFeatures | HiddenFeatures


def _shrinks(view: Operator, weight: Tensor) -> bool:
    """Whether MH is smaller than HW."""
    return view.shape[0] * weight.shape[0] < view.shape[1] * weight.shape[1]
