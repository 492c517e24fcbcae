"""The one training loop."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch

from selfgraph.errors import TrainingError
from selfgraph.training.batch import Batch
from selfgraph.training.method import Method

Callback: TypeAlias = Callable[[int, float], bool | None]
"""Called with each epoch's number, from 1, and its loss. Returning true stops the run."""


@dataclass(frozen=True)
class Plan:
    """How long and how fast to train.

    With `patience`, training stops after that many epochs without a new lowest loss, and the best
    epoch's weights are restored. With `warmup`, the rate rises for that many epochs and then falls
    to zero along a cosine. `decoupled` makes the optimiser AdamW instead of Adam.
    """

    epochs: int
    learning_rate: float
    weight_decay: float = 0.0
    decoupled: bool = False
    warmup: int | None = None
    patience: int | None = None

    def rate(self, epoch: int) -> float:
        """The learning rate of an epoch, counted from 1. No epoch is spent at a rate of zero."""
        if self.warmup is None:
            return self.learning_rate
        if epoch <= self.warmup:
            return self.learning_rate * epoch / self.warmup
        progress = (epoch - 1 - self.warmup) / (self.epochs - self.warmup)
        return self.learning_rate * (1 + math.cos(math.pi * progress)) / 2


@torch.enable_grad()
def train(
    method: Method,
    batches: Iterable[Batch],
    plan: Plan,
    generator: torch.Generator,
    callbacks: Sequence[Callback] = (),
) -> list[float]:
    """Train `method` in place, one pass over `batches` an epoch, and return the mean losses."""
    optimizer = torch.optim.Adam(
        method.parameters(),
        weight_decay=plan.weight_decay,
        decoupled_weight_decay=plan.decoupled,
        fused=True,
    )

    def step(batch: Batch) -> torch.Tensor:
        loss = method.loss(batch, generator)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    losses: list[float] = []
    best_epoch, best_weights = 0, None
    method.train()
    for epoch in range(1, plan.epochs + 1):
        optimizer.param_groups[0]["lr"] = plan.rate(epoch)
        loss = torch.stack([step(batch) for batch in batches]).mean().item()
        if not math.isfinite(loss):
            raise TrainingError(
                f"Training diverged: the loss is {loss} at epoch {epoch}, "
                f"so try a learning_rate below {plan.learning_rate:g}."
            )
        losses.append(loss)
        stops = [callback(epoch, loss) for callback in callbacks]
        if plan.patience is not None:
            if best_weights is None or loss < losses[best_epoch - 1]:
                best_epoch = epoch
                best_weights = {name: value.clone() for name, value in method.state_dict().items()}
            stops.append(epoch - best_epoch >= plan.patience)
        if any(stops):
            break
    if best_weights is not None:
        method.load_state_dict(best_weights)
    return losses
