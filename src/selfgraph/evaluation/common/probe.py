"""The common probe: a linear model that scores any vectors alike, with C chosen on validation."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from pyarrow import cpu_count
from sklearn.exceptions import ConvergenceWarning

from selfgraph.errors import InputError
from selfgraph.evaluation.common import linear, metrics
from selfgraph.evaluation.common.metrics import Metric
from selfgraph.evaluation.common.scaling import center_and_scale
from selfgraph.graph import Array, Matrix
from selfgraph.split import Split
from selfgraph.wording import listed

C_VALUES = (0.1, 1.0, 10.0, 100.0)
MAX_SVM_ROWS = 5000
"""An SVM's time and memory grow with the square of the rows, so more get logistic regression."""

type Scores = dict[str, dict[str, float]]
"""For each metric, its "test" and its "validation" score."""
type Fold = tuple[Array, Array]
"""The row numbers to train on, and those that are held out."""


def node_scores(
    vectors: Matrix, labels: Array, split: Split, metric: str = "accuracy"
) -> dict[str, float]:
    """The "test" and "validation" score of logistic regression, with C chosen on validation.

    `metric` may also be "macro_f1" or, for two classes, "roc_auc". For a matrix of zeros and ones
    it is "micro_f1", "macro_f1" or "roc_auc".
    """
    inputs, targets = center_and_scale(vectors), _encode_labels(labels)
    scorers = [_find_metric(metric, targets)]
    return score_split(linear.logistic, inputs, targets, split, scorers)[metric]


def graph_scores(
    vectors: Matrix,
    labels: Array,
    seed: int = 0,
    *,
    split: Split | None = None,
    metric: str = "accuracy",
) -> dict[str, float]:
    """As `node_scores`, for whole graphs: a linear SVM over ten folds, or on a given `split`."""
    targets = _encode_labels(labels)
    scorers = [_find_metric(metric, targets)]
    model, inputs = graph_classifier(center_and_scale(vectors, normalize=False), targets)
    if split is None:
        return cross_validate(model, inputs, targets, seed, scorers)[metric]
    return score_split(model, inputs, targets, split, scorers)[metric]


def graph_classifier(inputs: Array, targets: Array) -> tuple[linear.Model, Array]:
    """The model for whole graphs, and the inputs in the form that it takes."""
    if targets.ndim > 1 or len(inputs) > MAX_SVM_ROWS:
        return linear.logistic, inputs
    rows = inputs.astype(np.float64)
    return linear.svm, rows @ rows.T


def metrics_for(targets: Array) -> list[Metric]:
    """The metrics for classes (integers), quantities or a matrix of labels, the main one first."""
    if targets.ndim > 1:
        return [metrics.micro_f1, metrics.macro_f1, metrics.roc_auc]
    if targets.dtype.kind == "f":
        return [metrics.r2, metrics.mae]
    multiclass: list[Metric] = [metrics.accuracy, metrics.macro_f1]
    return multiclass if targets.max() > 1 else [metrics.roc_auc, *multiclass]


@contextmanager
def ignore_fit_warnings() -> Iterator[None]:
    """Hide scikit-learn's advice on solvers and rare classes, as users cannot change a probe."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "(?i).*line search")
        warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
        yield


@ignore_fit_warnings()
def score_split(
    model: linear.Model, inputs: Array, targets: Array, split: Split, scorers: Sequence[Metric]
) -> Scores:
    """Each metric's scores, at the C that is best for it on the validation rows."""
    held_out, cut = np.concatenate([split.validation, split.test]), len(split.validation)
    outputs = list(model(inputs, targets, split.train, held_out, C_VALUES))
    scores, y_true = {}, targets[split.validation]
    for metric in scorers:
        validation = np.array([metric(y_true, each[:cut]) if cut else np.nan for each in outputs])
        best = _best_index(metric, validation)
        test = metric(targets[split.test], outputs[best][cut:])
        scores[metric.__name__] = {"test": test, "validation": float(validation[best])}
    return scores


@ignore_fit_warnings()
def cross_validate(
    model: linear.Model, inputs: Array, targets: Array, seed: int, scorers: Sequence[Metric]
) -> Scores:
    """Mean scores over ten stratified folds, each at the C that is best on three inner folds."""
    random = np.random.default_rng(seed)
    outer = _stratified_folds(np.arange(len(targets)), targets, 10, random)
    inner = [_stratified_folds(train, targets, 3, random) for train, _ in outer]

    def score_table(train: Array, test: Array, c_values: Sequence[float]) -> Array:
        """A row for each C, and a column for each metric."""
        outputs = model(inputs, targets, train, test, c_values)
        return np.array([[metric(targets[test], each) for metric in scorers] for each in outputs])

    def score_fold(fold: Fold, inner_folds: list[Fold]) -> list[Array]:
        """Each metric's test score, and each one's validation score."""
        validation = np.mean([score_table(*each, C_VALUES) for each in inner_folds], axis=0)
        best = [_best_index(*pair) for pair in zip(scorers, validation.T, strict=True)]
        needed, positions = np.unique(best, return_inverse=True)
        test = score_table(*fold, [C_VALUES[index] for index in needed])
        return [test[positions].diagonal(), validation[best].diagonal()]

    # libsvm uses one core and releases the GIL. Arrow's `cpu_count` respects OMP_NUM_THREADS.
    with ThreadPoolExecutor(cpu_count()) as pool:
        folds = np.array(list(pool.map(score_fold, outer, inner)))
    means = np.ma.masked_invalid(folds).mean(axis=0).filled(np.nan).T.tolist()
    return {
        metric.__name__: {"test": test, "validation": validation}
        for metric, (test, validation) in zip(scorers, means, strict=True)
    }


def _stratified_folds(
    rows: Array, targets: Array, n_folds: int, random: np.random.Generator
) -> list[Fold]:
    """Unlike `StratifiedKFold`, this takes a matrix of labels, and classes that are all tiny."""
    rows = random.permutation(rows)
    if targets.ndim == 1:
        rows = rows[targets[rows].argsort(kind="stable")]
    folds = np.arange(len(rows)) % n_folds
    return [(rows[folds != fold], rows[folds == fold]) for fold in np.unique(folds)]


def _best_index(metric: Metric, validation: Array) -> int:
    """Which C scored best: the smallest if several tie, the middle one if a score is undefined."""
    if np.isnan(validation).any():
        return len(validation) // 2
    return int(validation.argmin() if metric is metrics.mae else validation.argmax())


def _encode_labels(labels: Array) -> Array:
    """Classes as integers from 0, and a matrix of labels as floats."""
    labels = np.asarray(labels)
    if labels.ndim > 1:
        return labels.astype(np.float32)
    return np.unique(labels, return_inverse=True)[1]


def _find_metric(name: str, targets: Array) -> Metric:
    known = {metric.__name__: metric for metric in metrics_for(targets)}
    if name not in known:
        raise InputError(f"These labels have no metric {name!r}; choose from {listed(known)}.")
    return known[name]
