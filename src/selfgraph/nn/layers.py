"""Graph layers. Each reads one row for each of a view's columns, and gives one for each row."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.nn.activation import PReLU
from selfgraph.nn.normalization import BatchNorm
from selfgraph.nn.parts import Bias, glorot
from selfgraph.sparse import (
    Attention,
    LayerInput,
    Operator,
    SparseMatrix,
    at_least_float32,
    row_softmax,
)


class Layer(nn.Module, ABC):
    """A graph layer: `mix` aggregates over neighbours, and `finish` then acts on each row alone."""

    finish: nn.Module
    widest: int
    """The width of its widest intermediate result, for estimating memory."""

    @abstractmethod
    def mix(self, rows: LayerInput, view: Operator) -> Tensor: ...

    def forward(self, rows: LayerInput, view: Operator) -> Tensor:
        result: Tensor = self.finish(self.mix(rows, view))
        return result


class FixedLayer(Layer):
    """A layer that aggregates by MHW with a constant view M, so inference can store MHW."""

    weight: nn.Parameter

    @abstractmethod
    def merge(self, own: Callable[[], LayerInput], propagated: Tensor) -> Tensor:
        """Combine some nodes' rows of MHW with their rows of H, which `own()` returns."""

    def mix(self, rows: LayerInput, view: Operator) -> Tensor:
        return self.merge(lambda: rows.first_rows(view.shape[0]), rows.propagate(view, self.weight))


class Convolution(FixedLayer):
    """PReLU(MHW + b). A batch norm takes the place of the bias, and a linear layer is just MHW."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        generator: torch.Generator | None = None,
        *,
        batch_norm: bool = False,
        linear: bool = False,
    ) -> None:
        super().__init__()
        self.weight, self.widest = glorot(inputs, outputs, generator), outputs
        shift = BatchNorm(outputs, dtype=torch.float32) if batch_norm else Bias(outputs)
        self.finish = nn.Identity() if linear else nn.Sequential(shift, PReLU(inplace=True))

    def merge(self, own: Callable[[], LayerInput], propagated: Tensor) -> Tensor:
        return propagated


class MeanPool(FixedLayer):
    """PReLU(HΘ′ ‖ MHΘ): half the columns from the node, and half from its neighbourhood."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.own = glorot(inputs, outputs // 2, generator)
        self.weight = glorot(inputs, outputs - outputs // 2, generator)
        self.finish, self.widest = PReLU(inplace=True), outputs

    def merge(self, own: Callable[[], LayerInput], propagated: Tensor) -> Tensor:
        return torch.cat([own() @ self.own, propagated], 1)


class DenseSkip(FixedLayer):
    """PReLU(MHΘ) + H, which carries the sum of all earlier layers forward.

    The first layer adds XW in place of H, and the last adds nothing.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        generator: torch.Generator | None = None,
        *,
        first: bool,
        last: bool,
    ) -> None:
        super().__init__()
        self.weight, self.activation = glorot(inputs, outputs, generator), PReLU()
        self.skip = glorot(inputs, outputs, generator) if first and not last else None
        self.finish, self.widest, self.last = nn.Identity(), outputs, last

    def merge(self, own: Callable[[], LayerInput], propagated: Tensor) -> Tensor:
        hidden: Tensor = self.activation(propagated)
        if self.last:
            return hidden
        return hidden + (own().to_dense() if self.skip is None else own() @ self.skip)


class GraphAttention(Layer):
    """Multi-head attention plus a linear skip. An edge's weight multiplies its attention.

    The heads are concatenated and go through an ELU, or in the last layer are averaged.
    """

    def __init__(
        self,
        inputs: int,
        heads: int,
        width: int,
        generator: torch.Generator | None = None,
        *,
        last: bool,
    ) -> None:
        super().__init__()
        self.last, self.widest = last, heads * width
        self.outputs = width if last else heads * width
        joined = glorot(inputs, heads * width, generator).detach()
        self.weights = nn.ParameterList(part.clone() for part in joined.split(width, dim=1))
        self.to_source, self.to_target = (glorot(heads, width, generator) for _ in range(2))
        self.skip = glorot(inputs, self.outputs, generator)
        self.finish = nn.Sequential(Bias(self.outputs), nn.Identity() if last else nn.ELU())

    def mix(self, rows: LayerInput, view: Operator) -> Tensor:
        assert isinstance(view, SparseMatrix), "attention needs a view that has edges"
        skipped = rows.first_rows(view.shape[0]) @ self.skip
        shares = self._attend(rows, view).to(skipped.dtype).T
        heads = [
            rows.propagate(Attention(view.pattern, share), weight)
            for share, weight in zip(shares, self.weights, strict=True)
        ]
        return skipped + (sum(heads) / len(heads) if self.last else torch.cat(heads, 1))

    def _attend(self, rows: LayerInput, view: SparseMatrix) -> Tensor:
        # (HW)a is H(Wa), so the logits need no head's full projection.
        ends = torch.stack([self.to_source, self.to_target], dim=2)
        directions = torch.stack([w @ a for w, a in zip(self.weights, ends, strict=True)], dim=2)
        sources, targets = at_least_float32(rows @ directions.flatten(1)).chunk(2, dim=1)
        pattern = view.pattern
        logits = sources.index_select(0, pattern.columns.long())
        logits = functional.leaky_relu(logits + targets.index_select(0, pattern.rows.long()), 0.2)
        return row_softmax(pattern, logits + view.values.log()[:, None])
