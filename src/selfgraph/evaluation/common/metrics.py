"""Scores of a model's outputs against the truth, in percent. Higher is better, but for `mae`.

A probe takes hundreds of them, so they skip scikit-learn's checks, which cost more than the sums.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from selfgraph.graph import Array

Metric: TypeAlias = Callable[[Array, Array], float]
"""From the true values and a model's outputs to a score, which is NaN if it is not defined."""


def accuracy(classes: Array, outputs: Array) -> float:
    return 100 * float((outputs.argmax(axis=1) == classes).mean())


def micro_f1(truth: Array, outputs: Array) -> float:
    hits, counts = _hits(truth, outputs)
    return 200 * float(hits.sum() / counts.sum()) if counts.any() else np.nan


def macro_f1(truth: Array, outputs: Array) -> float:
    hits, counts = _hits(truth, outputs)
    return 200 * float((hits[counts > 0] / counts[counts > 0]).mean()) if counts.any() else np.nan


def _hits(truth: Array, outputs: Array) -> tuple[Array, Array]:
    """For each class or label: the right guesses, and the guesses plus the true cases.

    As is usual for graphs, a row with k labels is guessed to have its k likeliest.
    """
    if truth.ndim == 1:
        guesses, count = outputs.argmax(axis=1), outputs.shape[1]
        hits = np.bincount(truth[guesses == truth], minlength=count)
        return hits, np.bincount(np.concatenate([truth, guesses]), minlength=count)
    has = truth == 1
    ranks = np.where(np.isnan(truth), np.inf, -outputs).argsort(axis=1).argsort(axis=1)
    guessed = ranks < has.sum(axis=1, keepdims=True)
    return (has & guessed).sum(axis=0), has.sum(axis=0) + guessed.sum(axis=0)


def roc_auc(truth: Array, outputs: Array) -> float:
    """The chance that a row of the second class outscores one of the first; for labels, a mean."""
    if truth.ndim > 1:
        areas = [roc_auc(*pair) for pair in zip(truth.T, outputs.T, strict=True)]
        return np.nan if np.isnan(areas).all() else float(np.nanmean(areas))
    scores = outputs if outputs.ndim == 1 else outputs[:, 1] - outputs[:, 0]
    first, second = (np.sort(scores[truth == each]) for each in (0, 1))
    # Counted from both sides, a tie is half a win.
    wins = sum(int(first.searchsorted(second, side).sum()) for side in ("left", "right")) / 2
    return 100 * wins / pairs if (pairs := len(first) * len(second)) else np.nan


def r2(values: Array, outputs: Array) -> float:
    """The share of the variance that is explained."""
    variance = float(values.var())
    return 100 - 100 * float(np.square(values - outputs).mean()) / variance if variance else np.nan


def mae(values: Array, outputs: Array) -> float:
    """The mean absolute error, in the values' own unit."""
    return float(np.abs(values - outputs).mean())
