"""A run's progress in a file, from which a stopped run goes on to the very same result."""

import time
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

_SECONDS = 2.0
_WORK_PER_SAVE = 30  # Saving takes at most this small a part of the time.


@dataclass
class Progress:
    """All that the loop changes."""

    learner: torch.nn.Module
    optimizer: Adam
    generator: torch.Generator
    group: ProcessGroup
    losses: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    """The weights of the epoch with the lowest loss, if training stops early."""

    def tensors(self) -> dict[str, Tensor]:
        groups: dict[str, Mapping[Any, Tensor]] = {
            "weights": self.learner.state_dict(),
            "best": self.best,
            "generators": dict(enumerate(self.group.all_gather_object(self.generator.get_state()))),
            **{f"adam{i}": state for i, state in enumerate(self.optimizer.state)},
        }
        named = {f"{g}/{k}": v.cpu() for g, group in groups.items() for k, v in group.items()}
        return named | {"losses/": torch.tensor(self.losses, dtype=torch.float64)}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = {"best": {}}
        for name, value in tensors.items():
            owner, key = name.split("/")
            groups.setdefault(owner, {})[key] = value
        self.learner.load_state_dict(groups.pop("weights"))
        self.generator.set_state(groups.pop("generators")[str(self.group.rank)])
        self.best, self.losses = groups.pop("best"), groups.pop("losses")[""].tolist()
        for name, group in groups.items():
            for key, value in group.items():
                self.optimizer.state[int(name.removeprefix("adam"))][key].copy_(value)


class Checkpoint:
    """The first rank keeps the file.

    `fingerprint` stands for the data and the settings. It reads all the data, so a run that ends
    before its first save never calls it.
    """

    def __init__(
        self, path: Path, resume: bool, fingerprint: Callable[[], str], group: ProcessGroup
    ) -> None:
        self.group = group
        self.path, self.fingerprint, self._due = path, fingerprint, time.monotonic() + _SECONDS
        found = self._read() if resume and self.group.rank == 0 and path.exists() else ({}, "")
        if isinstance(found := group.broadcast_object(found), str):
            raise InputError(found)
        self.saved, self.manner = found

    def resumes(self, manner: str) -> bool:
        """Whether there is progress to go on from. `manner` may have changed with the machine."""
        if self.saved and manner != self.manner:
            raise InputError(
                f"{self.path} is from training on {self.manner}, not {manner}: "
                "resume with that run's `device=` and `precision=`."
            )
        self.manner = manner
        return bool(self.saved)

    def save_if_due(self, progress: Progress) -> None:
        start = time.monotonic()
        if not self.group.broadcast(torch.tensor(start >= self._due)):
            return
        tensors = progress.tensors()
        if self.group.rank == 0:
            with replacing(self.path) as file:
                file.write(
                    save(tensors, {"fingerprint": self.fingerprint(), "manner": self.manner})
                )
        self._due = start + max(_SECONDS, _WORK_PER_SAVE * (time.monotonic() - start))

    def _read(self) -> tuple[dict[str, Tensor], str] | str:
        """The tensors and the manner, or else the complaint that every rank is to make."""
        try:
            with safe_open(self.path, framework="pt") as file:
                if (about := file.metadata() or {}).get("fingerprint") == self.fingerprint():
                    names = file.keys()
                    return {name: file.get_tensor(name).clone() for name in names}, about["manner"]
        except SafetensorError:
            return f"{self.path} is not a checkpoint."
        return (
            f"{self.path} is from a run with other data, settings, seed or number of ranks: "
            "repeat that run's command, or start afresh without `resume=True`."
        )
