"""Scores of pairs that are dot products: of a row for the source, and a row for the target.

With dense rows that is the similarity of two embeddings. With sparse rows it counts the paths
that meet in the middle. Either way, any pairs can be scored, and a source's best targets can be
found without scoring them all.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from selfgraph.features.matrices import spaced_rows
from selfgraph.graph import Array
from selfgraph.memory import require
from selfgraph.methods.links.weighting import multiplied, transposed, with_values
from selfgraph.sparse import SparseMatrix, principal_directions, product
from selfgraph.sparse.pruning import affordable_length, largest_per_row, pruned_product

_MAX_EXACT_SCORES, _MAX_PIVOTS, _SHORTLIST = 2**26, 2048, 512
_BLOCK_PAIRS = 2**13


class DotProduct(ABC):
    @abstractmethod
    def __call__(self, sources: Array, targets: Array) -> Array:
        """The score of each pair."""

    @abstractmethod
    def rows(self, sources: Array) -> Array:
        """For each source, the scores of all targets."""

    @abstractmethod
    def best(self, sources: Array, count: int) -> sparse.csr_array:
        """A row for each source, with about its `count` best targets. The better are larger."""

    @property
    @abstractmethod
    def T(self) -> DotProduct:
        """The same scores, with the sources as targets."""


@dataclass(frozen=True, eq=False)
class SparseProduct(DotProduct):
    left: sparse.csr_array
    right: sparse.csr_array

    def __call__(self, sources: Array, targets: Array) -> Array:
        distinct, rows = np.unique(sources, return_inverse=True)
        own, pushed, others = self._costs
        by_rows, by_pairs = pushed[distinct].sum(), own[sources].sum() + others[targets].sum()
        require(40 * by_rows if by_rows < by_pairs else 16 * by_pairs)
        if by_rows < by_pairs:
            return np.asarray(self.rows(distinct)[rows, targets])
        return np.asarray(self.terms(sources, targets) @ np.ones(self.left.shape[1], np.float32))

    def terms(self, sources: Array, targets: Array) -> sparse.csr_array:
        """A row for each pair, with what each node in the middle adds to its score."""
        return sparse.csr_array(self.left[sources].multiply(self.right[targets]))

    def rows(self, sources: Array) -> Array:
        return sparse.csr_array(self.left[sources] @ self._steps).toarray()

    def best(self, sources: Array, count: int) -> sparse.csr_array:
        return pruned_product(self.left[sources], self._onward, count)

    @cached_property
    def T(self) -> SparseProduct:
        return SparseProduct(self.right, self.left)

    @cached_property
    def _costs(self) -> tuple[Array, Array, Array]:
        """The entries to read: for a source in a pair, for its whole row, and for a target."""
        onward = with_values(self.left, np.diff(self._steps.indptr)[self.left.indices])
        whole = onward.sum(axis=1, dtype=np.int64) + self.right.shape[0] // 8
        return np.diff(self.left.indptr), whole, np.diff(self.right.indptr)

    @cached_property
    def _steps(self) -> sparse.csr_array:
        """From the middle to the targets."""
        return transposed(self.right)

    @cached_property
    def _onward(self) -> sparse.csr_array:
        """Those steps, of which a hub keeps only its strongest."""
        return largest_per_row(self._steps, affordable_length(self.left, self._steps))


@dataclass(frozen=True, eq=False)
class DenseProduct(DotProduct):
    left: Array
    right: Array
    _longest: list[Tensor] = field(default_factory=list, init=False)

    def __call__(self, sources: Array, targets: Array) -> Array:
        scores = np.empty(len(sources), np.result_type(self.left, self.right))
        for start in range(0, len(sources), _BLOCK_PAIRS):
            block = slice(start, start + _BLOCK_PAIRS)
            rows = self.left.take(sources[block], 0), self.right.take(targets[block], 0)
            scores[block] = np.vecdot(*rows)
        return scores

    def rows(self, sources: Array) -> Array:
        return np.asarray(self.left[sources] @ self.right.T)

    def best(self, sources: Array, count: int) -> sparse.csr_array:
        """In a large graph, a source searches only the best targets of the pivot nearest to it."""
        left, right = torch.from_numpy(self.left[sources]), torch.from_numpy(self.right)
        if len(self.left) * len(right) <= _MAX_EXACT_SCORES:
            targets = _top_columns(left, right, count)
        else:
            pivots, shortlists = self._pivots, self._shortlists(max(_SHORTLIST, 2 * count))
            nearest = _top_columns(left, pivots, 1).ravel()
            targets = nearest.new_empty(len(left), min(count, len(right)))
            used, sizes = nearest.unique(return_counts=True)
            for pivot, rows in zip(used, nearest.argsort().split(sizes.tolist()), strict=True):
                shortlist = shortlists[pivot]
                targets[rows] = shortlist[(left[rows] @ right[shortlist].T).topk(len(targets.T))[1]]
        # A row of zeros prefers no target.
        return ranked_rows(targets.numpy(), len(right), left.any(1).numpy())

    @cached_property
    def T(self) -> DenseProduct:
        return DenseProduct(self.right, self.left)

    @cached_property
    def _pivots(self) -> Tensor:
        """Some sources' directions."""
        count = min(_MAX_PIVOTS, 256 + len(self.left) // 128)
        return normalize(torch.tensor(self.left[spaced_rows(len(self.left), count)]))

    def _shortlists(self, length: int) -> Tensor:
        """Each pivot's best targets. The longest lists so far are kept."""
        if not self._longest or self._longest[0].shape[1] < min(length, len(self.right)):
            self._longest[:] = [_top_columns(self._pivots, torch.from_numpy(self.right), length)]
        return self._longest[0][:, :length]


def truncated_svd(matrix: sparse.csr_array, rank: int) -> DenseProduct:
    require(12 * (rank + 16) * sum(matrix.shape) + 24 * matrix.nnz)
    axes = principal_directions(SparseMatrix.from_scipy(matrix), rank, 0, centred=False).numpy()
    return DenseProduct(multiplied(matrix, axes), axes)


def ranked_rows(targets: Array, width: int, used: Array) -> sparse.csr_array:
    """Rows of targets, the best first, as `best` returns them. Rows not `used` are left empty."""
    targets, count = targets[used], targets.shape[1]
    values = np.tile(np.arange(count, 0, -1, dtype=np.float32), len(targets))
    parts = values, targets.ravel(), np.append(0, used.cumsum()) * count
    return sparse.csr_array(parts, (len(used), width))


def columns_by_value(matrix: sparse.csr_array, count: int) -> tuple[Array, Array]:
    """The columns and the values of each row's largest entries, in order. The padding is −1 and 0.

    No value may be negative, and there may be 2¹⁹ rows.
    """
    rows = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
    # The bits of a positive float are in the same order as its value. The leading 44 are enough.
    bits: Array = ~matrix.data.astype(np.float64).view(np.int64) >> 19 & 2**44 - 1
    order, places = np.argsort(rows << 44 | bits), np.arange(len(rows)) - matrix.indptr[rows]
    first = places < count
    columns, values = np.full((matrix.shape[0], count), -1), np.zeros((matrix.shape[0], count))
    cells, entries = (rows[first], places[first]), order[first]
    columns[cells], values[cells] = matrix.indices[entries], matrix.data[entries]
    return columns, values


def _top_columns(left: Tensor, right: Tensor, count: int) -> Tensor:
    # Small results that were kept between the blocks would stop the heap from reusing those.
    top = torch.empty(len(left), min(count, len(right)), dtype=torch.int64)
    step = 1 + 2**22 // len(right)
    for rows, best in zip(torch.split(left, step), torch.split(top, step), strict=True):
        best[:] = product(rows, right.T).topk(top.shape[1]).indices
    return top
