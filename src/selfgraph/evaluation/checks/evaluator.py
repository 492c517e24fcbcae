"""The common probe on a user's own labels, which may be few, imbalanced or of any task."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pyarrow import cpu_count

from selfgraph.errors import InputError
from selfgraph.evaluation.checks import softmax
from selfgraph.evaluation.checks.splits import Splitter
from selfgraph.evaluation.checks.targets import Target
from selfgraph.evaluation.common import linear, probe
from selfgraph.evaluation.common.clusters import cluster_scores, nmi_and_ari
from selfgraph.evaluation.common.probe import Scores
from selfgraph.evaluation.common.scaling import center_and_scale
from selfgraph.graph import Array
from selfgraph.split import Split

MAX_ROWS = 100_000
"""More labelled rows than this change no score by much, so a sample of them is scored."""

SEEDS, TRAIN_SHARE = 5, 0.6
"""The defaults of `evaluate`, which the report shares so that its scores are the same."""

_MIN_ROWS_FOR_FOLDS = 40
_BYTES_PER_OUTPUT = 32  # A row's logit for one class at each C, and a copy.


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Scores any vectors on one target. A seed gives the same split whatever the vectors are."""

    target: Target
    graph_level: bool = False
    """Whether each vector is of a whole graph."""
    train_share: float = TRAIN_SHARE
    splitter: Splitter | None = None
    """Without one, splits are random."""

    @classmethod
    def of(
        cls, target: Target, graph_level: bool, train_share: float, splitter: Splitter | None
    ) -> Self:
        """The evaluator for those of the target's rows that can be split, or a sample of them."""
        if splitter is not None:
            target, splitter = splitter.prepare(target)
        return cls(target.sample(MAX_ROWS), graph_level, train_share, splitter=splitter)

    def __post_init__(self) -> None:
        if not 0 < self.train_share < 1:
            raise InputError(f"`train_share=` must be between 0 and 1, not {self.train_share!r}.")
        if (count := len(self.target.rows)) < 3:
            raise InputError(f"A score needs three labelled vectors or more, not {count}.")

    def scores(self, vectors: Array, seeds: Iterable[int]) -> list[Scores]:
        """The scores for each seed. `vectors` has a row for each of the target's rows."""
        task, values = self.target.task, self.target.values
        # A row's length often carries a quantity, so regression keeps it.
        inputs = center_and_scale(vectors, normalize=not self.graph_level and task != "regression")
        if task == "clustering":
            return [_without_split(cluster_scores(inputs, values, seed)) for seed in seeds]
        if self._uses_folds:
            return self._probe(*probe.graph_classifier(inputs, values), seeds)
        if task == "classification" and len(values) >= softmax.MIN_ROWS:
            return self._probe(softmax.logistic, inputs, seeds)
        return self._probe(linear.ridge if task == "regression" else linear.logistic, inputs, seeds)

    def memory(self, width: int) -> float:
        """The most bytes that scoring takes, with its rows of vectors that are this wide."""
        task, values = self.target.task, self.target.values
        count, inputs = len(values), 4 * len(values) * width
        if self._uses_folds:  # The Gram matrix, and a fold's parts of it for each thread.
            return 4 * inputs + 8 * count**2 * (1 + 2.3 * min(cpu_count(), 10))
        if task == "clustering":  # K-means centres a copy, and takes its variance.
            return 5.5 * inputs
        if task == "regression":  # Two copies of the training rows in float64, and their Gram's.
            return (3 + 4 * self.train_share) * inputs + 24 * min(count, width) ** 2
        if task == "multi-label":  # A label with gaps keeps its own training rows.
            filled = 1 - np.isnan(values).mean(axis=0)
            copies = 4 + self.train_share * filled[filled < 1].sum()
            return float(copies * inputs + _BYTES_PER_OUTPUT * values.size)
        # The solver for many rows keeps the principal axes, and a history of its steps.
        classes = values.max() + 1
        solver = (count >= softmax.MIN_ROWS) * width * (24 * width + 900 * classes)
        return float(4 * inputs + _BYTES_PER_OUTPUT * count * classes + solver)

    def trivial(self, seeds: Iterable[int]) -> list[Scores]:
        """The scores without vectors: the commonest class or labels, the mean, random clusters."""
        values = self.target.values
        if self.target.task != "clustering":
            return self._probe(linear.trivial, np.empty((len(values), 0)), seeds)
        shuffled = (np.random.default_rng(seed).permutation(values) for seed in seeds)
        return [_without_split(nmi_and_ari(values, clusters)) for clusters in shuffled]

    def describe(self) -> str:
        """The model and the split, as a phrase for a summary."""
        if self.target.task == "clustering":
            return "k-means, with as many clusters as classes"
        if self._uses_folds:
            return "a linear SVM over ten folds"
        model = "ridge" if self.target.task == "regression" else "logistic"
        split = self._split(0)
        return (
            f"{model} regression, with {len(split.train):,} rows to train, "
            f"{len(split.validation):,} to validate and {len(split.test):,} to test"
            + (f", {self.splitter.describe()}" if self.splitter else "")
        )

    @property
    def n_validation(self) -> int:
        """The number of rows that a validation score is computed from."""
        uses_all = self._uses_folds or self.target.task == "clustering"
        return len(self.target.rows) if uses_all else max(len(self._split(0).validation), 1)

    @property
    def test_values(self) -> Array:
        """The labels that the first seed's test score is computed from."""
        values = self.target.values
        return values if self._uses_folds else values[self._split(0).test]

    @property
    def _uses_folds(self) -> bool:
        classifies_graphs = self.graph_level and self.target.task == "classification"
        size_suits = _MIN_ROWS_FOR_FOLDS <= len(self.target.rows) <= probe.MAX_SVM_ROWS
        return not self.splitter and classifies_graphs and size_suits

    def _probe(self, model: linear.Model, inputs: Array, seeds: Iterable[int]) -> list[Scores]:
        values = self.target.values
        scorers = probe.metrics_for(values)
        if self._uses_folds:
            return [probe.cross_validate(model, inputs, values, seed, scorers) for seed in seeds]
        splits = map(self._split, seeds)
        return [probe.score_split(model, inputs, values, split, scorers) for split in splits]

    def _split(self, seed: int) -> Split:
        validation = min(self.train_share, (1 - self.train_share) / 2)
        if self.splitter is None:
            return self._stratified_split(validation, seed)
        shares = np.array([self.train_share, validation, 1 - self.train_share - validation])
        return self.splitter.split(self.target.rows, shares, seed)

    def _stratified_split(self, validation_share: float, seed: int) -> Split:
        """A random split that, unlike `train_test_split`, takes classes of any size.

        A class of one row is only trained on, and a class of two is also tested on.
        """
        values = self.target.values
        classes = values if self.target.task == "classification" else np.zeros(len(values), int)
        order = np.random.default_rng(seed).permutation(len(classes))
        ranks = np.empty_like(order)  # Each row's position within its shuffled class.
        ranks[order] = pd.Series(order).groupby(classes[order]).cumcount()
        sizes = np.bincount(classes)[classes]
        n_train = np.round(self.train_share * sizes).clip(1, np.maximum(sizes - 2, 1))
        n_validation = np.minimum(np.round(validation_share * sizes).clip(1), sizes - n_train - 1)
        parts = (ranks >= n_train).astype(int) + (ranks >= n_train + n_validation.clip(0))
        return Split(*(np.flatnonzero(parts == part) for part in range(3)))


def _without_split(scores: dict[str, float]) -> Scores:
    """Report each score as both test and validation, as clustering fits nothing to the labels."""
    return {name: {"test": score, "validation": score} for name, score in scores.items()}


def mean_and_std(runs: list[Scores]) -> pd.DataFrame:
    """For each metric, the mean test `score` over runs, its `std`, and the same on validation."""
    tests, validations = (
        pd.DataFrame([{metric: run[metric][part] for metric in run} for run in runs])
        for part in ("test", "validation")
    )
    return pd.DataFrame(
        {
            "score": tests.mean(),
            "std": tests.std(ddof=0),
            "validation": validations.mean(),
            "validation_std": validations.std(ddof=0),
        }
    ).rename_axis("metric")


def seed_range(seeds: int) -> range:
    if seeds < 1:
        raise InputError(f"`seeds=` must be 1 or more, not {seeds!r}.")
    return range(seeds)
