"""Encoders: from features and a view of the graph to one vector per node."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from selfgraph.nn.layers import PReLU, glorot
from selfgraph.sparse import NodeFeatures, Operator, matmul


class GCN(nn.Module):
    """Layers PReLU(MHW + b), where M is the view.

    Parameters
    ----------
    widths
        The number of features, then each layer's width.
    batch_norm
        Whether a batch norm comes before each PReLU. It takes the place of the bias.
    linear_output
        Whether the last layer is just MHW.
    """

    def __init__(
        self,
        widths: Sequence[int],
        *,
        batch_norm: bool = False,
        linear_output: bool = False,
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__()
        self.weights = nn.ParameterList(glorot(*shape, generator) for shape in pairwise(widths))
        self.activations = nn.ModuleList(
            nn.Sequential(nn.BatchNorm1d(width) if batch_norm else _Bias(width), PReLU())
            for width in widths[1:]
        )
        if linear_output:
            self.activations[-1] = nn.Identity()

    def forward(self, features: NodeFeatures, view: Operator) -> Tensor:
        hidden: Tensor = self.activations[0](features.propagate(view, self.weights[0]))
        for layer in range(1, len(self.weights)):
            hidden = self.activations[layer](view @ matmul(hidden, self.weights[layer]))
        return hidden


class _Bias(nn.Module):
    """Adds in place, which is safe because an operator's product is new and is never saved."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, product: Tensor) -> Tensor:
        return product.add_(self.bias.to(product.dtype))
