"""Stages that combine or reshape other stages' blocks, whether of nodes or of graphs."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from selfgraph.features.state import saved_as
from selfgraph.methods.embedder.maps import SoftNormalize, Standardize
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import RowIndex, RowSource, eigenpairs, gram, matmul

_MAX_ANCHORS = 1024


@dataclass(eq=False)
class Fusion(Stage, kind="fusion"):
    """PCA, to `width` columns, of some blocks side by side, after each is scaled and weighted."""

    learned = ("axes", "offset")

    sources: list[str] = saved_as("sources")
    width: int = saved_as("width")
    weights: dict[str, float] = saved_as("weights", default_factory=dict)
    unit_rows: bool = saved_as("unit_rows", default=False)
    """Whether to scale each row towards length 1, rather than each block by one factor."""
    reserved: list[str] = saved_as("reserved", default_factory=list)
    """Blocks that get an eighth of the axes, however much the others weigh."""
    stored: bool = saved_as("stored", default=False)
    """Whether to compute the result once and keep it, as is best if several stages read it."""
    adjust_weights: Callable[[StageData, FitTools], dict[str, float]] | None = None
    """If given, it says at `fit` what to add to the `weights` of some blocks."""

    def build(self, generator: torch.Generator) -> None:
        scale = SoftNormalize if self.unit_rows else Standardize
        self.scales = torch.nn.ModuleDict({name: scale() for name in self.sources})

    def fit(self, data: StageData, tools: FitTools) -> None:
        added = self.adjust_weights(data, tools) if self.adjust_weights else {}
        self.weights = weights = {n: self.weights[n] + added.get(n, 0) for n in self.sources}
        sample, scaled, owners = data.store.sample, [], []
        for name, scale in self.scales.items():
            assert isinstance(scale, Standardize)
            scaled.append(scale.fit(block := data.blocks[name](sample))(block))
            owners += [name] * block.shape[1]
        rows = torch.cat(scaled, 1)
        del scaled
        column_weights, mean = rows.new_tensor([weights[name] for name in owners]), rows.mean(0)
        covariance = gram(rows.sub_(mean).mul_(column_weights))
        reserved = [column for column, name in enumerate(owners) if name in self.reserved]
        axes = _principal_axes(covariance, self.width, reserved) * column_weights[:, None]
        self.axes = torch.nn.functional.pad(axes, (0, self.width - axes.shape[1]))
        self.offset = mean @ self.axes

    def transform(self, data: StageData) -> RowSource:
        parts = [(scale, data.blocks[name]) for name, scale in self.scales.items()]

        def fused(rows: RowIndex) -> Tensor:
            scaled = torch.cat([scale(block(rows)) for scale, block in parts], 1)
            return matmul(scaled, self.axes).sub_(self.offset)

        return data.store.materialize(fused) if self.stored else fused


def _principal_axes(covariance: Tensor, count: int, reserved: list[int]) -> Tensor:
    """The first `count` axes. Their span includes `count / 8` axes of the `reserved` columns."""
    if not reserved:
        return eigenpairs(covariance)[1][:, :count]
    forced = covariance.new_zeros(len(covariance), min(count // 8, len(reserved)))
    _, own_axes = eigenpairs(covariance[reserved][:, reserved])
    forced[reserved] = own_axes[:, : forced.shape[1]].double()
    _, axes = eigenpairs(covariance + covariance.trace() * forced @ forced.T)
    span = axes[:, :count].double()
    return span.float() @ eigenpairs(span.T @ covariance @ span)[1]


@dataclass(eq=False)
class GaussianKernel(Stage, kind="gaussian kernel"):
    """Nyström features of a block, on which a linear model can fit a curved boundary."""

    learned = ("anchors", "whitening")

    source: str = saved_as("source")

    def fit(self, data: StageData, tools: FitTools) -> None:
        rows = data.blocks[self.source](data.store.sample)
        generator = torch.Generator().manual_seed(tools.trainer.seed)
        self.anchors = rows[torch.randperm(len(rows), generator=generator)[:_MAX_ANCHORS]].double()
        values, vectors = eigenpairs(self._kernel(self.anchors))
        self.whitening = (vectors * (values + 0.05).rsqrt()).double()

    def transform(self, data: StageData) -> RowSource:
        block = data.blocks[self.source]
        return lambda rows: (self._kernel(block(rows).double()) @ self.whitening).float()

    def _kernel(self, rows: Tensor) -> Tensor:
        variance = self.anchors.var(0, correction=0).sum().clamp(min=1e-3)
        return torch.cdist(rows, self.anchors).square_().div_(-2 * variance).exp_()
