"""The common probe on a user's own labels, which may be few, uneven or of any kind."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.evaluation.checks.targets import Target
from selfgraph.evaluation.common import linear, probe
from selfgraph.evaluation.common.clusters import agreement, cluster_scores
from selfgraph.evaluation.common.probe import Scores
from selfgraph.evaluation.common.rows import prepared
from selfgraph.graph import Array
from selfgraph.split import Split

MOST_ROWS = 100_000
"""More labelled rows than this change no score by much, so a sample of them is scored."""

_FEWEST_FOR_FOLDS = 40


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores any vectors on one target. A seed gives the same split whatever the vectors are."""

    target: Target
    of_graphs: bool = False
    train_share: float = 0.6
    folds: bool = True
    """Whether classes of whole graphs get the SVM's ten folds, which take seconds."""

    def __post_init__(self) -> None:
        if not 0 < self.train_share < 1:
            raise InputError(f"train_share must be between 0 and 1, not {self.train_share!r}.")
        if (count := len(self.target.rows)) < 3:
            raise InputError(f"A score needs three labelled vectors or more, not {count}.")

    def scores(self, vectors: Array, seeds: Iterable[int]) -> list[Scores]:
        """Each seed's. `vectors` has a row for each of the target's rows."""
        task, values = self.target.task, self.target.values
        # A row's length often carries a quantity, so regression keeps it.
        inputs = prepared(vectors, unit=not self.of_graphs and task != "regression")
        if task == "clustering":
            return [_unsplit(cluster_scores(inputs, values, seed)) for seed in seeds]
        if self._uses_folds:
            return self._probe(*probe.graph_model(inputs, values), seeds)
        return self._probe(linear.ridge if task == "regression" else linear.logistic, inputs, seeds)

    def trivial(self, seeds: Iterable[int]) -> list[Scores]:
        """The scores without vectors: the commonest class or labels, the mean, random clusters."""
        values = self.target.values
        if self.target.task != "clustering":
            return self._probe(linear.constant, np.empty((len(values), 0)), seeds)
        shuffled = (np.random.default_rng(seed).permutation(values) for seed in seeds)
        return [_unsplit(agreement(values, clusters)) for clusters in shuffled]

    def describe(self) -> str:
        if self.target.task == "clustering":
            return "k-means, with as many clusters as classes"
        if self._uses_folds:
            return "a linear SVM over ten folds"
        model = "ridge" if self.target.task == "regression" else "logistic"
        split = self._split(0)
        return (
            f"{model} regression, with {len(split.train):,} rows to train, "
            f"{len(split.validation):,} to validate and {len(split.test):,} to test"
        )

    @property
    def validated(self) -> int:
        """How many rows a validation score rests on."""
        whole = self._uses_folds or self.target.task == "clustering"
        return len(self.target.rows) if whole else max(len(self._split(0).validation), 1)

    @property
    def _uses_folds(self) -> bool:
        suits = _FEWEST_FOR_FOLDS <= len(self.target.rows) <= probe.MOST_FOR_SVM
        return self.folds and self.of_graphs and self.target.task == "classification" and suits

    def _probe(self, model: linear.Model, inputs: Array, seeds: Iterable[int]) -> list[Scores]:
        values = self.target.values
        wanted = probe.metrics_for(values)
        if self._uses_folds:
            return [probe.probe_folds(model, inputs, values, seed, wanted) for seed in seeds]
        splits = map(self._split, seeds)
        return [probe.probe_split(model, inputs, values, split, wanted) for split in splits]

    def _split(self, seed: int) -> Split:
        """By class. Its first row trains, its second tests and its third validates."""
        values = self.target.values
        classes = values if self.target.task == "classification" else np.zeros(len(values), int)
        order = np.random.default_rng(seed).permutation(len(classes))
        ranks = np.empty_like(order)
        ranks[order] = pd.Series(order).groupby(classes[order]).cumcount()
        sizes = np.bincount(classes)[classes]
        share = min(self.train_share, (1 - self.train_share) / 2)
        train = np.round(self.train_share * sizes).clip(1, np.maximum(sizes - 2, 1))
        validation = np.minimum(np.round(share * sizes).clip(1), sizes - train - 1)
        parts = (ranks >= train).astype(int) + (ranks >= train + validation.clip(0))
        return Split(*(np.flatnonzero(parts == part) for part in range(3)))


def _unsplit(scores: dict[str, float]) -> Scores:
    """Clustering fits nothing to the labels, so all the rows both validate and test."""
    return {name: {"test": score, "validation": score} for name, score in scores.items()}


def over_seeds(runs: list[Scores]) -> pd.DataFrame:
    """For each metric, the mean test `score`, its `std`, and the same two on validation."""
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
        raise InputError(f"seeds must be 1 or more, not {seeds!r}.")
    return range(seeds)
