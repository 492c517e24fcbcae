"""The common probe's models: scikit-learn's linear estimators, fitted for several values of C.

Each minimises C Σ loss + ½‖w‖² over the training rows, with an intercept that is not penalised.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC

from selfgraph.graph import Array

type Model = Callable[[Array, Array, Array, Array, Sequence[float]], Iterator[Array]]
"""`model(inputs, targets, train, test, c_values)` yields the outputs on `test` for each C.

`train` and `test` are row numbers. A classifier's output has a column for each class or label.
"""

_CERTAIN_LOGIT = 100.0  # Stands for infinity where the training rows leave only one answer.


def logistic(
    inputs: Array, targets: Array, train: Array, test: Array, c_values: Sequence[float]
) -> Iterator[Array]:
    """Multinomial logistic regression, or a binary one for each column of a matrix of labels."""
    # The solver's tolerance suits columns of unit variance. Rescaling C keeps the same model.
    width = inputs.shape[1]
    x_train, x_test = inputs[train] * width**0.5, inputs[test] * width**0.5
    c_values = [c / width for c in c_values]
    if targets.ndim > 1:
        paths = [_binary_logits(x_train, label, x_test, c_values) for label in targets[train].T]
        yield from map(np.column_stack, zip(*paths, strict=True))
        return
    seen, codes = np.unique(targets[train], return_inverse=True)
    if len(seen) > 2:
        path = _logits(x_train, codes, x_test, c_values)
    else:
        # A softmax over two classes is a binary model with twice the C.
        binary = _binary_logits(x_train, codes, x_test, [2 * c for c in c_values])
        path = (np.outer(logits, [-0.5, 0.5])[:, : len(seen)] for logits in binary)
    for logits in path:
        outputs = np.full((len(test), targets.max() + 1), -np.inf, np.float32)
        outputs[:, seen] = logits
        yield outputs


def _binary_logits(
    x_train: Array, y_train: Array, x_test: Array, c_values: Sequence[float]
) -> Iterator[Array]:
    """As `_logits`, for a label that may be constant, or NaN where it is unknown."""
    if np.isnan(y_train).any():
        x_train, y_train = x_train[~np.isnan(y_train)], y_train[~np.isnan(y_train)]
    if y_train.any() and not y_train.all():
        return _logits(x_train, y_train, x_test, c_values)
    logit = _CERTAIN_LOGIT if y_train.any() else -_CERTAIN_LOGIT
    return (np.full(len(x_test), logit) for _ in c_values)


def _logits(
    x_train: Array, y_train: Array, x_test: Array, c_values: Sequence[float]
) -> Iterator[Array]:
    """The test rows' logits for each C. Each fit starts from the previous solution."""
    # The default solver, L-BFGS, alternates between NumPy's and SciPy's thread pools, which then
    # compete for the cores: on two threads it takes 2.7 s on Cora, and this one 0.12 s.
    model = LogisticRegression(solver="newton-cg", warm_start=True)
    for c in c_values:
        model.set_params(alpha=1 / c).fit(x_train, y_train)
        yield model.decision_function(x_test)


def ridge(
    inputs: Array, targets: Array, train: Array, test: Array, c_values: Sequence[float]
) -> Iterator[Array]:
    """Ridge regression, in float64 because targets such as timestamps need the digits."""
    # `Ridge` takes a penalty for each column of targets, so one fit serves every C.
    model = Ridge(alpha=1 / (2 * np.array(c_values)))
    model.fit(inputs[train].astype(np.float64), np.tile(targets[train, None], len(c_values)))
    yield from model.predict(inputs[test]).reshape(len(test), len(c_values)).T


def svm(
    gram: Array, targets: Array, train: Array, test: Array, c_values: Sequence[float]
) -> Iterator[Array]:
    """A linear SVM with the hinge loss. It takes the inputs' Gram matrix in their place."""
    if not np.ptp(targets[train]):  # SVC refuses a single class.
        yield from trivial(gram, targets, train, test, c_values)
        return
    k_train, k_test = gram[train].take(train, axis=1), gram[test].take(train, axis=1)
    # libsvm rounds the matrix to 32 bits, and may never converge if that leaves it indefinite.
    k_train[np.diag_indices_from(k_train)] *= 1 + 1e-6
    one_hot = np.eye(targets.max() + 1)
    for c in c_values:
        # Where classes overlap, a large C would spend most of its steps on the last digits.
        model = SVC(C=c, kernel="precomputed", tol=1e-3 * max(c, 1), max_iter=10_000_000)
        model.fit(k_train, targets[train])
        if len(one_hot) == 2:
            yield np.outer(model.decision_function(k_test), [-1, 1])
        else:
            yield one_hot[model.predict(k_test)]


def trivial(
    inputs: Array, targets: Array, train: Array, test: Array, c_values: Sequence[float]
) -> Iterator[Array]:
    """Ignore the inputs, and output the training targets' mean or each class's count."""
    if targets.dtype.kind == "f":
        output = np.ma.masked_invalid(targets[train]).mean(axis=0, keepdims=True).filled(0)
    else:
        output = np.bincount(targets[train], minlength=targets.max() + 1)[None]
    return (output.repeat(len(test), axis=0) for _ in c_values)
