"""Maps of rows that are fitted in closed form, on a sample."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from selfgraph.parallel import ProcessGroup
from selfgraph.sparse import (
    Chain,
    DenseMatrix,
    NodeFeatures,
    Operator,
    SparseMatrix,
    eigenpairs,
    gram,
    matmul,
    principal_directions,
)

NARROWEST = 64
"""Narrower vectors are still made from this many columns."""

_ANCHORS = 1024
_COMMON = 0.05  # Terms that more rows than this hold are all as common as each other.


class Fitted(nn.Module):
    """A module whose buffers take their shapes from the data, or from a saved model."""

    def __init__(self, *buffers: str) -> None:
        super().__init__()
        for name in buffers:
            self.register_buffer(name, torch.empty(0))

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *others: Any) -> None:
        for name, buffer in self.named_buffers(recurse=False):
            setattr(self, name, torch.empty_like(state_dict[prefix + name], device=buffer.device))
        super()._load_from_state_dict(state_dict, prefix, *others)


class Reduction(Fitted):
    """Features on their first `width` axes. Of sparse ones, rare terms count for more."""

    rarity: Tensor
    axes: Tensor

    def __init__(self, width: int) -> None:
        super().__init__("rarity", "axes")
        self.width = width

    def fit(
        self, features: NodeFeatures, seed: int, group: ProcessGroup, mixing: Operator | None = None
    ) -> None:
        """The axes are those of the features, after `mixing` their rows if it is given."""
        matrix, (count, width) = features.matrix, features.shape
        self.rarity = matrix.values.new_ones(width)
        if isinstance(matrix, SparseMatrix):
            holders = matrix.pattern.columns.bincount(minlength=width).clamp(
                max=int(_COMMON * count) + 1
            )
            self.rarity += ((1 + count) / (1 + holders)).log()
            weighted = matrix.values * self.rarity[matrix.pattern.columns]
            matrix = replace(matrix, values=weighted * self._scale(matrix)[matrix.pattern.rows, 0])
        directions = torch.eye(min(width, self.width)).to(self.rarity)
        if width > self.width:
            rows = Chain([mixing, matrix]) if mixing else matrix
            directions = principal_directions(rows, self.width, seed, self.rarity.device)
        self.axes = directions * self.rarity[:, None]
        group.broadcast_state(self)

    def forward(self, features: NodeFeatures) -> Tensor:
        return (features @ self.axes).mul_(self._scale(features.matrix))

    def _scale(self, matrix: DenseMatrix | SparseMatrix) -> Tensor:
        """What gives each row back the length that it had before its terms were weighted."""
        weights = torch.stack([torch.ones_like(self.rarity), self.rarity.square()], 1)
        squares = replace(matrix, values=matrix.values.square()).multiply(weights) + 1e-30
        return (squares[:, :1] / squares[:, 1:]).sqrt()


class Scale(Fitted):
    """Centres rows, and gives them a mean squared length of one."""

    mean: Tensor
    variance: Tensor

    def __init__(self) -> None:
        super().__init__("mean", "variance")

    def fit(self, rows: Tensor) -> Tensor:
        self.mean = rows.mean(0)
        variance = (rows - self.mean).square_().sum(1).mean()
        # Equal rows differ by their rounding, which must not be blown up.
        self.variance = torch.where(variance > 1e-8 * self.mean.square().sum() + 1e-10, variance, 1)
        return self.forward(rows)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean).mul_(self.variance.rsqrt())


class Sphere(Scale):
    """Centres rows and draws them to length one, so that neither degree nor unit sets their size.

    With few columns length is much of what there is to know, so it is squashed, not removed.
    """

    def forward(self, rows: Tensor) -> Tensor:
        centred = rows - self.mean
        squares = torch.linalg.vector_norm(centred, dim=1, keepdim=True).square_()
        return centred.mul_(squares.add_(self.variance, alpha=0.01 + 4 / rows.shape[1]).rsqrt_())


class Kernel(Fitted):
    """Nyström's features for a Gaussian kernel, on which a linear model can draw curves."""

    anchors: Tensor
    whitening: Tensor

    def __init__(self) -> None:
        super().__init__("anchors", "whitening")

    def fit(self, rows: Tensor, seed: int, group: ProcessGroup) -> None:
        order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(seed))
        self.anchors = rows[order[:_ANCHORS]].double()
        values, vectors = eigenpairs(self._closeness(self.anchors))
        self.whitening = (vectors * (values + 0.05).rsqrt()).double()
        group.broadcast_state(self)

    def forward(self, rows: Tensor) -> Tensor:
        return (self._closeness(rows.double()) @ self.whitening).float()

    def _closeness(self, rows: Tensor) -> Tensor:
        spread = self.anchors.var(0, correction=0).sum().clamp(min=1e-3)
        return torch.cdist(rows, self.anchors).square_().div_(-2 * spread).exp_()


class Fusion(Fitted):
    """Blocks of columns, each made of length one and weighted, on their joint principal axes."""

    axes: Tensor
    offset: Tensor

    def __init__(self, names: Iterable[str], dim: int, scale: type[Scale] = Sphere) -> None:
        super().__init__("axes", "offset")
        self.scales, self.dim = nn.ModuleDict({name: scale() for name in names}), dim

    def fit(
        self,
        blocks: Mapping[str, Tensor],
        weights: Mapping[str, float],
        group: ProcessGroup,
        assured: Collection[str] = (),
    ) -> None:
        """An eighth of the axes go to the `assured` blocks, however much the others weigh."""
        scales: dict[str, Any] = dict(self.scales.items())
        rows = torch.cat([each.fit(blocks[name]) for name, each in scales.items()], 1)
        owners = [name for name in scales for _ in range(blocks[name].shape[1])]
        scale, mean = rows.new_tensor([weights[name] for name in owners]), rows.mean(0)
        covariance = gram(rows.sub_(mean).mul_(scale))
        if places := [index for index, name in enumerate(owners) if name in assured]:
            main = covariance.new_zeros(len(owners), min(self.dim // 8, len(places)))
            main[places] = eigenpairs(covariance[places][:, places])[1][:, : main.shape[1]].double()
            kept = eigenpairs(covariance + covariance.trace() * main @ main.T)[1][
                :, : self.dim
            ].double()
            directions = kept.float() @ eigenpairs(kept.T @ covariance @ kept)[1]
        else:
            directions = eigenpairs(covariance)[1][:, : self.dim]
        self.axes = nn.functional.pad(
            directions * scale[:, None], (0, self.dim - directions.shape[1])
        )
        self.offset = mean @ self.axes
        group.broadcast_state(self)

    def forward(self, blocks: Mapping[str, Tensor]) -> Tensor:
        rows = torch.cat([each(blocks[name]) for name, each in self.scales.items()], 1)
        return matmul(rows, self.axes).sub_(self.offset)
