"""Short polynomials that stand in for long series, in the form that is quickest to apply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebfit, chebpts1, chebpts2, chebroots, chebval
from numpy.polynomial.polynomial import polyval

from selfgraph.graph import Array


@dataclass(frozen=True)
class Factor:
    """Σ coefficients[k]·yᵏ, where y = gain·(x − shift)."""

    coefficients: Sequence[float]
    shift: float = 0.0


@dataclass(frozen=True)
class Polynomial:
    """A product of factors.

    Applied to a matrix, each degree costs a sparse product, and each lower coefficient that is not
    zero costs an addition, which takes almost as long. A factor for each real root and for each
    complex pair leaves at most one addition for two degrees.
    """

    factors: Sequence[Factor]
    gain: float = 1.0

    @classmethod
    def from_series(cls, weights: Sequence[float]) -> Self:
        return cls([Factor(weights)])

    @classmethod
    def from_roots(cls, roots: Array, at_one: float) -> Self:
        """The real polynomial with these roots and this value at 1."""
        gain = float(np.exp((np.log(abs(at_one)) - np.log(np.abs(1 - roots)).sum()) / len(roots)))
        factors = [
            Factor(((gain * root.imag) ** 2, 0, 1) if root.imag else (0, 1), root.real)
            for root in _far_apart(roots[roots.imag >= 0])
        ]
        if cls(factors, gain)(np.ones(1)) * at_one < 0:
            factors.append(Factor((-1,)))
        return cls(factors, gain)

    @property
    def degree(self) -> int:
        return sum(len(factor.coefficients) - 1 for factor in self.factors)

    def __call__(self, points: Array) -> Array:
        parts = [polyval(self.gain * (points - f.shift), f.coefficients) for f in self.factors]
        values: Array = np.prod(parts, axis=0)
        return values


@lru_cache(maxsize=16)  # Each mini-batch asks for the same polynomial.
def shorten(weights: tuple[float, ...], tolerance: float, real_spectrum: bool) -> Polynomial:
    """A polynomial within `tolerance` of the series Σ weights[k]·Tᵏ, for any T of norm one."""
    series = np.array(weights)
    length = max(1, int(np.count_nonzero(series[::-1].cumsum() > tolerance)))
    # With eigenvalues on [−1, 1] only, interpolation reaches that error in far fewer terms.
    for degree in range(1, length - 1) if real_spectrum else ():
        # Chebyshev's nodes, stretched to reach 1 so that a constant signal is kept exactly.
        nodes = chebpts1(degree + 1) / chebpts1(degree + 1).max()
        fitted, points = chebfit(nodes, polyval(nodes, series), degree), chebpts2(64 * degree)
        exact = polyval(points, series)
        if np.abs(chebval(points, fitted) - exact).max() <= tolerance:
            short = Polynomial.from_roots(chebroots(fitted).astype(complex), series.sum())
            if np.abs(short(points) - exact).max() <= tolerance:  # Roots are found inexactly.
                return short
    return Polynomial.from_series(weights[:length])


def _far_apart(roots: Array) -> list[complex]:
    """Each root as far as it can be from those before it (Leja's order), which limits rounding."""
    ordered, distances = [], np.zeros(len(roots))
    place = np.abs(roots - 1).argmax()
    for _ in roots:
        ordered.append(root := complex(roots[place]))
        for each in {root, root.conjugate()}:
            distances += np.log(np.abs(roots - each).clip(1e-300))
        distances[place] = -np.inf
        place = distances.argmax()
    return ordered
