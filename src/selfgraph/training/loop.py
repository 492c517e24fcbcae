"""The training loop that every method uses."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch

from selfgraph.errors import TrainingError
from selfgraph.parallel import ONE_PROCESS, ProcessGroup, collectives
from selfgraph.training.adam import Adam
from selfgraph.training.checkpoint import Checkpoint, TrainingState
from selfgraph.training.method import Learner

type Callback = Callable[[int, float], bool | None]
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
def train[AnyBatch](
    learner: Learner[AnyBatch],
    batches: Iterable[AnyBatch],
    plan: Plan,
    generator: torch.Generator,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint | None = None,
    group: ProcessGroup = ONE_PROCESS,
) -> list[float]:
    """Train `learner` in place, one pass over `batches` an epoch, and return the mean losses."""
    optimizer = Adam(learner.parameters(), plan.weight_decay, plan.decoupled)

    def step(batch: AnyBatch, rate: float) -> torch.Tensor:
        with collectives.synchronized_step(group, learner.parameters()):
            loss = learner.loss(batch, generator)
            loss.backward()
        optimizer.step(rate)
        return loss.detach()

    state = TrainingState(learner.train(), optimizer, generator)
    if checkpoint and checkpoint.saved:
        state.restore(checkpoint.saved, group)
    losses = state.losses
    for epoch in range(len(losses) + 1, plan.epochs + 1):
        rank_loss = torch.stack([step(batch, plan.rate(epoch)) for batch in batches]).mean()
        # The ranks must agree on the best epoch, even if a loss sees only its own rank's rows.
        loss = group.all_reduce(rank_loss.cpu().double()).item() / group.size
        if not math.isfinite(loss):
            raise TrainingError(
                f"Training diverged: the loss is {loss} at epoch {epoch}, "
                f"so try a `learning_rate=` below {plan.learning_rate:g}."
            )
        if plan.patience is not None and loss < min(losses, default=math.inf):
            state.best = {name: value.clone() for name, value in learner.state_dict().items()}
        losses.append(loss)
        stops = [bool(callback(epoch, loss)) for callback in callbacks]
        if plan.patience is not None:
            stops.append(losses.index(min(losses)) < epoch - plan.patience)
        if group.all_reduce(torch.tensor(sum(stops))):
            break
        if checkpoint:
            checkpoint.save_if_due(state)
    if state.best:
        learner.load_state_dict(state.best)
    return losses
