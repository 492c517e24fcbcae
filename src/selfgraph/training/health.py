"""Whether training left the vectors able to tell nodes apart."""

import math
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

from selfgraph.nn import calibrate_batch_norm
from selfgraph.parallel import ProcessGroup
from selfgraph.sparse import eigenpairs, gram
from selfgraph.training.method import Learner

_ROWS = 2048

_LEAST_SPREAD = 0.05  # As a share of the untrained spread.
_LEAST_RANK = 2
_AMPLE_RANK = 8  # With fewer directions than this to begin with, low rank is the data's own.
_MOST_DRIFT = 3  # Weights start below 1, and sound training moves them by hundredths.
_MOST_LOSS = 10  # Times the first.


@dataclass(frozen=True)
class Health:
    """The network's output for one batch, after training and before.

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
        """Two groups need only one direction, so low rank counts only if nothing was learned."""
        learned = len(losses) < 2 or min(losses[1:]) < losses[0]
        flat = self.rank < _LEAST_RANK and self.untrained_rank >= _AMPLE_RANK and not learned
        return flat or self.spread < _LEAST_SPREAD * self.untrained_spread

    def __str__(self) -> str:
        return (
            f"spread {self.spread:.2g} (untrained {self.untrained_spread:.2g}), "
            f"effective rank {self.rank:.1f} (untrained {self.untrained_rank:.1f})"
        )


def divergence(losses: list[float], drift: Tensor, health: Health) -> str | None:
    """How training ran away, if it did. `drift` is each weight's change.

    Vectors from weights that ran away are a random encoder's, and look sound by spread and rank.
    """
    if math.isnan(health.spread):
        return "the vectors are not finite"
    if (moved := float(drift.double().square().mean().sqrt())) > _MOST_DRIFT:
        return f"the weights moved by {moved:.2g} on average"
    if len(losses) > 2 and min(losses[1:]) > _MOST_LOSS * max(losses[0], 1):
        return f"the loss rose from {losses[0]:.2g} to {losses[-1]:.2g}"
    return None


@torch.no_grad()
def observe(learner: Learner[Any], batch: Any, group: ProcessGroup) -> Tensor:
    """Some of the batch's vectors, the same on every rank."""
    with calibrate_batch_norm(learner.eval()):
        vectors = learner.embed(batch)
    some = vectors[:: 1 + len(vectors) * group.size // _ROWS].float().cpu().clone()
    return torch.cat(group.all_gather_object(some))


def _measure(vectors: Tensor) -> tuple[float, float]:
    if not vectors.isfinite().all():
        return float("nan"), float("nan")
    vectors = vectors / vectors.abs().max().clamp(min=1e-30)
    centred = vectors - vectors.mean(0)
    spread = float(centred.norm() / vectors.norm().clamp(min=1e-30))
    sizes = eigenpairs(gram(centred if len(centred) > centred.shape[1] else centred.T))[0].sqrt()
    # Far below the largest is rounding, of which bfloat16 leaves some in every direction.
    sizes = sizes[sizes > 0.01 * sizes[0]]
    return spread, float(torch.special.entr(sizes / sizes.sum()).sum().exp())
