"""The papers' protocol for whole graphs: a linear SVM over ten folds, C by five inner folds.

The SVM has `LinearSVC`'s objective, but is solved by Newton's method, each C starting from the
solution of the last. The protocol is 360 fits on badly scaled vectors: for MVGRL on IMDB-BINARY,
they take 4.7 s, whereas `LinearSVC` takes 39 s for one of the ten folds.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sklearn.model_selection import StratifiedKFold
from torch import Tensor

from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array, Matrix

_C_VALUES = [10.0**power for power in range(-3, 4)]
_MAX_STEPS = 100
_MARGIN_TOLERANCE = 1e-7


def svm_scores(vectors: Matrix, labels: Array, seed: int = 0) -> dict[str, float]:
    """Mean accuracy in percent: "test" on the ten folds, "validation" on the inner ones."""
    y = np.unique(labels, return_inverse=True)[1]
    x = torch.from_numpy(as_dense(vectors).astype(np.float64))
    x = torch.nn.functional.pad(x, (0, 1), value=1)  # The intercept, penalised as in liblinear.
    # The objective does not change under rotation, so directions without data can go.
    left, singular_values, _ = torch.linalg.svd(x, full_matrices=False)
    x = (left * singular_values)[:, singular_values > 1e-7 * singular_values[0]]
    scores = []
    for train, test in StratifiedKFold(10, shuffle=True, random_state=seed).split(y, y):
        inner = [(train[a], train[b]) for a, b in StratifiedKFold(5).split(train, y[train])]
        validation = np.mean([_accuracies(x, y, *fold, _C_VALUES) for fold in inner], axis=0)
        up_to_best = _C_VALUES[: validation.argmax() + 1]
        scores.append((_accuracies(x, y, train, test, up_to_best)[-1], validation.max()))
    return dict(zip(("test", "validation"), (100 * np.mean(scores, axis=0)).tolist(), strict=True))


def _accuracies(
    x: Tensor, y: Array, train: Array, test: Array, c_values: Sequence[float]
) -> list[float]:
    """For each C, the accuracy on `test` of one-vs-rest SVMs that are fitted on `train`."""
    multiclass = y.max() > 1
    signs = [np.where(y[train] == k, 1, -1) for k in (range(y.max() + 1) if multiclass else [1])]
    paths = [svm_path(x[train], torch.from_numpy(each), c_values) for each in signs]
    margins = [x[test] @ torch.stack(weights, 1) for weights in zip(*paths, strict=True)]
    predictions = [each.argmax(1) if multiclass else each[:, 0] > 0 for each in margins]
    return [float((y_pred.numpy() == y[test]).mean()) for y_pred in predictions]


def svm_path(x: Tensor, signs: Tensor, c_values: Sequence[float]) -> Iterator[Tensor]:
    """For each C, the w that minimises ½‖w‖² + C Σ max(0, 1 − sign · wᵀx)²."""
    x = x * signs[:, None]
    active = torch.ones_like(signs, dtype=torch.bool)  # The rows inside the margin.
    weights, gram = x.new_zeros(x.shape[1]), x.T @ x  # `gram` sums over the active rows only.
    for c in c_values:
        for _ in range(_MAX_STEPS):
            # Ridge regression on the active rows is the solution if it leaves the same ones active.
            hessian = gram.clone()
            hessian.diagonal().add_(1 / (2 * c) + 1e-13 * gram.diagonal())
            factor = torch.linalg.cholesky_ex(hessian).L
            proposal = torch.cholesky_solve((active.double() @ x)[:, None], factor)[:, 0]
            new_slack = 1 - x @ proposal
            if torch.where(active, -new_slack, new_slack).max() < _MARGIN_TOLERANCE:
                weights = proposal
                break
            step, slack = proposal - weights, 1 - x @ weights
            length = _line_search(weights, step, slack.numpy(), (slack - new_slack).numpy(), c)
            weights = weights + length * step
            changed = (slack.lerp(new_slack, length) > 0) != active
            active = active ^ changed
            gram.addmm_(x[changed].T * (2.0 * active[changed] - 1), x[changed])
        yield weights


def _line_search(weights: Tensor, step: Tensor, slack: Array, drop: Array, c: float) -> float:
    """The share of `step` that minimises the objective. A whole step lowers `slack` by `drop`."""
    slope, curvature, length = float(weights @ step), float(step @ step) + 1e-300, 1.0
    for _ in range(_MAX_STEPS):
        active_drop = 2 * c * drop * (slack > length * drop)
        better = (active_drop @ slack - slope) / (active_drop @ drop + curvature)
        if better == length:
            break
        length = float(better)
    return length
