"""The protocol for whole graphs: a linear SVM over ten folds, with C chosen by five inner ones.

That is 360 fits on badly scaled vectors, where liblinear takes minutes and often stops short.
Newton's method on the same objective is exact, and each C starts from the solution of the last.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from sklearn.model_selection import StratifiedKFold
from torch import Tensor

from selfgraph.evaluation.common.rows import copies, distinct
from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array, Matrix

_COSTS = [10.0**power for power in range(-3, 4)]
_MOST_STEPS = 100
_ON_THE_MARGIN = 1e-7


def svm_scores(vectors: Matrix, labels: Array, seed: int = 0) -> dict[str, float]:
    """Mean accuracy in percent: "test" on the ten folds, "validation" on the inner ones."""
    rows, classes = as_dense(vectors).astype(np.float64), np.unique(labels, return_inverse=True)[1]
    same = copies(rows, 3e-6)
    # The intercept is a column of ones, as liblinear has it.
    padded = torch.nn.functional.pad(torch.from_numpy(rows), (0, 1), value=1)
    # The objective does not change under rotation, so directions without data can go.
    left, sizes, _ = torch.linalg.svd(padded, full_matrices=False)
    accuracies = partial(_accuracies, (left * sizes)[:, sizes > 1e-7 * sizes[0]], classes, same)
    scores = []
    for train, test in StratifiedKFold(10, shuffle=True, random_state=seed).split(classes, classes):
        inner = StratifiedKFold(5).split(train, classes[train])
        validation = np.mean([accuracies(train[a], train[b], _COSTS) for a, b in inner], axis=0)
        path = _COSTS[: validation.argmax() + 1]
        scores.append((accuracies(train, test, path)[-1], validation.max()))
    return dict(zip(("test", "validation"), (100 * np.mean(scores, axis=0)).tolist(), strict=True))


def _accuracies(
    rows: Tensor, classes: Array, same: Array, train: Array, test: Array, costs: Sequence[float]
) -> list[float]:
    """For each cost, the accuracy on `test` of one-vs-rest machines fitted on `train`."""
    count, (train, repeats) = classes.max() + 1, distinct(train, same, classes)
    sides = [classes[train] == each for each in (range(count) if count > 2 else [1])]
    paths = [svm_path(rows[train], torch.tensor(2.0 * side - 1), costs, repeats) for side in sides]
    margins = [rows[test] @ torch.stack(weights, 1) for weights in zip(*paths, strict=True)]
    guesses = [m.argmax(1) if count > 2 else m[:, 0] > 0 for m in margins]
    return [float((guess.numpy() == classes[test]).mean()) for guess in guesses]


def svm_path(
    rows: Tensor, signs: Tensor, costs: Sequence[float], repeats: Array
) -> Iterator[Tensor]:
    """For each C, the w that minimises ½‖w‖² + C Σ repeats · max(0, 1 − y·wᵀx)²."""
    # A row that is repeated counts as a longer one, with a wider margin.
    margins = torch.tensor(repeats).double().sqrt()
    rows = rows * (signs * margins)[:, None]
    weights, gram = rows.new_zeros(rows.shape[1]), rows.T @ rows
    active = torch.ones_like(signs, dtype=torch.bool)
    for cost in costs:
        for _ in range(_MOST_STEPS):
            # Ridge regression on the rows inside the margin is the answer if they stay the same.
            hessian = gram.clone()
            hessian.diagonal().add_(1 / (2 * cost) + 1e-13 * gram.diagonal())
            factor = torch.linalg.cholesky_ex(hessian).L
            target = torch.cholesky_solve((active * margins @ rows)[:, None], factor)[:, 0]
            slack = margins - rows @ target
            if torch.where(active, -slack, slack).max() < _ON_THE_MARGIN:
                weights = target
                break
            step, before = target - weights, margins - rows @ weights
            length = _line_search(weights, step, before, before - slack, cost)
            weights = weights + length * step
            changed = (before.lerp(slack, length) > 0) != active
            active = active ^ changed
            gram.addmm_(rows[changed].T * (2.0 * active[changed] - 1), rows[changed])
        yield weights


def _line_search(weights: Tensor, step: Tensor, slack: Tensor, gain: Tensor, cost: float) -> float:
    """The exact minimum along a step, where the objective's slope is piecewise linear."""
    slacks, gains = slack.numpy(), gain.numpy()
    start, curvature, length = float(weights @ step), float(step @ step) + 1e-300, 1.0
    for _ in range(_MOST_STEPS):
        inside = gains * (slacks > length * gains)
        better = (2 * cost * inside @ slacks - start) / (2 * cost * inside @ gains + curvature)
        if better == length:
            break
        length = float(better)
    return length
