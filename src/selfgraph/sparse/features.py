"""A layer's input: the node features X, or the output H of the layer below."""

from dataclasses import dataclass, field, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Matrix
from selfgraph.sparse.attention import Attention
from selfgraph.sparse.dense import DenseMatrix, matmul
from selfgraph.sparse.matrix import Shuffled, SparseMatrix
from selfgraph.sparse.operator import Chain, Gather, Operator

_SPARSE_PENALTY = 8  # The cost of a multiplication in a sparse product, relative to a dense one.
_COLUMN_STEP = 32  # Each new shape of product compiles and keeps a kernel, so shapes are kept few.
_MIN_COMMON_COLUMNS = 128  # Sharing fewer saves less than adding up the two parts costs.


@dataclass(frozen=True, eq=False)
class HiddenFeatures:
    """A layer's output H, with the operations of `NodeFeatures`."""

    values: Tensor

    def first_rows(self, count: int) -> HiddenFeatures:
        return self if count == len(self.values) else HiddenFeatures(self.values[:count])

    def to_dense(self) -> Tensor:
        return self.values

    def __matmul__(self, weight: Tensor) -> Tensor:
        return matmul(self.values, weight)

    def propagate(self, view: Operator, weight: Tensor) -> Tensor:
        if _view_shrinks(view, weight):
            return matmul(view @ self.values, weight)
        return view @ (self @ weight)


@dataclass(frozen=True, eq=False)
class _CommonColumns:
    """The columns that two masks both keep, and their part of XW for each X and W."""

    mask: Tensor
    projections: dict[tuple[DenseMatrix, Tensor], Tensor] = field(default_factory=dict)

    def project(self, matrix: DenseMatrix, weight: Tensor) -> Tensor:
        if (matrix, weight) not in self.projections:
            self.projections[matrix, weight] = _project_columns(matrix, self.mask, weight)
        return self.projections[matrix, weight]


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """A dense or sparse feature matrix X. Gathering rows or masking columns does not copy it."""

    matrix: DenseMatrix | SparseMatrix
    gather: Gather | None = None
    column_mask: Tensor | None = None
    fixed_views: tuple[Operator, ...] = ()
    """Views that every training step uses, so that their product with X is worth caching."""
    _projections: dict[Tensor, Tensor] | None = None
    """A cache of XW for each W, which the features and their shuffle share for one step."""
    _propagations: WeakKeyDictionary[Operator, DenseMatrix] = field(
        default_factory=WeakKeyDictionary
    )
    """A cache of MX for each view M, for as long as that view lives."""
    _common: _CommonColumns | None = None

    @classmethod
    def from_matrix(
        cls, matrix: Matrix, dtype: torch.dtype = torch.float32, device: torch.device | str = "cpu"
    ) -> Self:
        if isinstance(matrix, np.ndarray):
            values = torch.as_tensor(matrix, dtype=dtype, device=device)
            return cls(DenseMatrix(values.contiguous()))
        return cls(SparseMatrix.from_scipy(matrix, dtype, device))

    @property
    def shape(self) -> tuple[int, int]:
        return (self.gather or self.matrix).shape[0], self.matrix.shape[1]

    def with_fixed_views(self, views: tuple[Operator, ...]) -> Self:
        """These features, set up to cache what many steps with the same views can reuse."""
        dense = isinstance(self.matrix, DenseMatrix)
        matrix = DenseMatrix(self.matrix.values, cache_transpose=True) if dense else self.matrix
        return replace(self, matrix=matrix, fixed_views=views)

    def select(self, rows: Tensor) -> NodeFeatures:
        """The features of these rows. A repeated row is stored only once."""
        rows = rows if self.gather is None else self.gather.order[rows]
        wanted = rows.new_zeros(self.matrix.shape[0]).index_fill_(0, rows, 1)
        distinct = wanted.nonzero().squeeze(1)
        if len(distinct) == len(rows):
            return NodeFeatures(self.matrix.select_rows(rows), column_mask=self.column_mask)
        repeats = Gather((wanted.cumsum(0) - 1).index_select(0, rows), len(distinct))
        return NodeFeatures(self.matrix.select_rows(distinct), repeats, self.column_mask)

    def first_rows(self, count: int) -> NodeFeatures:
        """The first rows, which in a sampled block are the ones that a layer computes."""
        if count == self.shape[0]:
            return self
        first = torch.arange(count, device=self.matrix.values.device)
        return self.select(first) if self.gather is None else self._gathered(first, permutes=False)

    def with_shuffled(self, order: Tensor) -> tuple[Self, Self]:
        """These features and their rows in `order`, to be used within one step."""
        real = replace(self, _projections={})
        return real, real._gathered(order, permutes=self.gather is None or self.gather.permutes)

    def masked(self, keep: Tensor) -> Self:
        """These features with zeros in the columns where `keep` is false."""
        keep = keep if self.column_mask is None else keep & self.column_mask
        return replace(self, column_mask=keep, _projections=None, _common=None)

    def paired_with(self, other: Self) -> tuple[Self, Self]:
        """These and `other`, to be used within one step. Columns in both are multiplied once."""
        if self.column_mask is None or other.column_mask is None or not self.column_mask.is_cpu:
            return self, other
        common = _CommonColumns(self.column_mask & other.column_mask)
        if common.mask.sum() < _MIN_COMMON_COLUMNS:
            return self, other
        return replace(self, _common=common), replace(other, _common=common)

    def to_dense(self) -> Tensor:
        values = self.matrix.to_dense()
        values = values if self.gather is None else self.gather.multiply(values)
        return values if self.column_mask is None else values * self.column_mask

    def __matmul__(self, weight: Tensor) -> Tensor:
        """XW. Rearranging X's rows is rearranging those of XW, so that is computed only once."""
        if self.gather is not None and 2 * self.shape[0] < self.matrix.shape[0]:
            return self.matrix.select_rows(self.gather.order) @ self._masked(weight)
        cache = {} if self._projections is None else self._projections
        if weight not in cache:
            cache[weight] = self._project(weight)
        return cache[weight] if self.gather is None else self.gather @ cache[weight]

    def propagate(self, view: Operator, weight: Tensor) -> Tensor:
        """MXW, multiplied in whichever order is cheaper."""
        first = isinstance(self.matrix, DenseMatrix) and self._view_goes_first(view, weight)
        if first and self.gather is None and not isinstance(view, Attention):
            if view not in self._propagations:
                propagated = view @ self.matrix.values
                self._propagations[view] = DenseMatrix(propagated, view in self.fixed_views)
            common = self._common if view in self.fixed_views else None
            features = NodeFeatures(self._propagations[view], column_mask=self.column_mask)
            return replace(features, _common=common) @ weight
        stored, rows = replace(self, gather=None), self.gather
        if rows is None:
            operator = view
        elif type(view) is SparseMatrix and rows.permutes:
            operator = Shuffled((view, rows))
        elif isinstance(view, SparseMatrix):  # Repeated rows are never copied.
            operator = view.times_gather(rows)
        else:
            operator = Chain([view, rows])
        if first:
            return matmul(operator @ self.matrix.values, self._masked(weight))
        return operator @ (stored @ weight)

    def _gathered(self, order: Tensor, permutes: bool) -> Self:
        order = order if self.gather is None else self.gather.order.index_select(0, order)
        return replace(self, gather=Gather(order, self.matrix.shape[0], permutes))

    def _view_goes_first(self, view: Operator, weight: Tensor) -> bool:
        """(MX)W needs no backward pass through M, but cannot share XW with a shuffle of X."""
        if self._projections is None or view.shape[0] < view.shape[1]:
            return view in self.fixed_views or _view_shrinks(view, weight)
        columns, width = weight.shape
        sparse_work, dense_work = _SPARSE_PENALTY * view.cost, 2 * self.matrix.cost * width
        return sparse_work * columns + 2 * dense_work < 4 * sparse_work * width + dense_work

    def _project(self, weight: Tensor) -> Tensor:
        mask = self.column_mask
        # On a GPU, counting the kept columns would make the host wait.
        if isinstance(self.matrix, SparseMatrix) or mask is None or not mask.is_cpu:
            return self.matrix @ self._masked(weight)
        if self._common is None:
            return _project_columns(self.matrix, mask, weight)
        own = _project_columns(self.matrix, mask & ~self._common.mask, weight)
        return own.add_(self._common.project(self.matrix, weight))

    def _masked(self, weight: Tensor) -> Tensor:
        """Zeroing X's columns is zeroing W's rows, and W is far smaller."""
        if self.column_mask is None:
            return weight
        return weight.to(self.matrix.values.dtype) * self.column_mask[:, None]


type LayerInput = NodeFeatures | HiddenFeatures


def _project_columns(matrix: DenseMatrix, mask: Tensor, weight: Tensor) -> Tensor:
    """XW for the columns in `mask`. The others are cut out instead of being multiplied by zero."""
    count = (int(mask.sum()) // _COLUMN_STEP + 1) * _COLUMN_STEP
    columns = mask.argsort(descending=True, stable=True)[:count]
    rows = weight.index_select(0, columns).to(matrix.values.dtype) * mask[columns, None]
    return matrix.select_columns(columns) @ rows


def _view_shrinks(view: Operator, weight: Tensor) -> bool:
    """Whether MH is smaller than HW."""
    return view.shape[0] * weight.shape[0] < view.shape[1] * weight.shape[1]
