"""Turning label columns into targets for a probe, and inferring the task of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.cells.numbers import parse_numbers
from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.wording import counted, listed

type Task = Literal["classification", "multi-label", "regression", "clustering"]

_MAX_INTEGER_CLASSES = 20  # More different integers are a quantity, unless they look like codes.
_MIN_CLASS_SIZE = 3  # A class with fewer rows cannot be in all three parts of a split.
_MAX_CLASSES = 2000
_SEPARATOR = r"[|;,]"


@dataclass(frozen=True, eq=False)
class Target:
    """One thing to predict, with notes for the summary on how it was understood."""

    name: str
    task: Task
    rows: Array
    """The row numbers of the vectors that have a label, in ascending order."""
    values: Array
    """For each of them a class number, a float, or a row of zeros, ones and NaN for unknown."""
    classes: list[str]
    notes: list[str]

    def sample(self, max_rows: int) -> Self:
        """This target on at most `max_rows` random rows, the same ones each time."""
        if len(self.rows) <= max_rows:
            return self
        kept = np.sort(np.random.default_rng(0).choice(len(self.rows), max_rows, replace=False))
        note = f"{self.name!r} is scored on a random {max_rows:,} of its {len(self.rows):,} rows."
        notes = [*self.notes, note]
        return replace(self, rows=self.rows[kept], values=self.values[kept], notes=notes)


def targets_of(labels: pd.DataFrame, ids: Array, task: str | None = None) -> Iterator[Target]:
    """One target for each column, or one multi-label target if all hold only zeros and ones.

    The index of `labels` holds rows of `ids`. Without a `task`, the values decide it.
    """
    if task not in (None, *(tasks := get_args(Task.__value__))):
        raise InputError(f"There is no task {task!r}; choose from {listed(tasks)}.")
    # In the vectors' order, so that the order of the label file changes no score.
    labels = labels.sort_index(kind="stable").dropna(how="all")
    if labels.shape[1] > 1 and task in (None, "multi-label"):
        if all_binary(labels):
            indicators = _one_row_per_id(labels, ids).astype(np.float32)
            return iter([_multi_label_target("labels", indicators, len(ids))])
        if task is not None:
            raise InputError("To be multi-label, several columns must hold only zeros and ones.")
    return (
        _column_target(str(name), column.dropna(), ids, task) for name, column in labels.items()
    )


def all_binary(labels: pd.DataFrame) -> bool:
    return all(column.dropna().isin([0, 1]).all() for _, column in labels.items())


def _column_target(name: str, column: pd.Series, ids: Array, task: Any) -> Target:
    if not len(column):
        raise InputError(f"No vector has a value of {name!r}.")
    if task == "multi-label" or (task is None and holds_lists(column)):
        return _multi_label_target(name, _indicator_matrix(column), len(ids))
    if not pd.api.types.is_scalar(column.iloc[0]):
        raise InputError(f"{name!r} holds lists, so its task is multi-label, not {task}.")
    column = _one_row_per_id(column.to_frame(), ids).iloc[:, 0].infer_objects()
    if column.nunique() < 2:
        raise InputError(f"Every vector with a value of {name!r} has the same one.")
    rows, coverage = column.index.to_numpy(), _describe_coverage(len(column), len(ids))
    if task == "regression" or (task is None and is_quantity(column)):
        _check_finite(name, column)
        note = f"{name!r}: regression on {coverage}."
        return Target(name, "regression", rows, column.to_numpy(np.float64), [], [note])
    codes, classes = _encode_classes(column)
    sizes, task = np.bincount(codes), task or "classification"
    rare = [classes[place] for place in np.flatnonzero(sizes < _MIN_CLASS_SIZE)]
    if len(classes) > _MAX_CLASSES or 2 * (sizes == 1).sum() > len(codes):
        raise InputError(
            f"{name!r} has {len(classes):,} different values in {counted(len(codes), 'row')}, "
            f"which is too many for classes: {listed(classes, 3)}."
        )
    notes = [f"{name!r}: {task} into {len(classes):,} classes, on {coverage}."]
    if rare:
        notes.append(
            f"{name!r}: {len(rare):,} of the classes ({listed(rare, 3)}) with under "
            f"{_MIN_CLASS_SIZE} rows, too rare to be in every part of a split."
        )
    return Target(name, task, rows, codes, classes, notes)


def _check_finite(name: str, column: pd.Series) -> None:
    numbers: Array = column.to_numpy()
    if not (is_numeric := column.dtype.kind in "biuf"):
        numbers = np.asarray(parse_numbers(pa.array(list(map(str, column)))).numbers)
    if len(invalid := column[~np.isfinite(numbers)]) or not is_numeric:
        found = listed((invalid if len(invalid) else column).unique(), 3)
        raise InputError(f"Regression needs finite numbers, and {name!r} has {found}.")


def _encode_classes(column: pd.Series) -> tuple[Array, list[str]]:
    codes, values = pd.factorize(column, sort=True)
    return codes, [_class_name(value) for value in values]


def _class_name(value: object) -> str:
    """A class's name. Missing values turn integers into floats, so 1.0 is named "1"."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _describe_coverage(labelled: int, total: int) -> str:
    rest = f"; the other {total - labelled:,} have no label" if labelled < total else ""
    return f"{counted(labelled, 'vector')}{rest}"


def _one_row_per_id(labels: pd.DataFrame, ids: Array) -> pd.DataFrame:
    """Drop repeated rows, which could land on both sides of a split, and refuse conflicts."""
    if not labels.index.is_unique:
        labels = labels[~labels.reset_index(names="\0row").duplicated().to_numpy()]
    if (conflicts := labels.index[labels.index.duplicated()]).size:
        raise InputError(
            "Some ids have different labels on different rows "
            f"({listed(ids[conflicts.unique()], 3)}): keep one, or pass `task='multi-label'`."
        )
    return labels


def is_quantity(column: pd.Series) -> bool:
    """Whether a column calls for regression: it has fractions, or many different integers.

    Integers that count up from 0 or 1 are taken for class codes.
    """
    if column.dtype.kind not in "iuf" or len(values := column.unique()) <= 2:
        return False
    if (values != np.round(values)).any() or 2 * len(values) > len(column):
        return True
    codes = values.min() in (0, 1) and values.max() <= len(values) <= len(column) / 5
    return len(values) > _MAX_INTEGER_CLASSES and not codes


def holds_lists(column: pd.Series) -> bool:
    """Whether cells are lists, or text that is in brackets or combines a few recurring parts."""
    if column.dtype.kind in "biufM":
        return False
    if not pd.api.types.is_scalar(column.iloc[0]):
        return True
    cells = pd.Series(column.unique()).astype(str)
    if cells.str.fullmatch(r"\[.*\]").all():
        return True
    parts = cells.map(_split_labels)
    alone = {part[0] for part in parts if len(part) == 1}
    combined = {each for part in parts if len(part) > 1 for each in part}
    # "Paris, France" beside "Lyon, France" is one class each: no part ever stands alone.
    recur = 0 < 2 * len(combined) < len(cells) - len(alone)
    return recur or 2 * len(alone & combined) > len(combined)


def _split_labels(cell: Any) -> list[str]:
    if isinstance(cell, str):
        cell = [part.strip(" '\"") for part in re.split(_SEPARATOR, cell.strip("[](){}"))]
    return [_class_name(part) for part in (cell if np.iterable(cell) else [cell]) if part != ""]


def _indicator_matrix(column: pd.Series) -> pd.DataFrame:
    """A 0/1 matrix with a row for each id and a column for each label in its lists or rows."""
    split = cache(_split_labels)  # Most rows repeat another's text.
    parts = column.astype(object).map(
        lambda cell: (split if isinstance(cell, str) else _split_labels)(cell)
    )
    tags = parts.explode().dropna()
    (codes, classes), rows = _encode_classes(tags), column.index.unique()
    if len(classes) > _MAX_CLASSES:
        raise InputError(f"{column.name!r} has {len(classes):,} labels, which is too many.")
    indicators = np.zeros((len(rows), len(classes)), np.float32)
    indicators[rows.get_indexer(tags.index), codes] = 1
    return pd.DataFrame(indicators, rows, classes)


def _multi_label_target(name: str, indicators: pd.DataFrame, total: int) -> Target:
    if not (indicators.max() > indicators.min()).any():
        raise InputError(f"Every vector with a value of {name!r} has the same one.")
    coverage = _describe_coverage(len(indicators), total)
    notes = [f"{name!r}: multi-label with {indicators.shape[1]:,} labels, on {coverage}."]
    if len(rare := indicators.columns[indicators.sum() < _MIN_CLASS_SIZE]):
        notes.append(
            f"{name!r}: {len(rare):,} of them ({listed(rare, 3)}) on under {_MIN_CLASS_SIZE} rows."
        )
    classes = [str(each) for each in indicators.columns]
    return Target(
        name, "multi-label", indicators.index.to_numpy(), indicators.to_numpy(), classes, notes
    )
