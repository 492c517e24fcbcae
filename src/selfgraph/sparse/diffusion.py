"""Diffusions S = Σ θₖTᵏ, applied as short polynomials in T and never stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import sparse, special
from torch import Tensor

from selfgraph.graph import Array
from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Operator

TOLERANCE = 0.01
"""The default bound on ‖S − polynomial‖, where ‖S‖ = 1."""

_SERIES_SHARE = 1e-3  # The part of the tolerance spent on making an infinite series finite.


@dataclass(frozen=True, eq=False)
class Diffusion(Operator):
    """A polynomial in Newton's form: c₀ + g(T − z₀)(c₁ + g(T − z₁)(c₂ + …)).

    Each shift z goes into T's stored diagonal, so a degree costs one sparse product and one
    addition: a pass over memory fewer than the usual Chebyshev recurrence.
    """

    step: SparseMatrix
    coefficients: Sequence[float]
    shifts: Sequence[float]
    gain: float

    @classmethod
    def from_series(
        cls, step: SparseMatrix, weights: Array, tolerance: float, *, real_spectrum: bool
    ) -> Self:
        """Σ weights[k]·stepᵏ within `tolerance`, for a step of norm one with a stored diagonal."""
        if not real_spectrum:
            series = _truncate(weights, tolerance)
            return cls(step, series.tolist(), [0.0] * (len(series) - 1), gain=1.0)
        # On [−1, 1] a Chebyshev series reaches the same error with far fewer terms.
        polynomial = Chebyshev(_truncate(np.polynomial.chebyshev.poly2cheb(weights), tolerance))
        shifts = _leja_points(polynomial.degree())
        coefficients = []
        for shift in shifts:
            # A gain of 2 keeps the products of these factors near one in size.
            polynomial, remainder = divmod(polynomial, Chebyshev([-2 * shift, 2]))
            coefficients.append(float(remainder.coef[0]))
        return cls(step, [*coefficients, float(polynomial.coef[0])], shifts, gain=2.0)

    @property
    def degree(self) -> int:
        """The number of sparse products that one multiplication takes."""
        return len(self.shifts)

    def multiply(self, dense: Tensor) -> Tensor:
        return self._evaluate(self.step, dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return self._evaluate(self.step.T, dense)

    def _evaluate(self, step: SparseMatrix, dense: Tensor) -> Tensor:
        dense = dense.to(step.values.dtype)
        diagonal = step.pattern.diagonal.to(dense.dtype)
        result = dense * self.coefficients[-1]
        for coefficient, shift in zip(self.coefficients[-2::-1], self.shifts[::-1], strict=True):
            factor = replace(step, values=step.values.sub(diagonal, alpha=shift).mul_(self.gain))
            result = factor.multiply(result).add_(dense, alpha=coefficient)
        return result


def ppr(adjacency: Adjacency, alpha: float = 0.2, tolerance: float = TOLERANCE) -> Diffusion:
    """Personalised PageRank, α(I − (1 − α)Â)⁻¹.

    >>> from selfgraph import Graph
    >>> ppr(Adjacency.from_graph(Graph([[0, 1], [1, 0]])), tolerance=1e-6) @ torch.eye(2)
    tensor([[0.6000, 0.4000],
            [0.4000, 0.6000]])
    """
    length = np.ceil(np.log(tolerance * _SERIES_SHARE) / np.log1p(-alpha))
    weights = alpha * (1 - alpha) ** np.arange(length)
    return _diffusion(adjacency, adjacency.normalized(), weights, tolerance)


def heat(adjacency: Adjacency, time: float = 5.0, tolerance: float = TOLERANCE) -> Diffusion:
    """The heat kernel, expm(t(T − I)) with T = (A + I)D⁻¹. Its weights are Poisson's."""
    powers = np.arange(np.ceil(special.pdtrik(1 - tolerance * _SERIES_SHARE, time)) + 1)
    weights = np.exp(special.xlogy(powers, time) - time - special.gammaln(powers + 1))
    return _diffusion(adjacency, adjacency.transition(), weights, tolerance)


def sparsify(
    diffuse: Callable[[Adjacency], Diffusion], adjacency: Adjacency, threshold: float
) -> SparseMatrix:
    """S with entries under `threshold` zeroed and each column scaled to [0, 1], stored sparse."""
    # In full precision, or rounding would choose other entries for training than for inference.
    diffusion = diffuse(replace(adjacency, dtype=adjacency.weights.values.dtype))
    size, values = diffusion.step.shape[0], diffusion.step.values
    width = min(256, max(1, 2**24 // size))
    blocks = []
    for start in range(0, size, width):
        basis = values.new_zeros(size, min(width, size - start))
        basis[start:].diagonal().fill_(1)
        block = diffusion.multiply(basis)
        block[block < threshold] = 0
        block /= block.amax(0).clamp(min=threshold)
        blocks.append(sparse.csc_array(block.cpu().numpy()))
    matrix = sparse.hstack(blocks, format="csr")
    return SparseMatrix.from_scipy(matrix, adjacency.dtype, values.device)


def _diffusion(
    adjacency: Adjacency, step: SparseMatrix, weights: Array, tolerance: float
) -> Diffusion:
    return Diffusion.from_series(
        step, weights, tolerance * (1 - _SERIES_SHARE), real_spectrum=adjacency.weights.symmetric
    )


def _truncate(series: Array, tolerance: float) -> Array:
    """The shortest head of `series` whose tail's sizes add up to at most `tolerance`."""
    tails = np.abs(series)[::-1].cumsum()[::-1]
    return series[: max(1, np.count_nonzero(tails > tolerance))]


def _leja_points(count: int) -> list[float]:
    """Points of [−1, 1], each far from those before it. In this order Newton's form is stable."""
    candidates = np.cos(np.linspace(0, np.pi, 8 * count + 1))
    distance = np.ones_like(candidates)
    points = []
    for _ in range(count):
        points.append(float(candidates[distance.argmax()]))
        distance *= 2 * np.abs(candidates - points[-1])
    return points
