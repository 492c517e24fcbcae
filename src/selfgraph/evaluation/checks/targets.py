"""What a set of labels asks of a probe: a class, several labels or a number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.spelling import parse_numbers
from selfgraph.wording import counted, listed

Task: TypeAlias = Literal["classification", "multi-label", "regression", "clustering"]

_FEW = 20  # Up to this many different integers are classes.
_RARE = 3  # A class with fewer rows cannot be in all three parts of a split.
_MOST_CLASSES = 2000
_SEPARATOR = r"[|;,]"


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    task: Task
    rows: Array
    """Which vectors have this label."""
    values: Array
    """For each of them a class number, a float, or a row of zeros, ones and NaN for unknown."""
    classes: list[str]
    notes: list[str]

    def sample(self, most: int) -> Self:
        """At most this many rows, the same ones each time."""
        if len(self.rows) <= most:
            return self
        kept = np.sort(np.random.default_rng(0).choice(len(self.rows), most, replace=False))
        note = f"{self.name!r} is scored on a random {most:,} of its {len(self.rows):,} rows."
        notes = [*self.notes, note]
        return replace(self, rows=self.rows[kept], values=self.values[kept], notes=notes)


def targets_of(labels: pd.DataFrame, ids: Array, task: str | None = None) -> Iterator[Target]:
    """One target for each column, or one for them all if they are flags.

    The index of `labels` holds rows of `ids`. Without a `task`, the values decide it.
    """
    if task not in (None, *get_args(Task)):
        raise InputError(f"There is no task {task!r}; choose from {listed(get_args(Task))}.")
    # In the vectors' order, so that the order of the label file changes no score.
    labels = labels.sort_index(kind="stable").dropna(how="all")
    if labels.shape[1] > 1 and task in (None, "multi-label"):
        if are_flags(labels):
            marks = _once(labels, ids).astype(np.float32)
            return iter([_multi_label("labels", marks, len(ids))])
        if task is not None:
            raise InputError("To be multi-label, several columns must hold only zeros and ones.")
    return (_target(str(name), column.dropna(), ids, task) for name, column in labels.items())


def are_flags(labels: pd.DataFrame) -> bool:
    return all(column.dropna().isin([0, 1]).all() for _, column in labels.items())


def _target(name: str, column: pd.Series, ids: Array, task: Any) -> Target:
    if not len(column):
        raise InputError(f"No vector has a value of {name!r}.")
    if task == "multi-label" or (task is None and _holds_lists(column)):
        return _multi_label(name, _marks(column), len(ids))
    if not pd.api.types.is_scalar(column.iloc[0]):
        raise InputError(f"{name!r} holds lists, so its task is multi-label, not {task}.")
    column = _once(column.to_frame(), ids).iloc[:, 0].infer_objects()
    if column.nunique() < 2:
        raise InputError(f"Every vector with a value of {name!r} has the same one.")
    rows, share = column.index.to_numpy(), _share(len(column), len(ids))
    if task == "regression" or (task is None and _is_quantity(column)):
        _check_finite(name, column)
        note = f"{name!r}: regression on {share}."
        return Target(name, "regression", rows, column.to_numpy(np.float64), [], [note])
    codes, classes = _classes(column)
    sizes, task = np.bincount(codes), task or "classification"
    rare = [classes[place] for place in np.flatnonzero(sizes < _RARE)]
    if len(classes) > _MOST_CLASSES or 2 * (sizes == 1).sum() > len(codes):
        raise InputError(
            f"{name!r} has {len(classes):,} different values in {counted(len(codes), 'row')}, "
            f"which is too many for classes: {listed(classes, 3)}."
        )
    notes = [f"{name!r}: {task} into {len(classes):,} classes, on {share}."]
    if rare:
        notes.append(
            f"{name!r}: {len(rare):,} of the classes ({listed(rare, 3)}) with under {_RARE} rows, "
            "too rare to be in every part of a split."
        )
    return Target(name, task, rows, codes, classes, notes)


def _check_finite(name: str, column: pd.Series) -> None:
    numbers: Array = column.to_numpy()
    if not (is_numeric := column.dtype.kind in "biuf"):
        numbers = np.asarray(parse_numbers(pa.array(list(map(str, column)))).numbers)
    if len(strays := column[~np.isfinite(numbers)]) or not is_numeric:
        found = listed((strays if len(strays) else column).unique(), 3)
        raise InputError(f"Regression needs finite numbers, and {name!r} has {found}.")


def _classes(column: pd.Series) -> tuple[Array, list[str]]:
    codes, values = pd.factorize(column, sort=True)
    return codes, [_name(value) for value in values]


def _name(value: object) -> str:
    """A gap turns a column of integers into floats, so 1.0 is the class 1."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _share(labelled: int, total: int) -> str:
    rest = f"; the other {total - labelled:,} have no label" if labelled < total else ""
    return f"{counted(labelled, 'vector')}{rest}"


def _once(labels: pd.DataFrame, ids: Array) -> pd.DataFrame:
    """Each id's one row. A row that is repeated must not land on both sides of a split."""
    if not labels.index.is_unique:
        labels = labels[~labels.reset_index(names="\0row").duplicated().to_numpy()]
    if (twice := labels.index[labels.index.duplicated()]).size:
        raise InputError(
            f"Some ids have different labels on different rows ({listed(ids[twice.unique()], 3)}): "
            "keep one, or pass --task multi-label."
        )
    return labels


def _is_quantity(column: pd.Series) -> bool:
    """Fractions are; so are many integers, unless they count up from 0 or 1, as codes do."""
    if column.dtype.kind not in "iuf" or len(values := column.unique()) <= 2:
        return False
    if (values != np.round(values)).any() or 2 * len(values) > len(column):
        return True
    codes = values.min() in (0, 1) and values.max() <= len(values) <= len(column) / 5
    return len(values) > _FEW and not codes


def _holds_lists(column: pd.Series) -> bool:
    """Text counts if it is in brackets, or if a few parts recur in many combinations."""
    if column.dtype.kind in "biufM":
        return False
    if not pd.api.types.is_scalar(column.iloc[0]):
        return True
    cells = pd.Series(column.unique()).astype(str)
    if cells.str.fullmatch(r"\[.*\]").all():
        return True
    parts = cells.map(_parts)
    alone = {part[0] for part in parts if len(part) == 1}
    combined = {each for part in parts if len(part) > 1 for each in part}
    # "Paris, France" beside "Lyon, France" is one class each: no part ever stands alone.
    recur = 0 < 2 * len(combined) < len(cells) - len(alone)
    return recur or 2 * len(alone & combined) > len(combined)


def _parts(cell: Any) -> list[str]:
    if isinstance(cell, str):
        cell = [part.strip(" '\"") for part in re.split(_SEPARATOR, cell.strip("[](){}"))]
    return [_name(part) for part in (cell if np.iterable(cell) else [cell]) if part != ""]


def _marks(column: pd.Series) -> pd.DataFrame:
    """A row for each id, from its lists or from its several rows."""
    split = cache(_parts)  # Most rows repeat another's text.
    parts = column.astype(object).map(
        lambda cell: (split if isinstance(cell, str) else _parts)(cell)
    )
    tags = parts.explode().dropna()
    (codes, classes), rows = _classes(tags), column.index.unique()
    if len(classes) > _MOST_CLASSES:
        raise InputError(f"{column.name!r} has {len(classes):,} labels, which is too many.")
    marks = np.zeros((len(rows), len(classes)), np.float32)
    marks[rows.get_indexer(tags.index), codes] = 1
    return pd.DataFrame(marks, rows, classes)


def _multi_label(name: str, marks: pd.DataFrame, total: int) -> Target:
    if not (marks.max() > marks.min()).any():
        raise InputError(f"Every vector with a value of {name!r} has the same one.")
    notes = [
        f"{name!r}: multi-label with {marks.shape[1]:,} labels, on {_share(len(marks), total)}."
    ]
    if len(rare := marks.columns[marks.sum() < _RARE]):
        notes.append(f"{name!r}: {len(rare):,} of them ({listed(rare, 3)}) on under {_RARE} rows.")
    classes = [str(each) for each in marks.columns]
    return Target(name, "multi-label", marks.index.to_numpy(), marks.to_numpy(), classes, notes)
