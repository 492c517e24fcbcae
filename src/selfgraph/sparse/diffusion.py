"""Diffusions S = Σ θₖTᵏ, applied as short polynomials in T and never stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from numpy.polynomial.chebyshev import chebpts1, chebpts2
from numpy.polynomial.polynomial import polyval
from scipy import sparse, special
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Operator
from selfgraph.sparse.pattern import Pattern, ranges
from selfgraph.sparse.segments import Segments

TOLERANCE = 0.01
"""The default bound on ‖S − polynomial‖, where ‖S‖ = 1."""

_SERIES_SHARE = 1e-3  # The part of the tolerance spent on making an infinite series finite.
_GAIN = 2.0  # Keeps products of Newton's factors on [−1, 1] near one in size.
_ROUNDING = 1.5e-3
_BLOCK_BYTES = 256
_SMALL_GRAPH = 256


@dataclass(frozen=True, eq=False)
class Diffusion(Operator):
    """A polynomial in Newton's form: c₀ + g(T − z₀)(c₁ + g(T − z₁)(c₂ + …)).

    Each shift z goes into T's stored diagonal, so a degree costs one sparse product and one
    addition: a pass over memory fewer than the usual Chebyshev recurrence.
    """

    step: SparseMatrix
    dtype: torch.dtype
    coefficients: Sequence[float]
    shifts: Sequence[float]
    gain: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.step.shape

    @property
    def cost(self) -> int:
        return len(self.shifts) * self.step.cost

    def multiply(self, dense: Tensor) -> Tensor:
        return self._evaluate(self.step, dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return self._evaluate(self.step.T, dense)

    def stored_if_cheaper(self, graphs: Segments) -> Operator:
        """For small graphs, one product with their dense blocks beats a chain of sparser ones."""
        largest = int(graphs.sizes.max())
        if largest > _SMALL_GRAPH or graphs.sizes.square().sum() >= 2 * self.cost:
            return self
        # No edge joins two graphs, so one column diffuses the i-th node of all of them at once.
        starts, sizes = graphs.starts[graphs.owners], graphs.sizes[graphs.owners]
        ranks = torch.arange(largest, device=sizes.device)
        blocks = self.multiply(
            (torch.arange(len(sizes), device=sizes.device) - starts)[:, None] == ranks
        )
        pattern = Pattern.from_counts(sizes, ranges(starts, sizes), len(sizes))
        return SparseMatrix(pattern, blocks[ranks < sizes[:, None]], self.step.symmetric)

    def _evaluate(self, step: SparseMatrix, dense: Tensor) -> Tensor:
        shifted, loops = replace(step, values=step.values * self.gain), step.pattern.loops
        diagonal = step.values[loops]

        def evaluate(columns: Tensor) -> Tensor:
            block = columns.to(step.values.dtype).contiguous()
            total = block * self.coefficients[-1]
            for coefficient, shift in zip(
                self.coefficients[-2::-1], self.shifts[::-1], strict=True
            ):
                shifted.values.index_copy_(0, loops, (diagonal - shift) * self.gain)
                total = shifted.multiply(total).add_(block, alpha=coefficient)
            return total.to(self.dtype)

        # A narrow block of columns stays in a CPU's cache through all the products.
        width = _BLOCK_BYTES // step.values.itemsize if dense.is_cpu else dense.shape[1]
        blocks = [evaluate(columns) for columns in torch.split(dense, width, 1)]
        return blocks[0] if len(blocks) == 1 else torch.cat(blocks, 1)


def ppr(
    adjacency: Adjacency, alpha: float = 0.2, tolerance: float = TOLERANCE, *, hops: int = 0
) -> Diffusion:
    """Personalised PageRank, α(I − (1 − α)Â)⁻¹, for a walk that first takes `hops` steps.

    >>> from selfgraph import Graph
    >>> ppr(Adjacency.from_graph(Graph([[0, 1], [1, 0]])), tolerance=1e-6) @ torch.eye(2)
    tensor([[0.6000, 0.4000],
            [0.4000, 0.6000]])
    """
    length = np.ceil(np.log(tolerance * _SERIES_SHARE) / np.log1p(-alpha))
    weights = np.pad(alpha * (1 - alpha) ** np.arange(length), (hops, 0))
    return _diffusion(adjacency, Adjacency.normalized, weights, tolerance)


def heat(adjacency: Adjacency, time: float = 5.0, tolerance: float = TOLERANCE) -> Diffusion:
    """The heat kernel, expm(t(T − I)) with T = (A + I)D⁻¹. Its weights are Poisson's."""
    powers = np.arange(np.ceil(special.pdtrik(1 - tolerance * _SERIES_SHARE, time)) + 1)
    weights = np.exp(special.xlogy(powers, time) - time - special.gammaln(powers + 1))
    return _diffusion(adjacency, Adjacency.transition, weights, tolerance)


def polynomial(adjacency: Adjacency, weights: Sequence[float]) -> Diffusion:
    """Σ weights[k]·Âᵏ, exactly."""
    return Diffusion(
        adjacency.normalized(), adjacency.dtype, weights, [0.0] * (len(weights) - 1), 1.0
    )


def sparsify(
    diffuse: Callable[[Adjacency], Diffusion], adjacency: Adjacency, threshold: float
) -> SparseMatrix:
    """S with entries under `threshold` zeroed and each column scaled to [0, 1], stored sparse."""
    # In full precision, or rounding would choose other entries for training than for inference.
    diffusion = diffuse(_in_full_precision(adjacency))
    size, values = diffusion.step.shape[0], diffusion.step.values
    width = min(256, 1 + 2**24 // (size + 1))
    blocks = [sparse.csc_array((size, 0))]
    for start in range(0, size, width):
        basis = values.new_zeros(size, min(width, size - start))
        basis[start:].diagonal().fill_(1)
        block = diffusion.multiply(basis)
        block[block < threshold] = 0
        block /= block.amax(0).clamp(min=threshold)
        blocks.append(sparse.csc_array(block.cpu().numpy()))
    matrix = sparse.hstack(blocks, format="csr")
    if size and not matrix.nnz:
        raise InputError(
            f"No entry of the diffusion reaches the threshold {threshold:g}: lower it."
        )
    return SparseMatrix.from_scipy(matrix, adjacency.dtype, values.device)


def _diffusion(
    adjacency: Adjacency,
    step: Callable[[Adjacency], SparseMatrix],
    weights: Array,
    tolerance: float,
) -> Diffusion:
    # Each step of the average walk adds its rounding error, so long walks and fine tolerances are
    # beyond bfloat16.
    exact = _ROUNDING * (weights @ np.arange(len(weights))) > tolerance
    remaining = tolerance * (1 - 2 * _SERIES_SHARE)
    return Diffusion(
        step(_in_full_precision(adjacency) if exact else adjacency),
        adjacency.dtype,
        *_shorten(tuple(weights), remaining, adjacency.weights.symmetric),
    )


def _in_full_precision(adjacency: Adjacency) -> Adjacency:
    full = adjacency.weights.values.dtype
    return adjacency if adjacency.dtype == full else replace(adjacency, dtype=full)


@lru_cache(maxsize=16)  # Each mini-batch asks for the same polynomial.
def _shorten(
    weights: tuple[float, ...], tolerance: float, real_spectrum: bool
) -> tuple[Sequence[float], Sequence[float], float]:
    """A polynomial within `tolerance` of a series, for any step of norm one."""
    series = np.array(weights)
    length = max(1, int(np.count_nonzero(series[::-1].cumsum() > tolerance)))
    # With eigenvalues on [−1, 1] only, interpolation reaches that error in far fewer terms.
    for degree in range(1, length - 1) if real_spectrum else ():
        coefficients, shifts, error = _interpolate(series, degree)
        if error <= tolerance:
            return coefficients, shifts, _GAIN
    return weights[:length], [0.0] * (length - 1), 1.0


def _interpolate(weights: Array, degree: int) -> tuple[list[float], list[float], float]:
    """A series' interpolant in Newton's form: coefficients, shifts and its error on [−1, 1].

    The nodes are Chebyshev's, stretched to reach 1 so that a constant signal is kept exactly. Each
    is taken as far as it can be from those before it, the order in which this form is stable.
    """
    nodes = chebpts1(degree + 1)
    points = np.concatenate([nodes / nodes.max(), chebpts2(64 * degree)])
    residual, basis = polyval(points, weights), np.ones_like(points)
    coefficients, shifts = [], []
    for _ in nodes:
        node = np.abs(basis[: len(nodes)]).argmax()
        coefficients.append(float(residual[node] / basis[node]))
        shifts.append(float(points[node]))
        residual -= coefficients[-1] * basis
        basis *= _GAIN * (points - points[node])
    return coefficients, shifts[:-1], float(np.abs(residual).max())
