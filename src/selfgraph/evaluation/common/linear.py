"""The common probe's linear models. Each gives its outputs on some rows for a series of costs C.

All minimise C Σ loss + ½‖w‖² over the training rows, with a free intercept. Given a vector of
classes, the output has a column for each class; given a matrix of labels, one for each label.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
import torch
from scipy.optimize import minimize
from sklearn import config_context
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn.functional import one_hot, pad, softplus

from selfgraph.graph import Array

Model: TypeAlias = Callable[[Array, Array, Array, Array, Sequence[float]], Iterator[Array]]
"""From all inputs, all targets, the training rows, the rows to judge and the costs, to outputs."""

_CURVATURE = 0.05  # A typical p(1 − p). It affects the speed, not the solution.
_ROUNDING = 1e-6
_MOST_STEPS = 10_000_000


def logistic(
    inputs: Array, targets: Array, train: Array, rows: Array, costs: Sequence[float]
) -> Iterator[Array]:
    """Multinomial regression on classes, or a binary one for each label, where NaN is unknown.

    Along the inputs' principal axes the problem is well scaled, so L-BFGS needs few steps. Each
    cost starts from the solution of the last.
    """
    fitted, judged, variances = _principal_axes(inputs, train, rows)
    fitted, judged = (pad(part, (0, 1), value=1) for part in (fitted, judged))
    variances = pad(variances, (0, 1), value=len(train))[:, None]
    penalized = pad(torch.ones(len(variances) - 1), (0, 1))[:, None]
    wanted = torch.tensor(targets[train])
    loss = _binary_loss if targets.ndim > 1 else _multinomial_loss
    wanted = (wanted if targets.ndim > 1 else one_hot(wanted, int(targets.max()) + 1)).T.float()
    wanted, weights = wanted.contiguous(), torch.zeros(len(variances), len(wanted))

    def objective(flat: Array, units: Tensor, cost: float) -> tuple[float, Array]:
        weights = torch.from_numpy(flat).float().view(len(units), -1) * units
        total, errors = loss(weights.T @ fitted.T, wanted)
        pull = weights * penalized / cost
        slope = ((errors @ fitted).T + pull) * units
        return total + float((weights * pull).sum()) / 2, slope.double().numpy().ravel()

    for cost in costs:
        units = (penalized / cost + _CURVATURE * variances).rsqrt()
        start = (weights / units).double().numpy().ravel()
        # SciPy's BLAS threads would spin while the objective's wait for a core.
        with threadpool_limits(1, "blas"):
            best = minimize(
                objective, start, (units, cost), "L-BFGS-B", jac=True, options={"ftol": 1e-6}
            )
        weights = torch.from_numpy(best.x).float().view_as(weights) * units
        logits = judged @ weights
        yield (logits if targets.ndim > 1 else logits.log_softmax(1)).numpy()


def _multinomial_loss(logits: Tensor, wanted: Tensor) -> tuple[float, Tensor]:
    """The loss and its gradient. Classes run down the rows, which vectorises best."""
    logs = logits.log_softmax(0)
    return -float((logs * wanted).sum()), logs.exp_().sub_(wanted)


def _binary_loss(logits: Tensor, wanted: Tensor) -> tuple[float, Tensor]:
    total = (softplus(logits) - logits * wanted).nansum()
    return float(total), logits.sigmoid_().sub_(wanted).nan_to_num_()


def ridge(
    inputs: Array, targets: Array, train: Array, rows: Array, costs: Sequence[float]
) -> Iterator[Array]:
    """Least squares, in closed form."""
    fitted, judged, variances = _principal_axes(inputs, train, rows)
    mean = targets[train].mean()
    moments = (targets[train] - mean) @ fitted.numpy()
    for cost in costs:
        yield mean + judged.numpy() @ (moments / (variances.numpy() + 1 / (2 * cost)))


def svm(
    gram: Array, targets: Array, train: Array, rows: Array, costs: Sequence[float]
) -> Iterator[Array]:
    """A linear SVM with the hinge loss. It takes the inputs' Gram matrix in their place."""
    train, counts = _distinct(gram, targets, train)
    fitted, judged = gram[train].take(train, 1), gram[rows].take(train, 1)
    classes, marks = targets[train], np.eye(targets.max() + 1)
    # libsvm rounds the matrix to 32 bits, and may circle for ever if that leaves it indefinite.
    fitted[np.diag_indices_from(fitted)] *= 1 + _ROUNDING
    for cost in costs:
        if not np.ptp(classes):
            yield marks[np.full(len(rows), classes[0])]
            continue
        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(C=cost, kernel="precomputed", max_iter=_MOST_STEPS)
            machine.fit(fitted, classes, counts)
        if len(marks) == 2:
            yield np.outer(machine.decision_function(judged), [-1, 1])
        else:
            yield marks[machine.predict(judged)]


def _distinct(gram: Array, targets: Array, rows: Array) -> tuple[Array, Array]:
    """One of each set of equal rows in a class, and the set's size, which is its weight.

    Collections often repeat a graph many times, and the solver would pass weight among the copies.
    """
    squares, classes = gram[rows, rows], targets[rows]
    products = gram[rows].take(rows, 1)
    equal = products >= np.add.outer(squares, squares) * (0.5 - _ROUNDING / 100)
    firsts, counts = np.unique(
        (equal & (classes == classes[:, None])).argmax(1), return_counts=True
    )
    return rows[firsts], counts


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


def _principal_axes(inputs: Array, train: Array, rows: Array) -> tuple[Tensor, Tensor, Tensor]:
    """Both sets of rows along the training rows' axes, and the sum of squares along each."""
    fitted, judged = (torch.from_numpy(inputs[part]) for part in (train, rows))
    center = fitted.mean(0)
    fitted, judged = fitted - center, judged - center
    if len(train) < inputs.shape[1]:
        axes = torch.linalg.svd(fitted.T.double(), full_matrices=False).U.float()
    else:
        axes = torch.linalg.eigh((fitted.T @ fitted).double()).eigenvectors.float()
    fitted = fitted @ axes
    return fitted, judged @ axes, fitted.square().sum(0)
