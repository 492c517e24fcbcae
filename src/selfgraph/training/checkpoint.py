"""Checkpoints, from which a stopped run resumes to exactly the result of an unbroken one."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.io import replacing
from selfgraph.parallel import ProcessGroup
from selfgraph.training.adam import Adam

_MIN_INTERVAL = 2.0  # Seconds between saves.
_WORK_PER_SAVE = 30  # After a save, training runs for this many times as long as the save took.


@dataclass
class TrainingState:
    """Everything that the training loop changes."""

    learner: torch.nn.Module
    optimizer: Adam
    generator: torch.Generator
    losses: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    """The weights of the epoch with the lowest loss, if training may stop early."""

    def tensors(self, group: ProcessGroup) -> dict[str, Tensor]:
        """The state as tensors named "section/key", with every rank's generator."""
        sections: dict[str, Mapping[Any, Tensor]] = {
            "weights": self.learner.state_dict(),
            "best": self.best,
            "losses": {"": torch.tensor(self.losses, dtype=torch.float64)},
            "generators": dict(enumerate(group.all_gather_object(self.generator.get_state()))),
            **{f"adam {index}": state for index, state in enumerate(self.optimizer.state)},
        }
        return {f"{s}/{k}": v.cpu() for s, section in sections.items() for k, v in section.items()}

    def restore(self, tensors: dict[str, Tensor], group: ProcessGroup) -> None:
        sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for name, value in tensors.items():
            section, key = name.split("/")
            sections[section][key] = value
        self.learner.load_state_dict(sections["weights"])
        self.generator.set_state(sections["generators"][str(group.rank)])
        self.best, self.losses = sections["best"], sections["losses"][""].tolist()
        for index, state in enumerate(self.optimizer.state):
            for key, value in state.items():
                value.copy_(sections[f"adam {index}"][key])


class Checkpoint:
    """A file with a run's training state. Rank 0 reads and writes it.

    `fingerprint` identifies the data and the settings. It reads all the data, so it is called
    only when there is something to save or to resume.
    """

    def __init__(
        self, path: Path, resume: bool, fingerprint: Callable[[], str], group: ProcessGroup
    ) -> None:
        self.path, self.fingerprint, self.group = path, fingerprint, group
        self._due = time.monotonic() + _MIN_INTERVAL
        found = self._read() if resume and group.rank == 0 and path.exists() else ({}, "")
        if isinstance(found := group.broadcast_object(found), InputError):
            raise found
        self.saved, self.setup = found

    def begin(self, setup: str) -> int:
        """Record the strategy, device and precision, and return the number of epochs saved."""
        if self.saved and setup != self.setup:
            raise InputError(
                f"{self.path} is from training on {self.setup}, not {setup}: "
                "resume with that run's `device=` and `precision=`."
            )
        self.setup = setup
        return len(self.saved.get("losses/", ()))

    def save_if_due(self, state: TrainingState) -> None:
        start = time.monotonic()
        if not self.group.broadcast(torch.tensor(start >= self._due)):
            return
        tensors = state.tensors(self.group)
        if self.group.rank == 0:
            with replacing(self.path) as file:
                file.write(save(tensors, {"run": self.fingerprint(), "setup": self.setup}))
        self._due = start + max(_MIN_INTERVAL, _WORK_PER_SAVE * (time.monotonic() - start))

    def _read(self) -> tuple[dict[str, Tensor], str] | InputError:
        """The tensors and the setup. An error is returned, so that every rank can raise it."""
        try:
            with safe_open(self.path, framework="pt") as file:
                if (metadata := file.metadata() or {}).get("run") == self.fingerprint():
                    names = file.keys()
                    return {n: file.get_tensor(n).clone() for n in names}, metadata["setup"]
        except SafetensorError:
            return InputError(f"{self.path} is not a checkpoint.")
        return InputError(
            f"{self.path} is from a run with other data, settings, seed, number of ranks or "
            "version of selfgraph: repeat that run, or start afresh without `resume=True`."
        )
