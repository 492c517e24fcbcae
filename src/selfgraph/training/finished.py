"""The results of a fit's long stages, kept on disk so that a resumed run need not repeat them."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from selfgraph.errors import warn
from selfgraph.features.state import State, put_array, take_arrays
from selfgraph.io import replacing
from selfgraph.memory import mapped_input, row_chunks
from selfgraph.parallel import ProcessGroup

_MIN_SECONDS = 30.0  # A quicker stage is computed again, as saving it would slow every run.


@dataclass(eq=False)
class FinishedStages:
    """Each rank keeps its own results in `folder`. With None, nothing is kept."""

    folder: Path | None
    resume: bool
    fingerprint: Callable[[], str]
    """It identifies the data, the settings, the device, the precision and the model format."""
    group: ProcessGroup
    log: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        self._inputs = hashlib.sha256()
        if self.folder is not None and not self.resume:
            discard_stages(self.folder, self.group.rank)

    def depend_on(self, module: torch.nn.Module) -> None:
        """Later results are used again only if this module was fitted to the same values.

        On another CPU, say, an SVD's axes may have other signs.
        """
        for values in module.state_dict().values() if self.folder else ():
            self._inputs.update(values.cpu().numpy().tobytes())

    def run[Result](
        self,
        name: str,
        compute: Callable[[], Result],
        state_of: Callable[[Result], State | None],
        restore: Callable[[State], Result],
    ) -> Result:
        """The saved result if every rank has it, and otherwise a new one."""
        if self.folder is None:
            return compute()
        found = self.resume and self.folder.exists() and self._path(name).exists()
        if all(self.group.all_gather_object(found)):
            if self.log:
                self.log(f"Resuming with the finished stage {name!r}.")
            return restore(_read(self._path(name)))
        start, result = time.monotonic(), compute()
        is_long = self.group.broadcast_object(time.monotonic() - start >= _MIN_SECONDS)
        if is_long and (state := state_of(result)) is not None:
            try:
                _write(self._path(name), state)
            except OSError as error:
                discard_stages(self.folder, self.group.rank)
                warn(f"Could not keep the stage {name!r} in {self.folder}: {error.strerror}.")
        return result

    def _path(self, name: str) -> Path:
        digest = self._inputs.copy()
        digest.update(f"{self.fingerprint()} {name}".encode())
        return Path(self.folder or "", f"rank-{self.group.rank}", f"{digest.hexdigest()[:16]}.json")


def stages_folder(checkpoint: Path) -> Path:
    return Path(f"{checkpoint}.stages")


def discard_stages(folder: Path, rank: int) -> None:
    shutil.rmtree(folder / f"rank-{rank}", ignore_errors=True)
    with suppress(OSError):  # The last rank to get here removes it.
        folder.rmdir()


def _write(path: Path, state: State) -> None:
    """The arrays go first, so that a description on disk shows that they are complete."""
    arrays: dict[str, Any] = {}
    plain = take_arrays(state, "state", arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        with path.with_suffix(f".{name}.npy").open("wb") as file:
            header = np.lib.format.header_data_from_array_1_0(array) | {"fortran_order": False}
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(map(np.ascontiguousarray, row_chunks(array)))
            file.flush()
            os.fsync(file.fileno())
    with replacing(path) as file:
        file.write(
            json.dumps({"state": plain, "arrays": [*arrays]}, default=np.generic.item).encode()
        )


def _read(path: Path) -> State:
    saved = json.loads(path.read_bytes())
    for name in saved["arrays"]:
        array = np.load(path.with_suffix(f".{name}.npy"), mmap_mode="r")
        put_array(saved, name, mapped_input(array))
    return dict(saved["state"])
