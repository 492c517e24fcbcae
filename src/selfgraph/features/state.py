"""How a fitted part becomes plain data for the model file, and is made again from it."""

from dataclasses import Field, field, fields
from typing import Any, ClassVar, Self

import numpy as np

from selfgraph.arrays import Array
from selfgraph.errors import InputError

type State = dict[str, Any]
"""JSON values, NumPy arrays and the states of other parts, by their names in the file."""

_CLASSES: dict[str, type[Saved]] = {}


def saved_as(key: str, part: type[Saved] | None = None, **options: Any) -> Any:
    """A dataclass field that the file calls `key`, whatever the attribute is named.

    If it holds another part, or a list of them, `part` is their base class.
    """
    return field(metadata={"key": key, "part": part}, **options)


class Saved:
    """A dataclass whose `saved_as` fields are its state. The file calls the class its `kind`.

    Classes and attributes can be renamed freely. A new key, or a new meaning for one, needs a
    new format and a step in `methods/migrations.py`.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str = "") -> None:
        super().__init_subclass__()
        if kind:
            cls.kind, _CLASSES[kind] = kind, cls

    def state(self) -> State:
        if type(self) not in _CLASSES.values():
            raise TypeError(f"{type(self).__name__} needs a `kind` of its own to be saved.")
        state: State = {"kind": self.kind}
        for name, key, part in _saved_fields(type(self)):
            value = getattr(self, name)
            if part and value is not None:
                value = [each.state() for each in value] if type(value) is list else value.state()
            state[key] = value
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """An instance of the subclass that the state names."""
        if state["kind"] not in _CLASSES:
            raise InputError(
                f"This model has a part of the unknown kind {state['kind']!r}: upgrade selfgraph, "
                "or import the code that defines it."
            )
        subclass, values = _CLASSES[state["kind"]], {}
        if not issubclass(subclass, cls):
            raise TypeError(f"{subclass.kind!r} is not a kind of {cls.__name__}.")
        for name, key, part in _saved_fields(subclass):
            value = state[key]
            if part and value is not None:
                read = part.from_state
                value = list(map(read, value)) if type(value) is list else read(value)
            values[name] = value
        return subclass(**values)


def take_arrays(state: Any, path: str, arrays: dict[str, Array]) -> Any:
    """A copy of `state` with nulls for its arrays, which go into `arrays` under their paths."""
    if isinstance(state, np.ndarray):
        arrays[path] = state
        return None
    if isinstance(state, dict):
        return {key: take_arrays(value, f"{path}.{key}", arrays) for key, value in state.items()}
    if isinstance(state, list) and state and isinstance(state[0], dict):
        return [take_arrays(part, f"{path}.{index}", arrays) for index, part in enumerate(state)]
    return state


def put_array(state: Any, path: str, array: Array) -> None:
    *steps, last = path.split(".")
    for step in steps:
        state = state[int(step) if isinstance(state, list) else step]
    state[last] = array


def _saved_fields(cls: type[Saved]) -> list[tuple[str, str, Any]]:
    marked = [each for each in fields(cls) if each.metadata]
    return [(each.name, each.metadata["key"], each.metadata["part"]) for each in marked]
