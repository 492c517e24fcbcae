"""Diffusions S = Σ θₖTᵏ, applied as short polynomials in T and never stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import torch
from scipy import sparse, special
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.sparse.adjacency import Adjacency, Normalization
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Operator, at_least_float32
from selfgraph.sparse.pattern import Pattern, ranges
from selfgraph.sparse.polynomials import Polynomial, shorten
from selfgraph.sparse.segments import Segments

TOLERANCE = 0.01
"""The default bound on ‖S − polynomial‖, where ‖S‖ = 1."""

_TRUNCATION_SHARE = 1e-3  # The part of the tolerance spent on truncating an infinite series.
_BF16_ERROR_PER_STEP = 1.5e-3
_BLOCK_BYTES, _CACHE_BYTES, _MIN_READS_PER_ROW = 256, 2**24, 16
_MAX_STORED_NODES = 256


@dataclass(frozen=True, eq=False)
class Diffusion(Operator):
    """A polynomial in the matrix `step`, T. A factor T − sI is applied by editing T's diagonal."""

    step: SparseMatrix
    dtype: torch.dtype
    polynomial: Polynomial

    @property
    def shape(self) -> tuple[int, int]:
        return self.step.shape

    @property
    def cost(self) -> int:
        return self.polynomial.degree * self.step.cost

    def multiply(self, dense: Tensor) -> Tensor:
        return self._evaluate(self.step, dense)

    def multiply_transposed(self, dense: Tensor) -> Tensor:
        return self._evaluate(self.step.T, dense)

    def stored_if_cheaper(self, graphs: Segments) -> Operator:
        """This diffusion, stored as a dense block per graph if the graphs are small enough."""
        largest = int(graphs.sizes.max())
        if largest > _MAX_STORED_NODES or graphs.sizes.square().sum() >= 2 * self.cost:
            return self
        # No edge joins two graphs, so one column diffuses the i-th node of all of them at once.
        starts, sizes = graphs.starts[graphs.owners], graphs.sizes[graphs.owners]
        positions = torch.arange(largest, device=sizes.device)
        blocks = self.multiply(
            (torch.arange(len(sizes), device=sizes.device) - starts)[:, None] == positions
        )
        pattern = Pattern.from_counts(sizes, ranges(starts, sizes), len(sizes))
        return SparseMatrix(pattern, blocks[positions < sizes[:, None]], self.step.symmetric)

    @cached_property
    def _diagonal(self) -> Callable[[float], Tensor]:
        """From a shift s to the diagonal of gain·(T − sI), cached for the last few shifts."""
        values, gain = self.step.values[self.step.pattern.loops], self.polynomial.gain
        return lru_cache(4)(
            lambda shift: ((at_least_float32(values) - shift) * gain).to(values.dtype)
        )

    def _evaluate(self, step: SparseMatrix, dense: Tensor) -> Tensor:
        shifted, written = replace(step, values=step.values * self.polynomial.gain), None

        def shifted_by(shift: float) -> SparseMatrix:
            nonlocal written
            if shift != written:
                shifted.values.index_copy_(0, step.pattern.loops, self._diagonal(written := shift))
            return shifted

        def evaluate(columns: Tensor) -> Tensor:
            total = columns.to(step.values.dtype).contiguous()
            for scale, shift, coefficient, starts_factor in self.polynomial.steps:
                if starts_factor:
                    addend = total
                total = shifted_by(shift).multiply(total if scale == 1 else total * scale)
                if coefficient:
                    total.add_(addend, alpha=coefficient)
            return total.to(self.dtype)

        # A narrow block of columns stays in a CPU's cache through all the products. That is worth
        # a copy if each row is read many times, or if the whole is too large for the cache.
        narrow = step.cost > _MIN_READS_PER_ROW * len(dense) or dense.nbytes > _CACHE_BYTES
        if not (dense.is_cpu and narrow):
            return evaluate(dense)
        blocks = torch.split(dense, _BLOCK_BYTES // step.values.itemsize, 1)
        return torch.cat([evaluate(columns) for columns in blocks], 1)


@dataclass(frozen=True, eq=False)
class Series:
    """Σ weights[k]·Tᵏ for any graph, where `step` makes T from its adjacency."""

    step: Normalization
    weights: Sequence[float] | Array
    tolerance: float = 0
    """If it is not zero, a shorter polynomial may stand in for the series."""

    @classmethod
    def pagerank(cls, alpha: float, tolerance: float = TOLERANCE, hops: int = 0) -> Self:
        length = np.ceil(np.log(tolerance * _TRUNCATION_SHARE) / np.log1p(-alpha))
        weights = np.pad(alpha * (1 - alpha) ** np.arange(length), (hops, 0))
        return cls(Adjacency.normalized, weights, tolerance)

    @classmethod
    def heat(cls, time: float, tolerance: float) -> Self:
        powers = np.arange(np.ceil(special.pdtrik(1 - tolerance * _TRUNCATION_SHARE, time)) + 1)
        weights = np.exp(special.xlogy(powers, time) - time - special.gammaln(powers + 1))
        return cls(Adjacency.transition, weights, tolerance)

    def polynomial(self, symmetric: bool) -> Polynomial:
        if not self.tolerance:
            return Polynomial.from_series(tuple(self.weights))
        return shorten(tuple(self.weights), self.tolerance * (1 - 2 * _TRUNCATION_SHARE), symmetric)

    def on(self, adjacency: Adjacency) -> Diffusion:
        # Each step of the average walk adds its rounding error, so long walks and fine tolerances
        # need float32.
        mean_length = np.dot(self.weights, np.arange(len(self.weights)))
        exact = _BF16_ERROR_PER_STEP * mean_length > self.tolerance > 0
        step = self.step(_in_full_precision(adjacency) if exact else adjacency)
        return Diffusion(step, adjacency.dtype, self.polynomial(adjacency.weights.symmetric))


def ppr(
    adjacency: Adjacency, alpha: float = 0.2, tolerance: float = TOLERANCE, *, hops: int = 0
) -> Diffusion:
    """Personalised PageRank, α(I − (1 − α)Â)⁻¹, for a walk that first takes `hops` steps.

    >>> from selfgraph import Graph
    >>> ppr(Adjacency.from_graph(Graph([[0, 1], [1, 0]])), tolerance=1e-6) @ torch.eye(2)
    tensor([[0.6000, 0.4000],
            [0.4000, 0.6000]])
    """
    return Series.pagerank(alpha, tolerance, hops).on(adjacency)


def heat(adjacency: Adjacency, time: float = 5.0, tolerance: float = TOLERANCE) -> Diffusion:
    """The heat kernel, expm(t(T − I)) with T = (A + I)D⁻¹. Its weights are Poisson's."""
    return Series.heat(time, tolerance).on(adjacency)


def polynomial(adjacency: Adjacency, weights: Sequence[float]) -> Diffusion:
    """Σ weights[k]·Âᵏ, exactly."""
    return Series(Adjacency.normalized, weights).on(adjacency)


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


def _in_full_precision(adjacency: Adjacency) -> Adjacency:
    full = adjacency.weights.values.dtype
    return adjacency if adjacency.dtype == full else replace(adjacency, dtype=full)
