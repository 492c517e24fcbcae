"""Types for estimators' settings. Each carries its own rule, and `fit` checks them all."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from os import PathLike
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAliasType,
    get_args,
    get_origin,
    get_type_hints,
)

from numpy.random import RandomState

from selfgraph.errors import InputError
from selfgraph.memory import parse_size


@dataclass(frozen=True)
class Rule:
    """What a setting must be, in words and as a test."""

    description: str
    allows: Callable[[Any], bool]


def number(description: str, low: float, high: float = math.inf, kind: type = Real) -> Rule:
    """A number with low ≤ value < high."""
    return Rule(
        description,
        lambda value: _is_a(kind, value) and low <= value < high,
    )


def _is_a(kind: type, value: object) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def optional(rule: Rule) -> Rule:
    return Rule(f"{rule.description}, or None", lambda value: value is None or rule.allows(value))


def several(
    description: str, each: Callable[[Any], bool], min_length: int, max_length: float = math.inf
) -> Rule:
    """A list or tuple of allowed values."""
    return Rule(
        description,
        lambda values: (
            isinstance(values, list | tuple)
            and min_length <= len(values) <= max_length
            and all(map(each, values))
        ),
    )


_COUNT = number("a whole number of 0 or more", 0, kind=Integral)
_SIZE = number("a whole number of 1 or more", 1, kind=Integral)
_AMOUNT = number("a number of 0 or more", 0)
_RATE = number("a number from 0 to below 1", 0, 1)
_FANOUTS = Rule(
    f"{_SIZE.description} or a list of them",
    lambda value: _SIZE.allows(value) or several("", _SIZE.allows, 1).allows(value),
)
_SEED = Rule(
    f"{_COUNT.description} or a NumPy RandomState",
    lambda value: _COUNT.allows(value) or isinstance(value, RandomState),
)
_FEATURES = Rule(
    "'auto', or any of 'given', 'edges', 'structure', 'roles' and 'degrees' joined by '+'",
    lambda value: (
        value == "auto"
        or {*str(value).split("+")} <= {"given", "edges", "structure", "roles", "degrees"}
    ),
)
_MEMORY = Rule(
    "a size such as '8GB'", lambda value: isinstance(value, str) and bool(parse_size(value))
)
_NAME = Rule("a name", lambda value: isinstance(value, str))
_MODEL = Rule(
    "a model's name or folder",
    lambda value: isinstance(value, PathLike) or (isinstance(value, str) and bool(value.strip())),
)
_EDGE_TYPE = Rule(
    "a relation, or (source type, relation, target type)",
    lambda value: _NAME.allows(value) or several("", optional(_NAME).allows, 3, 3).allows(value),
)
_POSITIVE = number("a number above 0", math.ulp(0))

type Size = Annotated[int, _SIZE]
type Amount = Annotated[float, _AMOUNT]
type Positive = Annotated[float, _POSITIVE]
type Rate = Annotated[float, _RATE]
type OptionalRate = Annotated[float | None, optional(_RATE)]
type OptionalCount = Annotated[int | None, optional(_COUNT)]
type OptionalSize = Annotated[int | None, optional(_SIZE)]
type OptionalAmount = Annotated[float | None, optional(_AMOUNT)]
type Fanouts = Annotated[int | tuple[int, ...] | None, optional(_FANOUTS)]
type Seed = Annotated[int | RandomState | None, optional(_SEED)]
type Memory = Annotated[str | None, optional(_MEMORY)]
type OptionalName = Annotated[str | None, optional(_NAME)]
type TextModel = Annotated[str | PathLike[str] | None, optional(_MODEL)]
type EdgeType = Annotated[str | tuple[str | None, ...] | None, optional(_EDGE_TYPE)]
type FeatureChoice = Annotated[str, _FEATURES]


def refuse(conflicts: dict[str, bool]) -> None:
    """Raise an error with the first message whose condition is true."""
    for message, applies in conflicts.items():
        if applies:
            raise InputError(f"The settings conflict: {message}.")


def check_settings(estimator: Any) -> None:
    """Refuse the first setting that breaks its type's rule, or is not one of its literals."""
    hints = get_type_hints(type(estimator), include_extras=True)
    for field in fields(estimator):
        rule, value = _rule_of(hints[field.name]), getattr(estimator, field.name)
        if rule is not None and not rule.allows(value):
            raise InputError(f"`{field.name}=` must be {rule.description}, not {value!r}.")


def check_size(name: str, value: object) -> None:
    if not _SIZE.allows(value):
        raise InputError(f"`{name}=` must be {_SIZE.description}, not {value!r}.")


def _rule_of(hint: Any) -> Rule | None:
    if isinstance(hint, TypeAliasType):
        return _rule_of(hint.__value__)
    if get_origin(hint) is Annotated:
        rule: Rule = get_args(hint)[1]
        return rule
    if get_origin(hint) is Literal or hint is bool:
        choices = _choices(hint) or [True, False]
        return Rule(f"one of {', '.join(map(repr, choices))}", lambda value: value in choices)
    return None


def _choices(literal: Any) -> list[Any]:
    """The values of a `Literal`, which may hold aliases of other ones."""
    values = get_args(literal)
    nested = (_choices(v.__value__) if isinstance(v, TypeAliasType) else [v] for v in values)
    return [choice for each in nested for choice in each]
