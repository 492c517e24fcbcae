"""The leading eigenvectors of a graph's matrix, by Chebyshev-filtered subspace iteration.

SciPy's and torch's solvers hold every vector in memory. This one works through a `BlockStore`.
"""

import numpy as np
import torch
from numpy.polynomial.chebyshev import chebpts1
from torch import Tensor

from selfgraph.sparse.dense import product
from selfgraph.sparse.polynomials import Polynomial
from selfgraph.sparse.propagation import SparseRows
from selfgraph.sparse.store import BlockStore, RowSource, StoredMatrix
from selfgraph.sparse.svd import eigenpairs, with_fixed_signs

_MIN_DEGREE, _MAX_DEGREE = 2, 7
_MAX_GAIN = 1000  # A sharper filter would shrink the weaker vectors below float32's rounding.
_MIN_CUTOFF = 0.02
_LENGTH = 1024  # Of the vectors between rounds, so that their entries suit float16.


def leading_eigenvectors(
    matrix: SparseRows,
    start: RowSource,
    store: BlockStore,
    rank: int,
    rounds: int,
    negative_weight: float,
) -> tuple[Tensor, RowSource]:
    """The `rank` strongest eigenvalues, the strongest first, and their vectors as columns.

    The matrix is symmetric, and has its eigenvalues in [−1, 1]. `start` has
    random columns, at least `rank` of them. See `strengths` for `negative_weight`.
    """
    # The first cutoff is the root mean square of the eigenvalues.
    vectors, cutoff = start, matrix.norm(store) / store.n_rows**0.5
    for _ in range(rounds):
        basis = store.materialize(vectors)
        vectors = basis  # Let go of the last round's basis.
        basis = matrix.propagate(basis, _filter(cutoff, negative_weight))
        values, axes = _ritz_pairs(matrix, basis, store)
        order = strengths(values, negative_weight).argsort(descending=True, stable=True)
        values, axes = store.context.group.broadcast_object((values[order], axes[:, order]))
        vectors = _times(basis, _LENGTH * axes.to(store.device))
        cutoff = float(strengths(values, negative_weight)[rank - 1])
    return values[:rank], _times(basis, axes[:, :rank].to(store.device))


def strengths(values: Tensor, negative_weight: float) -> Tensor:
    """Eigenvalues' magnitudes, with those of the negative ones multiplied by `negative_weight`."""
    return torch.maximum(values, -negative_weight * values)


def _filter(cutoff: float, negative_weight: float) -> Polynomial:
    """A Chebyshev polynomial that is small on the eigenvalues whose strength is below `cutoff`."""
    cutoff = max(cutoff, _MIN_CUTOFF)
    lowest = -cutoff / max(negative_weight, cutoff)
    centre, radius = (cutoff + lowest) / 2, (cutoff - lowest) / 2
    degree = int(np.arccosh(_MAX_GAIN) / np.arccosh(max((1 - centre) / radius, 1.01)))
    degree = min(max(degree, _MIN_DEGREE), _MAX_DEGREE)
    return Polynomial.from_roots(centre + radius * chebpts1(degree), 1.0)


def _ritz_pairs(
    matrix: SparseRows, basis: StoredMatrix, store: BlockStore
) -> tuple[Tensor, Tensor]:
    """The matrix's eigenvalues within the span of `basis`, and the axes that give their vectors."""
    gram = store.cross(basis, basis).cpu()
    scales = (gram.diagonal() + 1e-12 * gram.trace() + 1e-30).rsqrt()
    lengths, axes = eigenpairs(gram * scales * scales[:, None])
    whitening = scales[:, None] * axes * (lengths + 1e-6 * lengths[0] + 1e-30).rsqrt()
    projected = store.cross(basis, matrix.propagate(basis)).cpu()
    values, vectors = torch.linalg.eigh(whitening.T @ projected @ whitening)
    return values.float(), with_fixed_signs(whitening @ vectors).float()


def _times(matrix: RowSource, axes: Tensor) -> RowSource:
    return lambda rows: product(matrix(rows), axes)
