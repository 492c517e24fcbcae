"""The health check, which detects training that has collapsed or diverged."""

import math
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

from selfgraph.nn import calibrate_batch_norm
from selfgraph.parallel import ProcessGroup
from selfgraph.sparse import eigenpairs, gram
from selfgraph.training.method import Learner

_MAX_ROWS = 2048

_MIN_SPREAD_RATIO = 0.05  # To the untrained spread.
_ROUNDING_ERROR = 1e-6  # Vectors with less spread were equal before training.
_MIN_RANK = 2
_MIN_UNTRAINED_RANK = 8  # Below this, a low rank is due to the data and not to training.
_MAX_DRIFT = 3  # Weights start below 1, and sound training moves them by hundredths.
_MAX_LOSS_RATIO = 10  # To the first epoch's loss.


@dataclass(frozen=True)
class Health:
    """Statistics of the network's output for one batch, after training and before.

    Spread is how far rows lie from their mean, as a share of their length. Rank is the effective
    number of directions in which they differ: the exponential of the singular values' entropy.
    """

    spread: float
    rank: float
    untrained_spread: float
    untrained_rank: float

    @classmethod
    def of(cls, trained: Tensor, untrained: Tensor) -> Self:
        return cls(*_measure(trained), *_measure(untrained))

    def collapsed(self, losses: list[float]) -> bool:
        """Whether the vectors collapsed. A low rank counts only if the loss never fell."""
        learned = len(losses) < 2 or min(losses[1:]) < losses[0]
        flat = self.rank < _MIN_RANK and self.untrained_rank >= _MIN_UNTRAINED_RANK and not learned
        shrank = self.spread < _MIN_SPREAD_RATIO * self.untrained_spread
        return flat or (shrank and self.untrained_spread > _ROUNDING_ERROR)

    def __str__(self) -> str:
        return (
            f"spread {self.spread:.2g} (untrained {self.untrained_spread:.2g}), "
            f"effective rank {self.rank:.1f} (untrained {self.untrained_rank:.1f})"
        )


def divergence(losses: list[float], drift: Tensor, health: Health) -> str | None:
    """The sign that training diverged, if there is one. `drift` is each weight's change.

    Diverged weights act as a random encoder, whose spread and rank look healthy.
    """
    if math.isnan(health.spread):
        return "the vectors are not finite"
    if (moved := float(drift.double().square().mean().sqrt())) > _MAX_DRIFT:
        return f"the weights moved by {moved:.2g} on average"
    if len(losses) > 2 and min(losses[1:]) > _MAX_LOSS_RATIO * max(losses[0], 1):
        return f"the loss rose from {losses[0]:.2g} to {losses[-1]:.2g}"
    return None


@torch.no_grad()
def sample_vectors(learner: Learner[Any], batch: Any, group: ProcessGroup) -> Tensor:
    """Some of the batch's vectors, the same on every rank."""
    with calibrate_batch_norm(learner.eval()):
        vectors = learner.embed(batch)
    sample = vectors[:: 1 + len(vectors) * group.size // _MAX_ROWS].float().cpu().clone()
    return torch.cat(group.all_gather_object(sample))


def _measure(vectors: Tensor) -> tuple[float, float]:
    if not vectors.isfinite().all():
        return math.nan, math.nan
    vectors = vectors / vectors.abs().max().clamp(min=1e-30)
    centred = vectors - vectors.mean(0)
    spread = float(centred.norm() / vectors.norm().clamp(min=1e-30))
    singular = eigenpairs(gram(centred if len(centred) > centred.shape[1] else centred.T))[0].sqrt()
    # Values far below the largest are bfloat16's rounding errors.
    singular = singular[singular > 0.01 * singular[0]]
    return spread, float(torch.special.entr(singular / singular.sum()).sum().exp())
