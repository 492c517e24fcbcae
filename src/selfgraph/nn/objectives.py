"""Scores and losses. Matrices with a row per node keep their precision; the rest is float32."""

import math
from collections.abc import Iterable
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.nn.activation import row_dots
from selfgraph.nn.normalization import correlation
from selfgraph.parallel.collectives import all_gather, all_reduce, global_mean
from selfgraph.sparse import at_least_float32, matmul

type Objective = Literal["jsd", "nce", "nt-xent", "dv"]
type NodeVectors = Tensor | Iterable[Tensor]
"""Nodes' vectors, or several matrices of them that are treated as if concatenated."""

_MASKED_SCORE = -1e30  # A score whose exponential is zero, but whose gradient is not NaN.


class Discriminator(nn.Module):
    """The bilinear score hᵀBs + c of each node h against each summary s."""

    def __init__(self, width: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        bound = math.sqrt(6 / (width**2 + width))
        self.weight = nn.Parameter(torch.empty(width, width, dtype=torch.float32))
        self.bias = nn.Parameter(torch.zeros((), dtype=torch.float32))
        nn.init.uniform_(self.weight, -bound, bound, generator=generator)

    def forward(
        self, nodes: NodeVectors, summaries: Tensor, temperature: float | None = None
    ) -> Tensor:
        directions = (self.weight @ at_least_float32(summaries).T).T
        return dot_scores(nodes, directions, temperature) + self.bias


def dot_scores(nodes: NodeVectors, anchors: Tensor, temperature: float | None = None) -> Tensor:
    """Each node's dot product with each anchor, or their cosine divided by `temperature`."""
    if not isinstance(nodes, Tensor):
        return torch.cat([dot_scores(part, anchors, temperature) for part in nodes])
    dots = row_dots(nodes, anchors) if len(anchors) == 1 else matmul(nodes, anchors.T)
    scores = at_least_float32(dots)
    if temperature is None:
        return scores
    lengths = at_least_float32(nodes.norm(dim=1))[:, None] * at_least_float32(anchors.norm(dim=1))
    return scores / (lengths * temperature).clamp(min=1e-12)


def infomax_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """DGI's cross-entropy of telling true pairs from corrupted ones by their scores.

    >>> infomax_loss(torch.zeros(3), torch.zeros(3))
    tensor(0.6931)
    """
    return global_mean(functional.softplus(torch.cat([-positive, negative])).ravel())


def contrastive_loss(scores: Tensor, positive: Tensor, objective: Objective = "jsd") -> Tensor:
    """An estimate of minus the mutual information. Each column of `scores` is an anchor's.

    `positive` marks the true pairs; a column's other scores are its anchor's negatives.
    """
    n_positive, n_negative = all_reduce(torch.stack([positive.sum(), (~positive).sum()])).unbind()
    if objective == "jsd":
        truth = positive.to(scores.dtype)
        weights = truth / n_positive.clamp(min=1) + (1 - truth) / n_negative.clamp(min=1)
        return all_reduce(
            functional.binary_cross_entropy_with_logits(scores, truth, weights, reduction="sum")
        )
    negatives = scores.masked_fill(positive, _MASKED_SCORE).logsumexp(0)
    negatives = all_gather(negatives[None]).logsumexp(0)
    if objective == "dv":
        mean_positive = all_reduce((scores * positive).sum()) / n_positive
        return negatives.logsumexp(0) - n_negative.to(scores.dtype).log() - mean_positive
    # NT-Xent differs from NCE only in its scores, which are cosines.
    return all_reduce((functional.softplus(negatives - scores) * positive).sum()) / n_positive


def pair_loss(first: Tensor, second: Tensor, temperature: float, rivals: int = 256) -> Tensor:
    """NT-Xent that matches row i of `first` to row i of `second`, in groups of about `rivals`.

    The groups keep the cost linear in the rows. Rows that do not fill a group are not used.
    """
    groups = max(1, len(first) // rivals)
    first, second = (
        functional.normalize(rows[: len(rows) // groups * groups]).unflatten(0, (groups, -1))
        for rows in (first, second)
    )
    scores = at_least_float32((first / temperature) @ second.mT)
    return global_mean(-scores.log_softmax(2).diagonal(dim1=1, dim2=2).ravel())


def barlow_twins_loss(first: Tensor, second: Tensor, redundancy: float | None = None) -> Tensor:
    """Σ(1 − Cᵢᵢ)² + λΣCᵢⱼ², where C correlates the columns of two views.

    `redundancy` is λ, by default one over the width.
    """
    correlations = correlation(first, second)
    diagonal = correlations.diagonal()
    off_diagonal = correlations.square().sum() - diagonal.square().sum()
    weight = 1 / len(diagonal) if redundancy is None else redundancy
    return (1 - diagonal).square().sum() + weight * off_diagonal
