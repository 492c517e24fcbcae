"""The papers' probes: classifiers that are fitted on the training rows and predict every row."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from torch.nn.functional import cross_entropy

from selfgraph.evaluation.common.linear import logistic_penalty
from selfgraph.evaluation.common.probe import ignore_fit_warnings
from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array, Matrix
from selfgraph.nn import glorot

Probe: TypeAlias = Callable[[Matrix, Array, Array, int], Array]
"""`probe(vectors, rows, labels, seed)` learns the `labels` of `rows`, and predicts every row."""


def softmax_probe(
    vectors: Matrix, rows: Array, labels: Array, seed: int, steps: int = 100, decay: float = 0.0
) -> Array:
    """The probe of DGI and MVGRL: softmax regression on the raw vectors, by `steps` of Adam."""
    classes, targets = np.unique(labels, return_inverse=True)
    inputs = torch.tensor(as_dense(vectors[rows]), dtype=torch.float32)
    weight = glorot(inputs.shape[1], len(classes), torch.Generator().manual_seed(seed))
    bias = torch.zeros(len(classes), requires_grad=True)
    optimizer = torch.optim.Adam([weight, bias], lr=0.01, weight_decay=decay)
    for _ in range(steps):
        optimizer.zero_grad()
        cross_entropy(inputs @ weight + bias, torch.from_numpy(targets)).backward()
        optimizer.step()
    scores = vectors @ weight.detach().numpy() + bias.detach().numpy()
    return np.asarray(classes[scores.argmax(axis=1)])


def logistic_probe(vectors: Matrix, rows: Array, labels: Array, seed: int) -> Array:
    """The probe of G-BT: one-vs-rest logistic regression on rows of unit length.

    C is chosen from 2⁻¹⁰ to 2⁹ by five-fold cross-validation on the training rows.
    """
    unit = normalize(vectors)
    if not isinstance(unit, np.ndarray):  # liblinear takes only 32-bit indices.
        unit.indices, unit.indptr = sparse.safely_cast_index_arrays(unit)
    models = [
        LogisticRegression(solver="liblinear", random_state=seed, **logistic_penalty(2.0**power))
        for power in range(-10, 10)
    ]
    search = GridSearchCV(OneVsRestClassifier(models[0]), {"estimator": models}, cv=5)
    with ignore_fit_warnings():
        return np.asarray(search.fit(unit[rows], labels).predict(unit))


def standardized_probe(vectors: Matrix, rows: Array, labels: Array, seed: int) -> Array:
    """The probe for large sets: logistic regression on standardised columns.

    `labels` may be a matrix of zeros and ones, with a column for each label that a row may have.
    """
    vectors = as_dense(vectors)
    model = LogisticRegression(max_iter=200)
    pipeline = make_pipeline(
        StandardScaler(), OneVsRestClassifier(model) if labels.ndim > 1 else model
    )
    with ignore_fit_warnings():
        return np.asarray(pipeline.fit(vectors[rows], labels).predict(vectors))
