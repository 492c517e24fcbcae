"""What MVGRL puts on top of its encoders: projection heads and DiffPool."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from selfgraph.nn.activation import PReLU
from selfgraph.nn.layers import Convolution
from selfgraph.nn.parts import Linear
from selfgraph.sparse import HiddenFeatures, Operator, Segments, at_least_float32


def mlp(widths: list[int], generator: torch.Generator | None = None) -> nn.Sequential:
    """Stages of Linear and PReLU, from the first width to the last."""
    stages = pairwise(widths)
    return nn.Sequential(
        *(nn.Sequential(Linear(*shape, generator), PReLU(inplace=True)) for shape in stages)
    )


class ResidualHead(nn.Module):
    """Three stages of Linear and PReLU, plus a linear shortcut."""

    def __init__(self, inputs: int, dim: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.stages = mlp([inputs, dim, dim, dim], generator)
        self.shortcut = Linear(inputs, dim, generator)

    def forward(self, rows: Tensor) -> Tensor:
        result: Tensor = self.stages(rows) + self.shortcut(rows)
        return result


class DiffPool(nn.Module):
    """Each graph as a few soft clusters P, and a GCN layer over PᵀMP with the features PᵀH.

    With `mean`, a cluster's features are its nodes' mean instead of their sum.
    """

    def __init__(
        self,
        dim: int,
        clusters: int,
        generator: torch.Generator | None = None,
        *,
        mean: bool = False,
    ) -> None:
        super().__init__()
        self.assign = Convolution(dim, clusters, generator, linear=True)
        self.linear, self.activation, self.mean = Linear(dim, dim, generator), PReLU(), mean

    def forward(self, nodes: Tensor, view: Operator, graphs: Segments) -> Tensor:
        """A tensor of graphs × clusters × dim."""
        shares = at_least_float32(self.assign(HiddenFeatures(nodes), view)).softmax(1)
        columns = torch.cat([at_least_float32(nodes), at_least_float32(view @ shares)], 1)
        sizes = graphs.sizes.tolist()
        parts = zip(shares.split(sizes), columns.split(sizes), strict=True)
        pooled = torch.stack([own.T @ rows for own, rows in parts])
        features, links = pooled.split([nodes.shape[1], shares.shape[1]], dim=2)
        if self.mean:
            features = features / graphs.sum(shares)[:, :, None].clamp(min=1e-6)
        mixed = nn.functional.normalize(links, p=1, dim=2) @ features
        result: Tensor = self.activation(self.linear(mixed.flatten(0, 1).to(nodes.dtype)))
        return result.view(mixed.shape)
