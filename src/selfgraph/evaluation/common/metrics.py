"""Scores of a model's outputs, in percent. Higher is better, except for `mae`.

The classification metrics are written out because cross-validation calls them hundreds of times
on small arrays, where scikit-learn's input checks dominate: with `sklearn.metrics`, `evaluate`
on MUTAG takes 3.5 s instead of 0.5 s.
"""

from collections.abc import Callable

import numpy as np
from sklearn.metrics import mean_absolute_error, r2_score

from selfgraph.graph import Array

type Metric = Callable[[Array, Array], float]
"""`metric(y_true, outputs)` returns a score, or NaN where it is not defined.

`y_true` holds class numbers, quantities, or a matrix of zeros and ones with NaN for unknown.
"""


def accuracy(y_true: Array, outputs: Array) -> float:
    return 100 * float((outputs.argmax(axis=1) == y_true).mean())


def micro_f1(y_true: Array, outputs: Array) -> float:
    hits, totals = _f1_counts(y_true, outputs)
    return 200 * float(hits.sum() / totals.sum()) if totals.any() else np.nan


def macro_f1(y_true: Array, outputs: Array) -> float:
    hits, totals = _f1_counts(y_true, outputs)
    return 200 * float((hits[totals > 0] / totals[totals > 0]).mean()) if totals.any() else np.nan


def _f1_counts(y_true: Array, outputs: Array) -> tuple[Array, Array]:
    """For each class or label: the true positives, and the predicted plus the actual positives.

    As is usual for graphs, a row with k labels is predicted to have its k likeliest.
    """
    if y_true.ndim == 1:
        y_pred, n_classes = outputs.argmax(axis=1), outputs.shape[1]
        hits = np.bincount(y_true[y_pred == y_true], minlength=n_classes)
        return hits, np.bincount(np.concatenate([y_true, y_pred]), minlength=n_classes)
    actual = y_true == 1
    ranks = np.where(np.isnan(y_true), np.inf, -outputs).argsort(axis=1).argsort(axis=1)
    predicted = ranks < actual.sum(axis=1, keepdims=True)
    return (actual & predicted).sum(axis=0), actual.sum(axis=0) + predicted.sum(axis=0)


def roc_auc(y_true: Array, outputs: Array) -> float:
    """The area under the ROC curve. For a matrix of labels, its mean over the columns."""
    if y_true.ndim > 1:
        areas = [roc_auc(*pair) for pair in zip(y_true.T, outputs.T, strict=True)]
        return np.nan if np.isnan(areas).all() else float(np.nanmean(areas))
    scores = outputs if outputs.ndim == 1 else outputs[:, 1] - outputs[:, 0]
    negatives, positives = np.sort(scores[y_true == 0]), scores[y_true == 1]
    # Counted from both sides, a tie is half a win.
    wins = sum(int(negatives.searchsorted(positives, side).sum()) for side in ("left", "right")) / 2
    return 100 * wins / pairs if (pairs := len(negatives) * len(positives)) else np.nan


def r2(y_true: Array, outputs: Array) -> float:
    return 100 * float(r2_score(y_true, outputs)) if y_true.var() else np.nan


def mae(y_true: Array, outputs: Array) -> float:
    """The mean absolute error, in the target's own unit."""
    return float(mean_absolute_error(y_true, outputs))
