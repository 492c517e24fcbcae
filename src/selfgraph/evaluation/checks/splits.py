"""Splits that test on other scaffolds, other groups or later times than they train on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd

from selfgraph.cells.dates import as_times
from selfgraph.errors import InputError
from selfgraph.evaluation.checks.targets import Target
from selfgraph.graph import Array
from selfgraph.io.formats.molecules import parsed_molecules
from selfgraph.schema import Column
from selfgraph.split import Split
from selfgraph.wording import counted, listed

type SplitKind = Literal["random", "scaffold", "group", "time"]

_MIN_SCAFFOLDS = 10  # With fewer, a score says more about the split than about the vectors.


def check_split(split: str | None, column: Column | None, task: str | None) -> None:
    if split not in (None, *(kinds := get_args(SplitKind.__value__))):
        raise InputError(f"There is no split {split!r}; choose from {listed(kinds)}.")
    if split in ("group", "time") and column is None:
        raise InputError(f"`split={split!r}` needs `split_column=`, which has each row's {split}.")
    if split not in ("group", "time") and column is not None:
        raise InputError("`split_column=` needs `split='group'` or `split='time'`.")
    if split not in (None, "random") and task in ("clustering", "links"):
        raise InputError(f"`split={split!r}` does not apply to `task={task!r}`.")


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits rows so that those with the same key stay together."""

    keys: Array
    """For each vector, its group's number or its time's rank. It is −1 if that is unknown."""
    name: str
    """What the keys are, for the summary."""
    in_order: bool = False
    """Whether lower keys train and higher ones test. Otherwise the seed decides."""
    optional: bool = False
    """Whether to split at random instead if there are few keys, as nobody asked for this one."""

    @classmethod
    def of(
        cls, split: str | None, column: Column | None, values: pd.Series | None, count: int
    ) -> Self | None:
        """None stands for a random split.

        `values` are the column's, or else SMILES, and are indexed by rows of the `count` vectors.
        """
        if split == "scaffold" and values is None:
            raise InputError(
                "`split='scaffold'` needs molecules: give labels that have a column of SMILES, or "
                "a collection that was read from SMILES or an SDF file."
            )
        if values is None or split == "random" or (split is None and not find_spec("rdkit")):
            return None
        values = values.dropna().infer_objects()
        values = values[~values.index.duplicated()]  # An id may have a row for each of its labels.
        keys: Array = np.full(count, -1)
        keys[values.index] = _keys(split, column, values)
        name = "scaffold" if column is None else repr(column)
        return cls(keys, name, in_order=split == "time", optional=split is None)

    def prepare(self, target: Target) -> tuple[Target, Self | None]:
        """The target's rows that can be split, and this splitter unless it gives way to chance."""
        keys: Array = self.keys[target.rows]
        known, distinct = keys >= 0, len(np.unique(keys[keys >= 0]))
        if self.optional and (distinct < _MIN_SCAFFOLDS or np.mean(known) < 0.5):
            note = f"The split is random, as there are only {counted(distinct, 'scaffold')}."
            return replace(target, notes=[*target.notes, note]), None
        if distinct < 3:
            raise InputError(
                f"A split by {self.name} needs three different ones or more among the labelled "
                f"rows, not {distinct}."
            )
        if not known.all():
            note = f"Left out {counted((~known).sum(), 'labelled row')} with no {self.name}."
            rows, values, notes = target.rows[known], target.values[known], [*target.notes, note]
            target = replace(target, rows=rows, values=values, notes=notes)
        return target, self

    def split(self, rows: Array, shares: Array, seed: int) -> Split:
        """Positions in `rows`, in parts as near to the three `shares` as whole groups allow."""
        _, groups, sizes = np.unique(self.keys[rows], return_inverse=True, return_counts=True)
        wanted = shares * len(rows)
        parts = _in_order(sizes, wanted) if self.in_order else _shuffled(sizes, wanted, seed)
        return Split(*(np.flatnonzero(parts[groups] == part) for part in range(3)))

    def describe(self) -> str:
        return f"split by {self.name}" + ", the earliest to train" * self.in_order


def scaffolds(smiles: Any) -> Iterator[str | None]:
    """Each molecule's Bemis-Murcko scaffold: "" if it has no ring, and None if it is unreadable."""
    for molecule in parsed_molecules(smiles):
        from rdkit import Chem  # Only now is it known to be installed.

        # Unlike `MurckoScaffoldSmiles`, this takes unusual valences.
        core = Chem.MurckoDecompose(molecule)
        core.UpdatePropertyCache(strict=False)
        yield Chem.MolToSmiles(core, isomericSmiles=False) if molecule.GetNumAtoms() else None


def _keys(split: str | None, column: Column | None, values: pd.Series) -> Array:
    if split == "time":
        try:
            return pd.factorize(as_times(values.rename(column)), sort=True)[0]
        except (ValueError, TypeError) as error:
            raise InputError(f"A time split needs dates or numbers in {column!r}.") from error
    groups = values.astype(str) if split == "group" else pd.Series([*scaffolds(values)])
    return pd.factorize(groups)[0]


def _in_order(sizes: Array, wanted: Array) -> Array:
    """Each group's part. No part is empty."""
    middles: Array = sizes.cumsum() - sizes / 2
    first, second = middles.searchsorted(wanted.cumsum()[:2]).tolist()
    first = min(max(first, 1), len(sizes) - 2)
    cuts = [first, min(max(second, first + 1), len(sizes) - 1)]
    return np.searchsorted(cuts, np.arange(len(sizes)), side="right")


def _shuffled(sizes: Array, wanted: Array, seed: int) -> Array:
    """Each group's part: in turn, each joins the one that lacks the most rows. None is empty."""
    order: Array = np.random.default_rng(seed).permutation(len(sizes))
    # A group that would fill much of a held-out part goes first, and so it mostly trains.
    large: Array = sizes * (2 * sizes > wanted[1:].min())
    order = order[np.argsort(-large[order], kind="stable")]
    parts, lacking, empty = np.empty_like(sizes), wanted.tolist(), [0, 1, 2]
    for done, group in enumerate(order):
        choices = empty if len(order) - done <= len(empty) else range(3)
        parts[group] = part = max(choices, key=lacking.__getitem__)
        lacking[part] -= sizes[group]
        empty = [each for each in empty if each != part]
    return parts
