"""Losses, and the scores that they are taken over.

Whatever has a row per node stays in the training precision; what is left is done in float32.
"""

import math
from collections.abc import Iterable
from typing import Literal, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfgraph.nn import activation
from selfgraph.nn.normalization import correlation
from selfgraph.parallel import collectives
from selfgraph.sparse import at_least_float32, matmul

Objective: TypeAlias = Literal["jsd", "nce", "nt-xent", "dv"]
Scored: TypeAlias = Tensor | Iterable[Tensor]
"""Nodes' vectors, or several matrices of them that count as one without being copied."""

_NOTHING = -1e30  # A score whose exponential is zero, but whose gradient is not NaN.


class Discriminator(nn.Module):
    """The bilinear score hᵀBs + c of each node h against each summary s."""

    def __init__(self, width: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        bound = math.sqrt(6 / (width**2 + width))
        self.weight = nn.Parameter(torch.empty(width, width, dtype=torch.float32))
        self.bias = nn.Parameter(torch.zeros((), dtype=torch.float32))
        nn.init.uniform_(self.weight, -bound, bound, generator=generator)

    def forward(self, nodes: Scored, summaries: Tensor, temperature: float | None = None) -> Tensor:
        directions = (self.weight @ at_least_float32(summaries).T).T
        return dot_scores(nodes, directions, temperature) + self.bias


def dot_scores(nodes: Scored, anchors: Tensor, temperature: float | None = None) -> Tensor:
    """Each node's dot product with each anchor, or with a temperature their cosine over it."""
    if not isinstance(nodes, Tensor):
        return torch.cat([dot_scores(part, anchors, temperature) for part in nodes])
    alone = len(anchors) == 1
    scores = at_least_float32(
        activation.scores(nodes, anchors) if alone else matmul(nodes, anchors.T)
    )
    if temperature is None:
        return scores
    lengths = at_least_float32(nodes.norm(dim=1))[:, None] * at_least_float32(anchors.norm(dim=1))
    return scores / (lengths * temperature).clamp(min=1e-12)


def infomax_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """DGI's cross-entropy of telling true pairs from corrupted ones by their scores.

    >>> infomax_loss(torch.zeros(3), torch.zeros(3))
    tensor(0.6931)
    """
    return collectives.mean(functional.softplus(torch.cat([-positive, negative])).ravel())


def contrastive_loss(scores: Tensor, positive: Tensor, objective: Objective = "jsd") -> Tensor:
    """An estimate of minus the mutual information. Each column of `scores` is an anchor's.

    `positive` marks the true pairs; a column's other scores are its anchor's negatives.
    """
    n_positive, n_negative = collectives.all_reduce(
        torch.stack([positive.sum(), (~positive).sum()])
    ).unbind()
    if objective == "jsd":
        losses = functional.softplus(torch.where(positive, -scores, scores))
        return collectives.all_reduce(
            (losses / torch.where(positive, n_positive, n_negative)).sum()
        )
    negatives = scores.masked_fill(positive, _NOTHING).logsumexp(0)
    negatives = collectives.all_gather(negatives[None]).logsumexp(0)
    if objective == "dv":
        mean_positive = collectives.all_reduce((scores * positive).sum()) / n_positive
        return negatives.logsumexp(0) - n_negative.to(scores.dtype).log() - mean_positive
    # NT-Xent differs from NCE only in its scores, which are cosines.
    return (
        collectives.all_reduce((functional.softplus(negatives - scores) * positive).sum())
        / n_positive
    )


def pair_loss(first: Tensor, second: Tensor, temperature: float, rivals: int = 256) -> Tensor:
    """NT-Xent between rows that go together, each among a group of about `rivals` pairs.

    The groups keep the cost linear in the rows. Rows left over from them are not used.
    """
    groups = max(1, len(first) // rivals)
    first, second = (
        functional.normalize(rows[: len(rows) // groups * groups]).unflatten(0, (groups, -1))
        for rows in (first, second)
    )
    scores = at_least_float32((first / temperature) @ second.mT)
    return collectives.mean(-scores.log_softmax(2).diagonal(dim1=1, dim2=2).ravel())


def barlow_twins_loss(first: Tensor, second: Tensor, redundancy: float | None = None) -> Tensor:
    """Σ(1 − Cᵢᵢ)² + λΣCᵢⱼ², where C correlates the columns of two views.

    `redundancy` is λ, by default one over the width.
    """
    correlations = correlation(first, second)
    diagonal = correlations.diagonal()
    off_diagonal = correlations.square().sum() - diagonal.square().sum()
    weight = 1 / len(diagonal) if redundancy is None else redundancy
    return (1 - diagonal).square().sum() + weight * off_diagonal
