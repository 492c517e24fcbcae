"""A whole data frame: one encoding for each column, balanced and joined."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

import numpy as np
import pandas as pd

from selfgraph.features.base import FeatureMap, features_of, named_columns
from selfgraph.features.columns.cells import sample_rows
from selfgraph.features.columns.dates import Dates
from selfgraph.features.columns.encoding import Encoding, Keep, Unusable
from selfgraph.features.columns.kinds import fit_column, fit_lone_number
from selfgraph.features.columns.numbers import Numbers
from selfgraph.features.columns.terms import Category, Tags, Text
from selfgraph.features.columns.vectors import Block, SparseVector, Vector
from selfgraph.features.given import Scaling, check_width
from selfgraph.features.matrices import as_dense, joined, sparse_enough
from selfgraph.graph import Array, Graph, Matrix
from selfgraph.memory import release
from selfgraph.wording import counted, listed

_ENCODINGS: dict[str, type[Encoding]] = {
    "numbers": Numbers,
    "block": Block,
    "vector": Vector,
    "sparse vector": SparseVector,
    "dates": Dates,
    "category": Category,
    "tags": Tags,
    "text": Text,
}
"""What the model file calls each encoding."""


@dataclass(frozen=True, eq=False)
class Table(FeatureMap):
    """Every column gets the same share of a row's squared length, which is about one."""

    by_row = True

    names: list[str]
    encodings: list[dict[str, Any]]
    balanced: bool
    """Not under a set `scaling`, which says how long rows are."""
    left_out: dict[str, str]
    """Why each other column is not used."""
    fractions: bool = False
    """Whether `12%` is 0.12. Models of format 2 lack the field, and were fitted to it as 12."""

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        scaling: Scaling,
        keep_constant: bool = False,
        chosen: Collection[str] = (),
    ) -> Self:
        """`keep_constant` keeps a category that has one value, as later graphs may have others.

        The `chosen` columns are used even if they look like serial numbers or identifiers.
        """
        if all(column.hasnans for _, column in frame.items()):
            # Nodes that the table does not list must not make a constant column seem to vary.
            frame = frame.dropna(how="all")
        left_out: dict[str, str] = {}
        found: dict[str, Encoding | Array] = {}
        rows = sample_rows(len(frame))
        for name in frame.columns:
            with _noting(left_out, [name]):
                found[name] = fit_column(
                    frame[name], rows, scaling, Keep(keep_constant, name in chosen)
                )
            release()
        samples = {name: each for name, each in found.items() if isinstance(each, np.ndarray)}
        encodings = _fit_numbers(frame, samples, scaling, left_out)
        encodings += [each for each in found.values() if isinstance(each, Encoding)]
        labels = {kind: label for label, kind in _ENCODINGS.items()}
        saved = [{"encoding": labels[type(each)], **vars(each)} for each in encodings]
        names = [name for name in frame.columns if name not in left_out]
        return cls(names, saved, scaling == "auto", left_out, fractions=True)

    @property
    def columns(self) -> list[str]:
        return self.names

    @property
    def shares(self) -> int:
        return sum(encoding.shares for encoding in self._encodings())

    def transform(self, graph: Graph) -> Matrix:
        return self.encode(self._frame(graph))

    def describe(self, graph: Graph) -> str:
        return self.summary(self._frame(graph))

    def encode(self, frame: pd.DataFrame) -> Matrix:
        frame = self._as_fitted(frame)
        blocks = [encoding.encode(frame) for encoding in self._encodings()]
        if self.balanced:
            for block in blocks:
                block *= np.float32(self.shares**-0.5)
        return joined(blocks)

    def summary(self, frame: pd.DataFrame) -> str:
        encodings, frame = self._encodings(), self._as_fitted(frame)
        kinds = {name: kind for each in encodings for name, kind in each.kinds.items()}
        blanks = {name: n for each in encodings for name, n in each.blanks(frame).items()}
        total = sum(blanks.values())
        gaps = [f"{counted(total, 'gap')} (blank, or new to the model)"] if total else []
        if unused := [name for name, count in blanks.items() if 0 < count == len(frame)]:
            gaps.append(f"{listed(unused, 10)} with no value that the model can use")
        moved = [
            name for each in encodings if isinstance(each, Numbers) for name in each.moved(frame)
        ]
        shifts = [f"{listed(moved)} far from the fitted values: check the unit"] if moved else []
        return "; ".join([*_grouped(kinds, "{} as {}"), *gaps, *shifts, *self.omissions()])

    def omissions(self) -> list[str]:
        return _grouped(self.left_out, "{} left out as {}")

    def _encodings(self) -> list[Encoding]:
        saved = map(dict, self.encodings)
        return [_ENCODINGS[fields.pop("encoding")](**fields) for fields in saved]

    def _as_fitted(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.fractions:
            return frame
        numeric = [each for each in self._encodings() if isinstance(each, Numbers | Block)]
        text = [name for each in numeric for name in each.kinds if frame[name].dtype.kind in "OU"]
        bare = {name: frame[name].astype("string").str.replace("%", "") for name in text}
        return frame.assign(**bare)

    def _frame(self, graph: Graph) -> pd.DataFrame:
        features = features_of(graph)
        numeric = all(isinstance(each, Numbers | Block) for each in self._encodings())
        if numeric and not isinstance(features, pd.DataFrame):
            check_width(features, len(self.names))
            return pd.DataFrame(as_dense(features), columns=self.names, copy=False)
        return named_columns(graph, self.names)


def _fit_numbers(
    frame: pd.DataFrame, samples: dict[str, Array], scaling: Scaling, left_out: dict[str, str]
) -> list[Encoding]:
    """One block, if there is cause for one, and a curve for each other column."""
    block = _sparse_columns(samples) if scaling == "auto" else dict(samples)
    rest = {name: sample for name, sample in samples.items() if name not in block}
    varied = {name: sample for name, sample in rest.items() if np.ptp(sample)}
    encodings: list[Encoding] = [Numbers.fit(varied)] if varied else []
    if block:
        with _noting(left_out, list(block)):
            encodings.append(Block.fit(frame[list(block)], scaling))
    for name in (name for name in rest if name not in varied):
        with _noting(left_out, [name]):
            encodings.append(fit_lone_number(frame[name]))
    return encodings


def _sparse_columns(samples: dict[str, Array]) -> dict[str, Array]:
    """Flags and mostly empty columns, if they are many and sparse. An age among them stays out."""
    used = {name: np.count_nonzero(sample) / len(sample) for name, sample in samples.items()}
    thin = {name: each for name, each in samples.items() if used[name] <= 0.5 or each.max() == 1}
    return thin if thin and sparse_enough(len(thin), fmean(map(used.__getitem__, thin))) else {}


@contextmanager
def _noting(left_out: dict[str, str], names: list[str]) -> Iterator[None]:
    try:
        yield
    except Unusable as reason:
        left_out |= dict.fromkeys(names, str(reason))


def _grouped(kinds: dict[str, str], form: str) -> list[str]:
    groups = defaultdict(list)
    for name, kind in kinds.items():
        groups[kind].append(name)
    return [form.format(listed(names, 10), kind) for kind, names in groups.items()]
