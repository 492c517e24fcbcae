"""Encode a whole data frame: one encoding for each column, balanced and side by side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np
import pandas as pd

from selfgraph.cells.numbers import as_numbers
from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap, features_of
from selfgraph.features.columns.dates import Dates
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Unusable
from selfgraph.features.columns.numbers import Numbers, each_sample, number_samples
from selfgraph.features.columns.terms import Category, Tags, Terms, Text
from selfgraph.features.columns.vectors import ColumnMatrix, MatrixEncoding, fit_vectors
from selfgraph.features.given import Scaling, check_width, unit_warnings
from selfgraph.features.groups import ColumnGroup
from selfgraph.features.matrices import as_dense, hstack, spaced_rows, sparse_enough
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Graph, Matrix
from selfgraph.graph.features import MATRIX_COLUMN, as_column
from selfgraph.memory import release
from selfgraph.wording import counted, listed

_PERCENT = 0.01
_MIN_UNSEEN_SHARE = 0.1
_LEFT_OUT = {
    "serial": "serial numbers",
    "identifier": "identifiers",
    "ignore": "an unsupported type",
}


@dataclass(frozen=True, eq=False)
class TableEncoder(FeatureMap, kind="table"):
    """Encodes each column by its type, and gives each the same share of a row's squared length."""

    row_wise = True

    columns: list[str] = saved_as("columns")
    """The columns that it reads, in the table's order."""
    encodings: list[Encoding] = saved_as("encodings", Encoding)
    balanced: bool = saved_as("balanced")
    """Whether rows are scaled to a length of about one. They are not if the user set `scaling`."""
    left_out: dict[str, str] = saved_as("left_out")
    """Why each other column is not used."""
    percent: float = saved_as("percent", default=_PERCENT)
    """The number that the text `1%` stands for."""

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        types: Mapping[str, str],
        scaling: Scaling = "auto",
        keep_constant: bool = False,
    ) -> Self:
        """`types` are the schema's. A column that it lacks holds a matrix, as vectors.

        `keep_constant` keeps a category that has one value, as later graphs may have others.
        """
        if frame.iloc[:, :1].isna().any(axis=None) and frame.isna().any().all():
            # Nodes that the table does not list must not make a constant column seem to vary.
            frame = frame.dropna(how="all")
        # A user who sets the scaling has said what to do with numbers of any type.
        numeric = [
            types.get(name) == "number"
            or (scaling != "auto" and dtype.kind in "biuf" and types.get(name) != "category")
            for name, dtype in zip(frame.columns, frame.dtypes, strict=True)
        ]
        samples = number_samples(frame.loc[:, numeric])
        left_out = {name: "blank" for name, sample in samples.items() if not len(sample)}
        filled = {name: sample for name, sample in samples.items() if len(sample)}
        encodings = _fit_numbers(frame, filled, scaling, left_out)
        for name in (name for name in frame.columns if name not in samples):
            with _recording(left_out, [name]):
                kind = types.get(name, "vector")
                encodings.append(_fit_column(frame[name], kind, scaling, keep_constant))
            release()
        left_out = {name: left_out[name] for name in frame.columns if name in left_out}
        columns = [name for name in frame.columns if name not in left_out]
        return cls(columns, encodings, scaling == "auto", left_out)

    @property
    def width(self) -> int:
        """The number of columns that it reads."""
        return len(self.columns)

    @property
    def weight(self) -> int:
        """How many columns the table counts as."""
        return sum(encoding.weight for encoding in self.encodings)

    @property
    def text_columns(self) -> list[str]:
        return [name for each in self.encodings if isinstance(each, Text) for name in each.columns]

    @property
    def column_length(self) -> float:
        """About the length of one column's part of a row."""
        return float(self.weight**-0.5) if self.balanced else 1

    def transform(self, graph: Graph) -> Matrix:
        return self.encode(self._frame(graph))

    def describe(self, graph: Graph) -> str:
        return self.summary(self._frame(graph))

    def problems(self, graph: Graph) -> list[str]:
        return self.frame_problems(self._frame(graph))

    def groups(self, graph: Graph) -> list[ColumnGroup]:
        return self.frame_groups(self._frame(graph))

    def encode(self, frame: pd.DataFrame) -> Matrix:
        frame = self.with_percentages(frame)
        blocks = [encoding.encode(frame) for encoding in self.encodings]
        if self.balanced:
            factor = np.float32(self.column_length)
            for block in blocks:
                block *= factor
        return hstack(blocks)

    def summary(self, frame: pd.DataFrame) -> str:
        frame = self.with_percentages(frame)
        types = {name: text for each in self.encodings for name, text in each.columns.items()}
        gaps = {name: n for each in self.encodings for name, n in each.count_gaps(frame).items()}
        phrases = _grouped(types, "{} as {}")
        if total := sum(gaps.values()):
            phrases.append(f"{counted(total, 'gap')} (blank, or new to the model)")
        if empty := _all_gaps(gaps, frame):
            phrases.append(f"{listed(empty, 10)} with no value that the model can use")
        if changed := self._changed_units(frame):
            phrases.append(f"{listed(changed)} far from the fitted values: check the unit")
        return "; ".join([*phrases, *self.omissions()])

    def frame_problems(self, frame: pd.DataFrame) -> list[str]:
        frame = self.with_percentages(frame)
        sample, empty, unseen = frame.iloc[spaced_rows(len(frame))], [], dict[str, float]()
        for encoding in self.encodings:  # Every row is read only if the sample shows a problem.
            if _all_gaps(encoding.count_gaps(sample), sample):
                empty += _all_gaps(encoding.count_gaps(frame), frame)
            if any(encoding.unseen_shares(sample).values()):
                unseen |= encoding.unseen_shares(frame)
        problems = [
            f"{share:.0%} of the values in {name!r} are new to the model, which takes them as "
            "blank: to use them, fit a new model."
            for name, share in unseen.items()
            if share >= _MIN_UNSEEN_SHARE and name not in empty
        ]
        warning = f"Every value in the columns {listed(empty)} is blank, or new to the model."
        return [warning] * bool(empty) + problems + unit_warnings(self._changed_units(frame))

    def frame_groups(self, frame: pd.DataFrame) -> list[ColumnGroup]:
        first, groups = self.with_percentages(frame.iloc[:1]), []
        for encoding in self.encodings:
            if isinstance(encoding, Numbers):
                groups += [ColumnGroup(name, 1) for name in encoding.columns]
            else:
                name, *others = encoding.columns
                name += f" … {others[-1]}" if others else ""
                width = encoding.encode(first).shape[1]
                groups.append(ColumnGroup(name, width, isinstance(encoding, MatrixEncoding)))
        return groups

    def omissions(self) -> list[str]:
        """Phrases for the summary: which columns were left out, and why."""
        return _grouped(self.left_out, "{} left out as {}")

    def _changed_units(self, frame: pd.DataFrame) -> list[str]:
        return [name for encoding in self.encodings for name in encoding.changed_units(frame)]

    def _numeric_columns(self) -> list[str]:
        numeric = [each for each in self.encodings if isinstance(each, Numbers | ColumnMatrix)]
        return [name for each in numeric for name in each.columns]

    def with_percentages(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with its numeric text parsed, if `percent` is not what the parser assumes."""
        if self.percent == _PERCENT:
            return frame
        parsed = {}
        for name in self._numeric_columns():
            if frame[name].dtype.kind in "OU":
                text = frame[name].astype("string")
                unit = np.where(text.str.contains("%", na=False), self.percent, 1)
                parsed[name] = unit * as_numbers(text.str.replace("%", ""))
        return frame.assign(**parsed)

    def _frame(self, graph: Graph) -> pd.DataFrame:
        """The graph's node table. If all columns are numbers, a matrix may stand in for it."""
        features = features_of(graph)
        if not isinstance(features, pd.DataFrame):
            if len(self._numeric_columns()) == len(self.columns):
                check_width(features, len(self.columns))
                return pd.DataFrame(as_dense(features), columns=self.columns, copy=False)
            features = as_column(features).to_frame(MATRIX_COLUMN)
        self.check_columns(features, "columns")
        return features

    def check_columns(self, frame: pd.DataFrame, noun: str) -> None:
        if missing := [name for name in self.columns if name not in frame.columns]:
            raise InputError(
                f"The model needs the {noun} {listed(missing)}, which this graph lacks."
            )


def _fit_column(column: pd.Series, kind: str, scaling: Scaling, keep_constant: bool) -> Encoding:
    if kind in _LEFT_OUT:
        raise Unusable(_LEFT_OUT[kind])
    if column.isna().all():
        raise Unusable("blank")
    if kind == "date":
        return Dates.fit(column)
    if kind == "vector":
        return fit_vectors(column, scaling)
    terms: dict[str, type[Terms]] = {"category": Category, "tags": Tags, "text": Text}
    return terms[kind].fit(column, keep_constant)


def _fit_numbers(
    frame: pd.DataFrame, samples: dict[str, Array], scaling: Scaling, left_out: dict[str, str]
) -> list[Encoding]:
    """Encodings for all the numeric columns at once, given a sample of each one's finite values.

    Many sparse columns, or all under a set `scaling`, form one matrix. Each other column gets a
    curve. Columns that are of no use are added to `left_out`.
    """
    matrix = _sparse_columns(samples) if scaling == "auto" else samples
    rest = {name: sample for name, sample in samples.items() if name not in matrix}
    varied = {name: sample for name, sample in each_sample(rest) if (sample != sample[0]).any()}
    encodings: list[Encoding] = [Numbers.fit(varied)] if varied else []
    if matrix:
        with _recording(left_out, list(matrix)):
            encodings.append(ColumnMatrix.fit(frame[list(matrix)], scaling))
    constant = [name for name in rest if name not in varied]
    for name in constant:
        if np.isnan(as_numbers(frame[name])).any():  # A tick, say, tells rows apart by its gaps.
            encodings.append(Category.fit(frame[name]))
        else:
            left_out[name] = CONSTANT
    return encodings


def _sparse_columns(samples: dict[str, Array]) -> dict[str, Array]:
    """The flags and mostly zero columns, if together they make a sparse matrix."""
    density = {name: np.count_nonzero(each) / len(each) for name, each in each_sample(samples)}
    thin = {n: each for n, each in each_sample(samples) if density[n] <= 0.5 or each.max() == 1}
    return thin if thin and sparse_enough(len(thin), fmean(density[name] for name in thin)) else {}


@contextmanager
def _recording(left_out: dict[str, str], names: list[str]) -> Iterator[None]:
    """If these columns turn out to be `Unusable`, record why."""
    try:
        yield
    except Unusable as reason:
        left_out |= dict.fromkeys(names, str(reason))


def _all_gaps(gaps: dict[str, int], frame: pd.DataFrame) -> list[str]:
    rows = len(frame)
    return [name for name, count in gaps.items() if 0 < count == rows]


def _grouped(texts: dict[str, str], form: str) -> list[str]:
    """One phrase for each group of columns that have the same text."""
    groups = defaultdict(list)
    for name, text in texts.items():
        groups[text].append(name)
    return [form.format(listed(names, 10), text) for text, names in groups.items()]
