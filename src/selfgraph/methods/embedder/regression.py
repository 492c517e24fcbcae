"""Estimate R²: the share of the positions' variance that a linear map of some columns explains.

It is estimated from pairs of distinct nodes, so noise scores zero however many columns it has.
"""

import numpy as np
import torch

from selfgraph.graph import Array, Matrix
from selfgraph.sparse import NodeFeatures, eigenpairs, gram, principal_directions

_MAX_AXES = 128  # More columns are measured on their principal axes.
_MARGIN = 4  # Standard errors, which are taken off every estimate.


class Regression:
    """Estimates the R² of some nodes' positions on their columns, less a margin for chance."""

    def __init__(self, positions: Array) -> None:
        centred = positions - positions.sum(axis=0) / max(1, len(positions))
        self.targets = centred / (np.linalg.norm(centred) + 1e-12)
        error = 2**0.5 * np.linalg.norm(self.targets.T @ self.targets) / max(1, len(centred))
        self.margin = _MARGIN * error

    def each(self, columns: Array) -> Array:
        """The R² of each column by itself."""
        scores: Array = np.maximum(self._estimates(columns) - self.margin, 0)
        return scores

    def together(self, columns: Matrix) -> float:
        estimates = self._estimates(_decorrelated(columns))
        return float(max(estimates.sum() - self.margin * len(estimates) ** 0.5, 0))

    def breadth(self, columns: Matrix) -> float:
        """The R² in the half of the positions' directions that the columns explain least."""
        axes = _decorrelated(columns)
        axes /= np.linalg.norm(axes, axis=0)
        products, leverages = axes.T @ self.targets, np.square(axes).sum(axis=1, keepdims=True)
        explained = products.T @ products - self.targets.T @ (leverages * self.targets)
        half = len(explained) // 2
        weaker, least = (
            np.linalg.eigvalsh(each)[:half] for each in (explained, self.targets.T @ self.targets)
        )
        return float(max(weaker.sum(), 0) / (least.sum() + 1e-12))

    def _estimates(self, columns: Array) -> Array:
        """Σ xᵢxⱼ⟨yᵢ, yⱼ⟩ over the pairs i ≠ j, for each column x at unit length."""
        centred = columns - columns.mean(axis=0)
        squares = np.square(centred)
        all_pairs = np.square(centred.T @ self.targets).sum(axis=1)
        same_node = np.square(self.targets).sum(axis=1) @ squares
        estimates: Array = (all_pairs - same_node) / (squares.sum(axis=0) + 1e-9)
        return estimates


def _decorrelated(columns: Matrix) -> Array:
    """The rows on their principal axes, leaving out those along which they hardly differ."""
    matrix = NodeFeatures.from_matrix(columns).matrix
    if columns.shape[1] <= _MAX_AXES:
        rows = matrix.to_dense()
    else:
        rows = matrix.multiply(principal_directions(matrix, _MAX_AXES, seed=0, rounds=2))
    variances, axes = eigenpairs(gram(rows := rows - rows.mean(0)))
    return torch.mm(rows, axes[:, variances > 1e-5 * variances[0]]).numpy()
