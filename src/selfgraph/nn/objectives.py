"""Losses, and the scores that they are taken over.

Whatever has a row per node stays in the training precision; what is left is done in float32.
"""

import math
from typing import Literal, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.sparse import matmul, widened

Objective: TypeAlias = Literal["jsd", "nce", "nt-xent", "dv"]

_NOTHING = -1e30  # A score whose exponential is zero, but whose gradient is not NaN.


class Discriminator(nn.Module):
    """The bilinear score hᵀBs + c of each node h against each summary s."""

    def __init__(self, width: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        bound = math.sqrt(6 / (width**2 + width))
        self.weight = nn.Parameter(torch.empty(width, width))
        self.bias = nn.Parameter(torch.zeros(()))
        nn.init.uniform_(self.weight, -bound, bound, generator=generator)

    def forward(self, nodes: Tensor, summaries: Tensor, temperature: float | None = None) -> Tensor:
        directions = (self.weight @ widened(summaries).T).T
        return dot_scores(nodes, directions, temperature) + self.bias


def dot_scores(nodes: Tensor, anchors: Tensor, temperature: float | None = None) -> Tensor:
    """Each node's dot product with each anchor, or with a temperature their cosine over it."""
    if len(anchors) == 1:  # A product with a vector, and its backward pass, have faster kernels.
        scores = widened(nodes @ anchors[0].to(nodes.dtype))[:, None]
    else:
        scores = widened(matmul(nodes, anchors.T))
    if temperature is None:
        return scores
    lengths = widened(nodes.norm(dim=1))[:, None] * widened(anchors.norm(dim=1))
    return scores / (lengths * temperature).clamp(min=1e-12)


def infomax_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """DGI's cross-entropy of telling true pairs from corrupted ones by their scores.

    >>> infomax_loss(torch.zeros(3), torch.zeros(3))
    tensor(0.6931)
    """
    return functional.softplus(torch.cat([-positive, negative])).mean()


def contrastive_loss(scores: Tensor, positive: Tensor, objective: Objective = "jsd") -> Tensor:
    """An estimate of minus the mutual information. Each column of `scores` is an anchor's.

    `positive` marks the true pairs; a column's other scores are its anchor's negatives.
    """
    n_positive = positive.sum()
    n_negative = positive.numel() - n_positive
    if objective == "jsd":
        losses = functional.softplus(torch.where(positive, -scores, scores))
        return (losses / torch.where(positive, n_positive, n_negative)).sum()
    negatives = scores.masked_fill(positive, _NOTHING).logsumexp(0)
    if objective == "dv":
        mean_positive = (scores * positive).sum() / n_positive
        return negatives.logsumexp(0) - n_negative.to(scores.dtype).log() - mean_positive
    # NT-Xent differs from NCE only in its scores, which are cosines.
    return (functional.softplus(negatives - scores) * positive).sum() / n_positive


def barlow_twins_loss(first: Tensor, second: Tensor, redundancy: float | None = None) -> Tensor:
    """Σ(1 − Cᵢᵢ)² + λΣCᵢⱼ², where C correlates the columns of two views.

    `redundancy` is λ, by default one over the width.
    """
    count, width = first.shape
    correlation = widened(matmul(_standardized(first).T, _standardized(second))) / count
    diagonal = correlation.diagonal()
    off_diagonal = correlation.square().sum() - diagonal.square().sum()
    weight = 1 / width if redundancy is None else redundancy
    return (1 - diagonal).square().sum() + weight * off_diagonal


def _standardized(columns: Tensor) -> Tensor:
    # One fused kernel each way. Its float32 scale makes it keep its statistics in float32.
    scale = widened(columns.new_ones(columns.shape[1]))
    return functional.batch_norm(columns, None, None, scale, training=True, eps=1e-12)
