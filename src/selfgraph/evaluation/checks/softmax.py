"""The probe's logistic regression for many rows, with every C fitted in the same passes.

Reading the rows costs more than the arithmetic on them, and scikit-learn reads them 700 times for
one split of Facebook's 22,470 pages. That takes 2.4 s, and this 0.4 s, for the same model.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from selfgraph.graph import Array

MIN_ROWS = 5000
"""With fewer labelled rows, scikit-learn is fast enough."""

_CURVATURE = 0.05  # A typical p(1 − p). It sets only how fast the solver converges.
_TOLERANCE, _MAX_STEPS, _MAX_HALVINGS, _HISTORY = 1e-4, 300, 20, 10


def logistic(
    inputs: Array, targets: Array, train: Array, test: Array, c_values: Sequence[float]
) -> Iterator[Array]:
    """`linear.logistic` for classes."""
    seen, codes = np.unique(targets[train], return_inverse=True)
    rows: Array = inputs[train]
    mean: Array = rows.mean(axis=0)
    rows -= mean
    weights, intercepts = _fit(rows, codes, 1 / (len(train) * np.array(c_values)))
    logits: Array = weights.reshape(-1, len(mean)) @ (inputs[test] - mean).T
    for each in logits.reshape(len(c_values), len(seen), -1) + intercepts:
        outputs = np.full((len(test), targets.max() + 1), -np.inf, np.float32)
        outputs[:, seen] = each.T
        yield outputs


def _fit(rows: Array, codes: Array, penalties: Array) -> tuple[Array, Array]:
    """Weights and intercepts, indexed by penalty and class, for centred rows."""
    (count, width), everyone = rows.shape, np.arange(len(rows))
    shape = len(penalties), codes.max() + 1, width + 1
    columns: Array = np.ascontiguousarray(rows.T)
    # The solver works on the principal axes, each scaled so that the loss curves alike in all.
    variances, axes = np.linalg.eigh(rows.T @ rows / count)
    ridge: Array = np.outer(penalties, [*np.ones(width), 0])[:, None]  # Intercepts are free.
    scale: Array = (_CURVATURE * np.array([*variances.clip(0), 1], float) + ridge) ** -0.5

    def unpacked(parameters: Array) -> tuple[Array, Array]:
        scaled: Array = (parameters.reshape(shape) * scale).astype(np.float32)
        return scaled[..., :-1] @ axes.T, scaled[..., -1:]

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        weights, intercepts = unpacked(parameters)
        logits: Array = (weights.reshape(-1, width) @ columns).reshape(*shape[:2], count)
        logits += intercepts
        logits -= logits.max(axis=1, keepdims=True)
        loss = -logits[:, codes, everyone].sum(dtype=np.float64)
        errors: Array = np.exp(logits.clip(min=-30, out=logits), out=logits)  # No slow denormals.
        totals: Array = errors.sum(axis=1, keepdims=True)
        loss += np.log(totals).sum(dtype=np.float64)
        errors /= totals
        errors[:, codes, everyone] -= 1
        slopes: Array = (errors.reshape(-1, count) @ rows @ axes).reshape(*shape[:2], width)
        slopes = np.concatenate([slopes, errors.sum(axis=2, keepdims=True)], axis=2) / count
        scaled: Array = parameters.reshape(shape) * scale
        loss = loss / count + (ridge * scaled**2).sum() / 2
        return float(loss), ((slopes + ridge * scaled) * scale).ravel()

    return unpacked(_minimize(loss_and_gradient, np.zeros(shape).ravel()))


def _minimize(function: Callable[[Array], tuple[float, Array]], point: Array) -> Array:
    """L-BFGS for a convex function. SciPy's has a thread pool that competes with NumPy's."""
    loss, gradient = function(point)
    history: deque[tuple[Array, Array]] = deque(maxlen=_HISTORY)
    for _ in range(_MAX_STEPS):
        step = _descent(gradient, history)
        if -(gradient @ step) < _TOLERANCE * loss:  # About twice what is left to gain.
            break
        for _ in range(_MAX_HALVINGS):
            new_loss, new_gradient = function(point + step)
            if new_loss <= loss + 1e-4 * (gradient @ step):
                break
            step /= 2
        else:  # Rounding hides any further gain.
            break
        if (change := new_gradient - gradient) @ step > 0:
            history.append((step, change))
        point, loss, gradient = point + step, new_loss, new_gradient
    return point


def _descent(gradient: Array, history: Sequence[tuple[Array, Array]]) -> Array:
    """The two-loop recursion, from past steps and the changes of the gradient that they made."""
    direction: Array = -gradient
    shares = []
    for step, change in reversed(history):
        shares.append(step @ direction / (step @ change))
        direction -= shares[-1] * change
    if history:
        step, change = history[-1]
        direction *= step @ change / (change @ change)
    for (step, change), share in zip(history, reversed(shares), strict=True):
        direction += (share - change @ direction / (step @ change)) * step
    return direction
