"""Logistic regression for a series of costs C, each from the solution of the last.

It is all NumPy: SciPy and torch each bring threads of their own, which would spin while the
other's wait for a core.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from selfgraph.graph import Array, Matrix

Objective: TypeAlias = Callable[[Array], tuple[float, Array]]
"""From a point to the value and the gradient there. A loss overwrites its logits."""

_CURVATURE = 0.05  # A typical p(1 − p). It affects the speed, not the solution.
_MEMORY = 10
_TOLERANCE = 1e-7  # As a share of the objective.
_MOST_STEPS, _MOST_HALVINGS = 1000, 20


def multinomial_loss(classes: Array) -> Objective:
    """Of logits with a row for each class, which vectorises better than a column for each."""
    right = classes, np.arange(len(classes))

    def loss(logits: Array) -> tuple[float, Array]:
        logits -= logits.max(axis=0)
        total = -logits[right].sum(dtype=np.float64)
        sums = np.exp(logits, out=logits).sum(axis=0)
        logits /= sums
        logits[right] -= 1
        return total + np.log(sums).sum(dtype=np.float64), logits

    return loss


def binary_loss(marks: Array) -> Objective:
    """Of logits with a row for each label, as `marks` has. A mark that is NaN does not count."""
    known = (~np.isnan(marks)).astype(marks.dtype, order="C")
    signs = np.nan_to_num(1 - 2 * marks).copy(order="C")

    def loss(logits: Array) -> tuple[float, Array]:
        logits *= signs
        each = np.log(1 + np.exp(-abs(logits)))
        each += np.maximum(logits, 0)
        logits -= each
        return (each * known).sum(dtype=np.float64), np.exp(logits, out=logits) * signs

    return loss


def weights_for(
    costs: Iterable[float],
    rows: Matrix,
    loss: Objective,
    outputs: int,
    penalized: Array | float = 1.0,
) -> Iterator[Array]:
    """For each C, the W that minimises C·loss(W rowsᵀ) + ½‖W‖², over the `penalized` columns.

    It takes few steps if the columns of `rows` are uncorrelated, as each is given a unit in which
    the curvature is about one.
    """
    curvature = _CURVATURE * (rows * rows).sum(axis=0)
    weights = np.zeros((outputs, rows.shape[1]), rows.dtype)

    def objective(units: Array, decay: Array | float, point: Array) -> tuple[float, Array]:
        weights = point * units
        total, errors = loss(weights @ rows.T)
        pull = weights * decay
        return total + float(np.vdot(weights, pull)) / 2, (errors @ rows + pull) * units

    for cost in costs:
        units = (penalized / cost + curvature) ** -0.5
        scaled = partial(objective, units, penalized / cost)
        weights = _minimize(scaled, weights / units) * units
        yield weights


def _minimize(objective: Objective, point: Array) -> Array:
    """L-BFGS on a convex objective, until a step gains next to nothing."""
    value, slope = objective(point)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    for _ in range(_MOST_STEPS):
        step = _newton_step(slope, history)
        for _ in range(_MOST_HALVINGS):
            lower, new_slope = objective(point + step)
            if lower <= value + 1e-4 * np.vdot(slope, step):
                break
            step /= 2
        else:  # What is left to gain is lost in rounding.
            break
        point, change = point + step, new_slope - slope
        if value - lower <= _TOLERANCE * max(value, 1):
            break
        if (bend := float(np.vdot(step, change))) > 0:
            history.append((step, change, bend))
        value, slope = lower, new_slope
    return point


def _newton_step(slope: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    """By the Hessian that past steps and their changes of slope imply: the two-loop recursion."""
    step, shares = -slope, []
    for moved, change, bend in reversed(history):
        shares.append(np.vdot(moved, step) / bend)
        step -= shares[-1] * change
    if history:
        _, change, bend = history[-1]
        step *= bend / np.vdot(change, change)
    for (moved, change, bend), share in zip(history, reversed(shares), strict=True):
        step += (share - np.vdot(change, step) / bend) * moved
    return step
