"""The trainer, which wraps the loop in messages, a progress bar and the health check."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from selfgraph.errors import TrainingError
from selfgraph.memory import reserved_heap, return_freed_memory
from selfgraph.parallel import Context
from selfgraph.training.batching import Batches
from selfgraph.training.checkpoint import Checkpoint
from selfgraph.training.finished import FinishedStages
from selfgraph.training.health import Health, divergence, sample_vectors
from selfgraph.training.loop import Callback, Plan, train
from selfgraph.training.method import Learner
from selfgraph.training.progress import progress_bar
from selfgraph.wording import counted

_DEFAULT_STEPS = 500  # With many batches an epoch, default training ends after about this many.


@dataclass(eq=False)
class Trainer:
    """The settings of one training run, and afterwards its `losses` and `health`."""

    title: str
    plan: Callable[[int], Plan]
    """Makes the plan, given the most epochs to use if the user set no number."""
    dtype: torch.dtype
    context: Context
    seed: int
    """The same on every rank. Each rank's `generator` is seeded differently."""
    callback: Callback | None = None
    checkpoint: Checkpoint | None = None
    log: Callable[[str], None] | None = None
    refitting: bool = False
    """Whether the networks come trained, from a previous fit."""
    finished: FinishedStages | None = None
    losses: list[float] = field(default_factory=list)
    health: Health | None = None

    def __post_init__(self) -> None:
        seed = self.seed + self.context.group.rank
        self.generator = torch.Generator(self.context.device).manual_seed(seed)

    def share_generator(self) -> torch.Generator:
        """The generator, seeded so that from here on every rank draws what one alone would."""
        return self.generator.manual_seed(self.seed)

    def train[AnyBatch](
        self,
        learner: Learner[AnyBatch],
        batches: Batches[AnyBatch],
        description: object,
        may_collapse: bool = False,
    ) -> None:
        """Train, and raise if that diverges or collapses. `description` names the batches."""
        if not batches:
            return
        device, group = self.context.device, self.context.group
        log, start = self.log or (lambda _: None), time.perf_counter()
        plan = self.plan(math.ceil(_DEFAULT_STEPS / len(batches)))
        log(f"Training on {description}.")
        precision = str(self.dtype).removeprefix("torch.")
        setup = f"{description} ({device.type}, {precision})"
        if self.checkpoint and (done := self.checkpoint.begin(setup)):
            log(f"Resuming after epoch {done:,}.")
        state = self.generator.get_state()
        check_batch = next(iter(batches))
        self.generator.set_state(state)
        untrained, initial = sample_vectors(learner, check_batch, group), _weights(learner)
        bar = progress_bar(self.title, plan.epochs, visible=self.log is not None)
        with reserved_heap(self.context.budget), bar as show:
            callbacks = [_trim_heap, show, *filter(None, [self.callback])]
            self.losses = train(
                learner, batches, plan, self.generator, callbacks, self.checkpoint, group
            )
        trained = sample_vectors(learner, check_batch, group) if self.losses else untrained
        self.health = Health.of(trained, untrained)
        remedy = f"so try a `learning_rate=` below {plan.learning_rate:g}"
        if sign := divergence(self.losses, _weights(learner) - initial, self.health):
            raise TrainingError(f"Training diverged: {sign}, {remedy}.")
        if self.health.collapsed(self.losses) and not may_collapse:
            raise TrainingError(f"Training collapsed: the vectors have {self.health}, {remedy}.")
        log(
            f"Trained {self.title} for {counted(len(self.losses), 'epoch')} in "
            f"{time.perf_counter() - start:.1f} s ({device}, {precision}), "
            f"and it passed the health check: {self.health}."
        )


def _trim_heap(epoch: int, loss: float) -> None:
    """Return the holes that the first steps left in the heap. It costs a step, so it is rare."""
    if epoch in (2, 32, 512, 8192):
        return_freed_memory()


def _weights(module: torch.nn.Module) -> torch.Tensor:
    return torch.cat([weight.detach().ravel() for weight in module.parameters()])
