"""The common probe: one way to score any vectors, so that methods and baselines can be compared."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeAlias

import numpy as np
from pyarrow import cpu_count

from selfgraph.errors import InputError
from selfgraph.evaluation.common import linear, metrics
from selfgraph.evaluation.common.metrics import Metric
from selfgraph.evaluation.common.rows import copies, prepared
from selfgraph.graph import Array, Matrix
from selfgraph.split import Split
from selfgraph.wording import listed

COSTS = (0.1, 1.0, 10.0, 100.0)
MOST_FOR_SVM = 5000
"""An SVM's time and memory grow with the square of the rows, so more get logistic regression."""

Scores: TypeAlias = dict[str, dict[str, float]]
"""For each metric, its "test" and its "validation" score."""


def node_scores(
    vectors: Matrix, labels: Array, split: Split, metric: str = "accuracy"
) -> dict[str, float]:
    """The "test" and "validation" score of logistic regression, with C chosen on validation.

    `metric` may also be "macro_f1" or, for two classes, "roc_auc". For a matrix of zeros and ones
    it is "micro_f1", "macro_f1" or "roc_auc".
    """
    targets = _encoded(labels)
    chosen = _metric_named(metric, targets)
    return probe_split(linear.logistic, prepared(vectors), targets, split, chosen)[metric]


def graph_scores(
    vectors: Matrix,
    labels: Array,
    seed: int = 0,
    *,
    split: Split | None = None,
    metric: str = "accuracy",
) -> dict[str, float]:
    """The same for whole graphs: a linear SVM over ten folds, or on a given `split`."""
    targets = _encoded(labels)
    chosen = _metric_named(metric, targets)
    model, inputs = graph_model(prepared(vectors, unit=False), targets)
    if split is None:
        return probe_folds(model, inputs, targets, seed, chosen)[metric]
    return probe_split(model, inputs, targets, split, chosen)[metric]


def graph_model(inputs: Array, targets: Array) -> tuple[linear.Model, Array]:
    """The classifier for whole graphs, and what it takes as its inputs."""
    if targets.ndim > 1 or len(inputs) > MOST_FOR_SVM:
        return linear.logistic, inputs
    rows = inputs.astype(np.float64)
    return partial(linear.svm, copies(rows, 2e-4)), rows @ rows.T


def metrics_for(targets: Array) -> list[Metric]:
    """What suits classes (integers), numbers or a matrix of labels. The first one ranks methods."""
    if targets.ndim > 1:
        return [metrics.micro_f1, metrics.macro_f1, metrics.roc_auc]
    if targets.dtype.kind == "f":
        return [metrics.r2, metrics.mae]
    usual: list[Metric] = [metrics.accuracy, metrics.macro_f1]
    return usual if targets.max() > 1 else [metrics.roc_auc, *usual]


def probe_split(
    model: linear.Model, inputs: Array, targets: Array, split: Split, wanted: Sequence[Metric]
) -> Scores:
    """Each metric at the cost that is best for it on the validation rows."""
    parts, cut = (split.validation, split.test), [len(split.validation)]
    outputs = model(inputs, targets, split.train, np.concatenate(parts), COSTS)
    held, tested = zip(*(np.split(output, cut) for output in outputs), strict=True)
    scores, truth = {}, targets[split.validation]
    for metric in wanted:
        trials = np.array([metric(truth, output) if len(truth) else np.nan for output in held])
        best = _best(metric, trials)
        test = metric(targets[split.test], tested[best])
        scores[metric.__name__] = {"test": test, "validation": float(trials[best])}
    return scores


def probe_folds(
    model: linear.Model, inputs: Array, targets: Array, seed: int, wanted: Sequence[Metric]
) -> Scores:
    """Means over ten stratified folds, each with the cost that is best on three inner ones."""
    random = np.random.default_rng(seed)
    outer = _folds(np.arange(len(targets)), targets, 10, random)
    inner = [_folds(train, targets, 3, random) for train, _ in outer]

    def table(train: Array, held: Array, costs: Sequence[float]) -> Array:
        """A row for each cost, and a column for each metric."""
        outputs = model(inputs, targets, train, held, costs)
        return np.array([[metric(targets[held], out) for metric in wanted] for out in outputs])

    def fold(parts: tuple[Array, Array], splits: list[tuple[Array, Array]]) -> list[Array]:
        trials = np.mean([table(fit, held, COSTS) for fit, held in splits], axis=0)
        best = [_best(metric, column) for metric, column in zip(wanted, trials.T, strict=True)]
        needed, places = np.unique(best, return_inverse=True)
        tests = table(*parts, [COSTS[place] for place in needed])
        return [tests[places].diagonal(), trials[best].diagonal()]

    # libsvm uses one core and releases the GIL. This count heeds OMP_NUM_THREADS.
    with ThreadPoolExecutor(cpu_count()) as pool:
        folds = np.array(list(pool.map(fold, outer, inner)))
    means = np.ma.masked_invalid(folds).mean(axis=0).filled(np.nan).T.tolist()
    return {
        metric.__name__: {"test": test, "validation": validation}
        for metric, (test, validation) in zip(wanted, means, strict=True)
    }


def _folds(
    rows: Array, targets: Array, count: int, random: np.random.Generator
) -> list[tuple[Array, Array]]:
    """Rows are dealt out class by class, which stratifies however small a class is."""
    rows = random.permutation(rows)
    if targets.ndim == 1:
        rows = rows[targets[rows].argsort(kind="stable")]
    folds = np.arange(len(rows)) % count
    return [(rows[folds != fold], rows[folds == fold]) for fold in np.unique(folds)]


def _best(metric: Metric, trials: Array) -> int:
    """Ties go to the smallest cost; a validation score that is undefined, to the middle one."""
    if np.isnan(trials).any():
        return len(trials) // 2
    return int(trials.argmin() if metric is metrics.mae else trials.argmax())


def _encoded(labels: Array) -> Array:
    labels = np.asarray(labels)
    if labels.ndim > 1:
        return labels.astype(np.float32)
    return np.unique(labels, return_inverse=True)[1]


def _metric_named(name: str, targets: Array) -> list[Metric]:
    known = {metric.__name__: metric for metric in metrics_for(targets)}
    if name not in known:
        raise InputError(f"These labels have no metric {name!r}; choose from {listed(known)}.")
    return [known[name]]
