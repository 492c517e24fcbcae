"""The model file: safetensors arrays and one JSON description. Opening it runs no code."""

import json
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open

from selfgraph.errors import InputError
from selfgraph.features import FeatureSet
from selfgraph.features.state import State, put_array, take_arrays
from selfgraph.graph import Array
from selfgraph.io import existing_file
from selfgraph.methods.array_file import read_arrays, write_arrays
from selfgraph.methods.migrations import FORMAT, migrate
from selfgraph.methods.snapshot import Snapshot
from selfgraph.methods.space import Space
from selfgraph.methods.task import Task
from selfgraph.schema import Schema
from selfgraph.training import Health

_FORMAT_KEY = "selfgraph_format"
_HEALTH_KEYS = ("spread", "rank", "untrained_spread", "untrained_rank")


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Everything that a fitted estimator consists of."""

    method: str
    settings: dict[str, Any]
    architecture: State | None
    """The default model's stages. Other methods' networks are built again from their settings."""
    weights: dict[str, Array]
    schema: Schema
    features: FeatureSet
    task: Task
    losses: list[float]
    health: Health | None
    space: Space | None
    """Formats before 5 have neither this nor a snapshot."""
    snapshot: Snapshot | None

    def write(self, path: str | PathLike[str]) -> None:
        description = {
            "method": self.method,
            "settings": self.settings,
            "architecture": self.architecture,
            "schema": self.schema.to_dict(),
            "features": self.features.state(),
            "task": self.task.state(),
            "losses": self.losses,
            "health": self.health and {key: getattr(self.health, key) for key in _HEALTH_KEYS},
            "space": self.space and self.space.state(),
            "snapshot": self.snapshot and self.snapshot.state(),
        }
        write_model(path, description, self.weights)

    @classmethod
    def of(cls, description: State, weights: dict[str, Array]) -> Self:
        """From what `read_model` returns."""
        health, space, snapshot = (description[key] for key in ("health", "space", "snapshot"))
        return cls(
            description["method"],
            description["settings"],
            description["architecture"],
            weights,
            Schema.from_dict(description["schema"]),
            FeatureSet.from_state(description["features"]),
            Task.from_state(description["task"]),
            description["losses"],
            health and Health(**{key: health[key] for key in _HEALTH_KEYS}),
            space and Space.from_state(space),
            snapshot and Snapshot.from_state(snapshot),
        )


def write_model(path: str | PathLike[str], description: State, weights: dict[str, Array]) -> None:
    """The description has the `method`, its `settings`, and whatever else that method needs."""
    arrays = {f"weights.{name}": value for name, value in weights.items()}
    plain = {key: take_arrays(part, key, arrays) for key, part in description.items()}
    # An array, because the header's size is limited and a description may list every node.
    arrays["description"] = np.frombuffer(json.dumps(plain, default=_as_json).encode(), np.uint8)
    write_arrays(path, arrays, {_FORMAT_KEY: str(FORMAT)})


def read_model(path: str | PathLike[str]) -> tuple[State, dict[str, Array]]:
    """The description and the weights, migrated to the current format."""
    try:
        with safe_open(existing_file(path), framework="numpy") as file:
            version = _check_format(path, (file.metadata() or {}).get(_FORMAT_KEY, ""))
        arrays = read_arrays(existing_file(path))
    except SafetensorError:
        raise InputError(f"{path} is not a selfgraph model, or it was cut short.") from None
    description, weights = json.loads(arrays.pop("description").tobytes()), {}
    for name, array in arrays.items():
        if name.startswith("weights."):
            weights[name.removeprefix("weights.")] = array
        else:
            put_array(description, name, array)
    migrate(description, weights, version)
    settings = description["settings"].items()
    description["settings"] = {k: tuple(v) if isinstance(v, list) else v for k, v in settings}
    return description, weights


def _as_json(value: object) -> object:
    """A NumPy scalar as a number. A user's module or RandomState is not saved, and becomes null."""
    return value.item() if isinstance(value, np.generic) else None


def _check_format(path: str | PathLike[str], found: str) -> int:
    if not found.isdecimal() or int(found) < 1:
        raise InputError(f"{path} is a safetensors file, but not a selfgraph model.")
    if int(found) > FORMAT:
        raise InputError(
            f"{path} has model format {found}, and this selfgraph reads up to {FORMAT}: "
            "upgrade selfgraph."
        )
    return int(found)
