"""Small modules that stages are made of. Each maps rows, and is fitted in closed form."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from selfgraph.sparse import (
    Chain,
    DenseMatrix,
    NodeFeatures,
    Operator,
    SparseMatrix,
    principal_directions,
)

_MAX_FREQUENCY = 0.05  # Terms in a larger share of the rows all get the same IDF.


class FittedModule(nn.Module):
    """A module whose buffers take their shapes from the data, or from a saved model."""

    learned: ClassVar[tuple[str, ...]] = ()
    """The names of the buffers that `fit` sets."""

    def __init__(self) -> None:
        super().__init__()
        for name in self.learned:
            self.register_buffer(name, torch.empty(0))

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *others: Any) -> None:
        for name, buffer in self.named_buffers(recurse=False):
            setattr(self, name, torch.empty_like(state_dict[prefix + name], device=buffer.device))
        super()._load_from_state_dict(state_dict, prefix, *others)


class Reduction(FittedModule):
    """Projects features on their first `width` principal axes. Sparse ones get IDF weights."""

    learned = ("rarity", "axes")

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def fit(self, features: NodeFeatures, seed: int, mixing: Operator | None = None) -> None:
        """The axes are those of `mixing @ features`, if `mixing` is given."""
        matrix, (count, width) = features.matrix, features.shape
        self.rarity = matrix.values.new_ones(width)
        if isinstance(matrix, SparseMatrix):
            frequency = matrix.pattern.columns.bincount(minlength=width)
            frequency = frequency.clamp(max=int(_MAX_FREQUENCY * count) + 1)
            self.rarity += ((1 + count) / (1 + frequency)).log()
            weighted = matrix.values * self.rarity[matrix.pattern.columns]
            matrix = replace(matrix, values=weighted * self._scale(matrix)[matrix.pattern.rows, 0])
        directions = torch.eye(min(width, self.width)).to(self.rarity)
        if width > self.width:
            rows = Chain([mixing, matrix]) if mixing else matrix
            directions = principal_directions(rows, self.width, seed, self.rarity.device)
        self.axes = directions * self.rarity[:, None]

    def forward(self, features: NodeFeatures) -> Tensor:
        return (features @ self.axes).mul_(self._scale(features.matrix))

    def _scale(self, matrix: DenseMatrix | SparseMatrix) -> Tensor:
        """The factor that gives each row the length that it had before the IDF weights."""
        weights = torch.stack([torch.ones_like(self.rarity), self.rarity.square()], 1)
        squares = replace(matrix, values=matrix.values.square()).multiply(weights) + 1e-30
        return (squares[:, :1] / squares[:, 1:]).sqrt()


class Standardize(FittedModule):
    """Centres rows, and gives them a mean squared length of one."""

    learned = ("mean", "variance")

    def fit(self, rows: Tensor) -> Self:
        self.mean = rows.mean(0)
        variance = (rows - self.mean).square_().sum(1).mean()
        # Equal rows differ by rounding errors, which must not be magnified.
        self.variance = torch.where(variance > 1e-8 * self.mean.square().sum() + 1e-10, variance, 1)
        return self

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean).mul_(self.variance.rsqrt())


class SoftNormalize(Standardize):
    """Centres rows and scales each towards length one, so that no degree or unit sets its size.

    With few columns a row's length is much of its information, so more of it is kept.
    """

    def forward(self, rows: Tensor) -> Tensor:
        centred = rows - self.mean
        squares = torch.linalg.vector_norm(centred, dim=1, keepdim=True).square_()
        return centred.mul_(squares.add_(self.variance, alpha=self.softness).rsqrt_())

    @property
    def softness(self) -> float:
        """The share of the variance that is added to each row's squared length."""
        return 0.01 + 4 / len(self.mean)
