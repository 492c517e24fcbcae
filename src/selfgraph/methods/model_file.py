"""The model file: safetensors arrays and one JSON description. Opening it runs no code."""

import json
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from selfgraph.errors import InputError
from selfgraph.features import KINDS, FeatureSet
from selfgraph.graph import Array
from selfgraph.io import existing_file, replacing
from selfgraph.methods.task import Task
from selfgraph.training import Health

FORMAT = 3
"""Raise this with any change to what is saved or what it means, and migrate the older files."""

_KEY = "selfgraph_format"


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Everything that a fitted estimator consists of."""

    method: str
    settings: dict[str, Any]
    weights: dict[str, Array]
    features: FeatureSet
    task: Task
    losses: list[float]
    health: Health | None

    def write(self, path: str | PathLike[str]) -> None:
        kinds = {kind: name for name, kind in KINDS.items()}
        arrays = {f"weights.{name}": value for name, value in self.weights.items()}
        parts = []
        for index, part in enumerate(self.features.parts):
            parts.append({"kind": kinds[type(part)]})
            for name, value in vars(part).items():
                if isinstance(value, np.ndarray):
                    arrays[f"features.{index}.{name}"] = value
                else:
                    parts[-1][name] = value
        description = {
            "method": self.method,
            "settings": self.settings,
            "features": parts,
            "task": vars(self.task),
            "losses": self.losses,
            "health": self.health and vars(self.health),
        }
        # An array, because the header's size is limited and a description may list every node.
        text = json.dumps(description, default=_plain)
        arrays["description"] = np.frombuffer(text.encode(), np.uint8)
        with replacing(path) as file:
            file.write(
                save(
                    {k: np.array(v, order="C", copy=None) for k, v in arrays.items()},
                    metadata={_KEY: str(FORMAT)},
                )
            )

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        try:
            with safe_open(existing_file(path), framework="numpy") as file:
                _check_format(path, (file.metadata() or {}).get(_KEY, ""))
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except SafetensorError:
            raise InputError(f"{path} is not a selfgraph model, or it was cut short.") from None
        description = json.loads(arrays["description"].tobytes())
        parts = [
            KINDS[part.pop("kind")](**part, **_group(arrays, f"features.{index}."))
            for index, part in enumerate(description["features"])
        ]
        return cls(
            description["method"],
            {k: tuple(v) if isinstance(v, list) else v for k, v in description["settings"].items()},
            _group(arrays, "weights."),
            FeatureSet(parts),
            Task(**description["task"]),
            description["losses"],
            Health(**description["health"]) if description.get("health") else None,
        )


def _plain(value: object) -> object:
    """A NumPy scalar as a number. A user's module or RandomState is not saved, and becomes null."""
    return value.item() if isinstance(value, np.generic) else None


def _check_format(path: str | PathLike[str], found: str) -> None:
    if not found.isdecimal():
        raise InputError(f"{path} is a safetensors file, but not a selfgraph model.")
    if int(found) > FORMAT:
        raise InputError(
            f"{path} has model format {found}, and this selfgraph reads up to {FORMAT}: "
            "upgrade selfgraph."
        )


def _group(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
