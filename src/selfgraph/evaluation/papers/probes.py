"""The papers' probes. Each is fitted on the training rows and predicts a class for every row."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import check_cv
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from torch.nn.functional import cross_entropy

from selfgraph.evaluation.common.logistic import binary_loss, weights_for
from selfgraph.evaluation.common.rows import principal_axes
from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array, Matrix
from selfgraph.nn import glorot
from selfgraph.training.adam import Adam

Probe: TypeAlias = Callable[[Matrix, Array, Array, int], Array]
"""From all vectors, the training rows, their labels and a seed, to a prediction for each vector."""

_COSTS = [2.0**power for power in range(-10, 10)]


def softmax_probe(
    vectors: Matrix, rows: Array, labels: Array, seed: int, steps: int = 100, decay: float = 0.0
) -> Array:
    """DGI's and MVGRL's: softmax regression on the raw vectors, by a fixed run of Adam."""
    classes, targets = np.unique(labels, return_inverse=True)
    inputs = torch.tensor(as_dense(vectors[rows]), dtype=torch.float32)
    weight = glorot(inputs.shape[1], len(classes), torch.Generator().manual_seed(seed))
    bias = torch.zeros(len(classes), requires_grad=True)
    optimizer = Adam([weight, bias], decay, decoupled=False)
    for _ in range(steps):
        cross_entropy(inputs @ weight + bias, torch.from_numpy(targets)).backward()
        optimizer.step(0.01)
    scores = vectors @ weight.detach().numpy() + bias.detach().numpy()
    return np.asarray(classes[scores.argmax(axis=1)])


def logistic_probe(vectors: Matrix, rows: Array, labels: Array, seed: int) -> Array:
    """G-BT's: one-vs-rest logistic regression on unit rows, C from 2⁻¹⁰ to 2⁹ by five folds."""
    labels, vectors = np.asarray(labels), normalize(vectors).astype(np.float64)
    vectors, axes = _with_intercept(vectors, rows)
    classes, fitted = np.unique(labels), vectors[rows] @ axes
    marks = (labels.T if labels.ndim > 1 else classes[:, None] == labels).astype(np.float64)

    def predicted(logits: Array) -> Array:
        return (logits > 0).astype(int) if labels.ndim > 1 else classes[logits.argmax(axis=1)]

    def path(kept: Array, costs: Sequence[float]) -> Iterator[Array]:
        loss = binary_loss(marks[:, kept])
        return weights_for(costs, fitted[kept], loss, len(marks))

    def accuracies(kept: Array, held: Array) -> list[float]:
        guesses = (predicted(fitted[held] @ weights.T) for weights in path(kept, _COSTS))
        return [(each == labels[held]).reshape(len(held), -1).all(1).mean() for each in guesses]

    folds = check_cv(5, labels, classifier=True).split(rows, labels)
    best = np.mean([accuracies(*fold) for fold in folds], axis=0).argmax()
    *_, weights = path(np.arange(len(rows)), _COSTS[: best + 1])
    return predicted(vectors @ (axes @ weights.T))


def _with_intercept(vectors: Any, rows: Array) -> tuple[Any, Any]:
    """With a column of ones, which liblinear penalises too; and axes on which to fit `rows`."""
    ones = np.ones((vectors.shape[0], 1))
    if isinstance(vectors, np.ndarray):
        return (padded := np.hstack([vectors, ones])), principal_axes(padded[rows])
    parts = [sparse.csr_array(part) for part in (vectors, ones)]
    return sparse.hstack(parts, format="csr"), sparse.eye_array(vectors.shape[1] + 1, format="csr")


def standardized_probe(vectors: Matrix, rows: Array, labels: Array, seed: int) -> Array:
    """For large sets: logistic regression on columns standardised over the training rows.

    Labels may be a matrix of zeros and ones, with a column for each label that a row may have.
    """
    vectors = as_dense(vectors)
    model = LogisticRegression(max_iter=200)
    pipeline = make_pipeline(
        StandardScaler(), OneVsRestClassifier(model) if labels.ndim > 1 else model
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(pipeline.fit(vectors[rows], labels).predict(vectors))
