"""The common probe's linear models. Each gives its outputs on some rows for a series of costs C.

All minimise C Σ loss + ½‖w‖² over the training rows, with a free intercept. Given a vector of
classes, the output has a column for each class; given a matrix of labels, one for each label.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from selfgraph.evaluation.common.logistic import binary_loss, multinomial_loss, weights_for
from selfgraph.evaluation.common.rows import distinct, principal_axes
from selfgraph.graph import Array

Model: TypeAlias = Callable[[Array, Array, Array, Array, Sequence[float]], Iterator[Array]]
"""From all inputs, all targets, the training rows, the rows to judge and the costs, to outputs."""

_ROUNDING = 1e-6
_TOLERANCE = 1e-3  # Of the SVM's margin, which is 1.
_MOST_STEPS = 10_000_000


def logistic(
    inputs: Array, targets: Array, train: Array, rows: Array, costs: Sequence[float]
) -> Iterator[Array]:
    """Multinomial regression on classes, or a binary one for each label, where NaN is unknown."""
    fitted, center, axes = _on_their_axes(inputs[train])
    if targets.ndim > 1:
        loss, outputs = binary_loss(targets[train].T), targets.shape[1]
    else:
        loss, outputs = multinomial_loss(targets[train]), targets.max() + 1
    fitted, judged = np.pad(fitted, [(0, 0), (0, 1)], constant_values=1), inputs[rows] - center
    penalized = np.pad(np.ones(axes.shape[1], np.float32), (0, 1))
    for weights in weights_for(costs, fitted, loss, outputs, penalized):
        yield judged @ (axes @ weights[:, :-1].T) + weights[:, -1]


def ridge(
    inputs: Array, targets: Array, train: Array, rows: Array, costs: Sequence[float]
) -> Iterator[Array]:
    """Least squares, in closed form."""
    fitted, center, axes = _on_their_axes(inputs[train])
    mean, judged = targets[train].mean(), inputs[rows] - center
    squares = np.square(fitted).sum(axis=0)
    moments = np.einsum("i,ij->j", targets[train] - mean, fitted)
    for cost in costs:
        yield mean + np.einsum("ij,j->i", judged, axes @ (moments / (squares + 1 / (2 * cost))))


def svm(
    copies: Array, gram: Array, targets: Array, train: Array, rows: Array, costs: Sequence[float]
) -> Iterator[Array]:
    """A linear SVM with the hinge loss. It takes the inputs' Gram matrix in their place."""
    from sklearn import config_context
    from sklearn.svm import SVC

    train, counts = distinct(train, copies, targets)  # Or the solver passes weight among them.
    fitted, judged = (gram[part].take(train, 1) for part in (train, rows))
    classes, marks = targets[train], np.eye(targets.max() + 1)
    # libsvm rounds the matrix to 32 bits, and may circle for ever if that leaves it indefinite.
    fitted[np.diag_indices_from(fitted)] *= 1 + _ROUNDING
    for cost in costs:
        if not np.ptp(classes):
            yield marks[np.full(len(rows), classes[0])]
            continue
        with config_context(assume_finite=True, skip_parameter_validation=True):
            # Where classes overlap, a large cost spends most of its steps on the last digits.
            tolerance = _TOLERANCE * max(cost, 1)
            machine = SVC(C=cost, kernel="precomputed", tol=tolerance, max_iter=_MOST_STEPS)
            machine.fit(fitted, classes, counts)
        if len(marks) == 2:
            yield np.outer(machine.decision_function(judged), [-1, 1])
        else:
            yield marks[machine.predict(judged)]


def constant(
    inputs: Array, targets: Array, train: Array, rows: Array, costs: Sequence[float]
) -> Iterator[Array]:
    """What can be done without the inputs: the training rows' mean, or each class's count."""
    known = targets[train]
    if targets.dtype.kind == "f":
        guess = np.ma.masked_invalid(known).mean(axis=0, keepdims=True).filled(0)
    else:
        guess = np.bincount(known, minlength=targets.max() + 1)[None]
    return (guess.repeat(len(rows), axis=0) for _ in costs)


def _on_their_axes(rows: Array) -> tuple[Array, Array, Array]:
    """Rows along their principal axes, on which a fit is well scaled; their mean; and the axes."""
    center = rows.mean(axis=0, dtype=np.float64).astype(rows.dtype)
    axes = principal_axes(centred := rows - center)
    return centred @ axes, center, axes
