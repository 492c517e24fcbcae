"""The papers' probes. Each is fitted on the training rows and predicts a class for every row."""

import warnings
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from torch.nn.functional import cross_entropy

from selfgraph.features.base import as_dense
from selfgraph.graph import Array, Matrix
from selfgraph.nn import glorot

Probe: TypeAlias = Callable[[Matrix, Array, Array, int], Array]
"""From all vectors, the training rows, their labels and a seed, to a prediction for each vector."""


def softmax_probe(
    vectors: Matrix, rows: Array, labels: Array, seed: int, steps: int = 100, decay: float = 0.0
) -> Array:
    """DGI's and MVGRL's: softmax regression on the raw vectors, by a fixed run of Adam."""
    classes, targets = np.unique(labels, return_inverse=True)
    inputs = torch.tensor(as_dense(vectors[rows]), dtype=torch.float32)
    weight = glorot(inputs.shape[1], len(classes), torch.Generator().manual_seed(seed))
    bias = torch.zeros(len(classes), requires_grad=True)
    optimizer = torch.optim.Adam([weight, bias], lr=0.01, weight_decay=decay, fused=True)
    for _ in range(steps):
        optimizer.zero_grad()
        cross_entropy(inputs @ weight + bias, torch.from_numpy(targets)).backward()
        optimizer.step()
    scores = vectors @ weight.detach().numpy() + bias.detach().numpy()
    return np.asarray(classes[scores.argmax(axis=1)])


def logistic_probe(vectors: Matrix, rows: Array, labels: Array, seed: int) -> Array:
    """G-BT's: one-vs-rest logistic regression on unit rows, C from 2⁻¹⁰ to 2⁹ by five folds."""
    vectors = normalize(vectors)
    if isinstance(vectors, sparse.csr_array):  # liblinear takes only 32-bit indices.
        vectors.indices, vectors.indptr = sparse.safely_cast_index_arrays(vectors)
    model = OneVsRestClassifier(LogisticRegression(solver="liblinear", random_state=seed))
    search = GridSearchCV(model, {"estimator__C": 2.0 ** np.arange(-10, 10)}, cv=5)
    return np.asarray(search.fit(vectors[rows], labels).predict(vectors))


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
