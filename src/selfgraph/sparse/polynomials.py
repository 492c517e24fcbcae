"""Low-degree approximations of power series, in the form that is quickest to apply to a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.chebyshev import chebfit, chebpts1, chebpts2, chebroots, chebval
from numpy.polynomial.polynomial import polyval

from selfgraph.graph import Array

_MAX_ROOTS = 24  # A product of more amplifies float32's rounding past a fine tolerance.
_NEWTON_GAIN = 2.0  # Keeps the products of many shifted steps near one in size on [−1, 1].


@dataclass(frozen=True)
class Factor:
    """c₀ + y₀(c₁ + y₁(c₂ + …)), where yₖ = gain·(x − shifts[k])."""

    coefficients: Sequence[float]
    shifts: Sequence[float] = ()


class Step(NamedTuple):
    """One product in Horner's rule: total ← scale·gain·(T − shift)·total + coefficient·input.

    The input is what the total was at the last step that started a factor.
    """

    scale: float
    shift: float
    coefficient: float
    starts_factor: bool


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
        weights = [*weights, 0.0] if len(weights) == 1 else weights  # A factor needs a step.
        return cls([Factor(weights, [0.0] * (len(weights) - 1))])

    @classmethod
    def from_roots(cls, roots: Array, at_one: float) -> Self:
        """The real polynomial with these roots and this value at 1."""
        gain = float(np.exp((np.log(abs(at_one)) - np.log(np.abs(1 - roots)).sum()) / len(roots)))
        factors = [
            Factor(((gain * root.imag) ** 2, 0, 1), [root.real] * 2)
            if root.imag
            else Factor((0, 1), [root.real])
            for root in _leja_order(roots[roots.imag >= 0])
        ]
        if np.prod(1 - roots).real * at_one < 0:
            factors[0] = Factor([-each for each in factors[0].coefficients], factors[0].shifts)
        return cls(factors, gain)

    @classmethod
    def interpolating(cls, nodes: Array, series: Array) -> Self:
        """The polynomial that interpolates `series` at `nodes`, in Newton's slower, stable form."""
        nodes = np.real(_leja_order(nodes))
        residual, basis, coefficients = polyval(nodes, series), np.ones_like(nodes), []
        for index, node in enumerate(nodes):
            coefficients.append(float(residual[index] / basis[index]))
            residual -= coefficients[-1] * basis
            basis *= _NEWTON_GAIN * (nodes - node)
        return cls([Factor(coefficients, nodes[:-1].tolist())], _NEWTON_GAIN)

    @property
    def degree(self) -> int:
        return len(self.steps)

    @cached_property
    def steps(self) -> list[Step]:
        steps = []
        for factor in self.factors:
            *lower, highest = map(float, factor.coefficients)
            for index, pair in enumerate(zip(factor.shifts[::-1], lower[::-1], strict=True)):
                steps.append(Step(1 if index else highest, *pair, starts_factor=not index))
        return steps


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
        if np.abs(chebval(points, fitted) - polyval(points, series)).max() <= tolerance:
            if degree > _MAX_ROOTS:
                return Polynomial.interpolating(nodes, series)
            return Polynomial.from_roots(chebroots(fitted).astype(complex), series.sum())
    return Polynomial.from_series(weights[:length])


def _leja_order(roots: Array) -> list[complex]:
    """Order the roots so that each is farthest from those before it, which limits rounding."""
    ordered, distances = [], np.zeros(len(roots))
    index = np.abs(roots - 1).argmax()
    for _ in roots:
        ordered.append(root := complex(roots[index]))
        for each in {root, root.conjugate()}:
            distances += np.log(np.abs(roots - each).clip(1e-300))
        distances[index] = -np.inf
        index = distances.argmax()
    return ordered
