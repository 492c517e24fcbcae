"""Losses, and the summary and score that the infomax loss is taken over.

Whatever has a row per node stays in the training precision; what is left is done in float32.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.sparse import matmul


def summarize(nodes: Tensor) -> Tensor:
    """DGI's summary of a graph: the sigmoid of its nodes' mean."""
    # `mean` would first copy a bfloat16 matrix to float32; `sum` widens as it goes.
    return torch.sigmoid(_widened(nodes.sum(0)) / len(nodes))


class Discriminator(nn.Module):
    """The bilinear score hᵀBs + c of each node h against a summary s."""

    def __init__(self, width: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        bound = math.sqrt(6 / (width**2 + width))
        self.weight = nn.Parameter(torch.empty(width, width))
        self.bias = nn.Parameter(torch.zeros(()))
        nn.init.uniform_(self.weight, -bound, bound, generator=generator)

    def forward(self, nodes: Tensor, summary: Tensor) -> Tensor:
        direction = self.weight @ summary
        return _widened(nodes @ direction.to(nodes.dtype)) + self.bias

    def loss(self, clean: Tensor, corrupted: Tensor, summary: Tensor) -> Tensor:
        """The infomax loss of clean and corrupted nodes against one summary."""
        return infomax_loss(self(clean, summary), self(corrupted, summary))


def infomax_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """The cross-entropy of telling true pairs from corrupted ones by their scores.

    >>> infomax_loss(torch.zeros(3), torch.zeros(3))
    tensor(0.6931)
    """
    return functional.softplus(torch.cat([-positive, negative])).mean()


def barlow_twins_loss(first: Tensor, second: Tensor, redundancy: float | None = None) -> Tensor:
    """Σ(1 − Cᵢᵢ)² + λΣCᵢⱼ², where C correlates the columns of two views.

    `redundancy` is λ, by default one over the width.
    """
    count, width = first.shape
    correlation = _widened(matmul(_standardized(first).T, _standardized(second))) / count
    diagonal = correlation.diagonal()
    off_diagonal = correlation.square().sum() - diagonal.square().sum()
    weight = 1 / width if redundancy is None else redundancy
    return (1 - diagonal).square().sum() + weight * off_diagonal


def _standardized(columns: Tensor) -> Tensor:
    # One fused kernel each way. Its float32 scale makes it keep its statistics in float32.
    scale = _widened(columns.new_ones(columns.shape[1]))
    return functional.batch_norm(columns, None, None, scale, training=True, eps=1e-12)


def _widened(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))
