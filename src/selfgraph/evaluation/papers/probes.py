"""The papers' probes: classifiers that are fitted on the training rows and predict every row."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, add_dummy_feature, normalize
from torch.nn.functional import cross_entropy

from selfgraph.evaluation.common.probe import ignore_fit_warnings
from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array, Matrix
from selfgraph.nn import glorot
from selfgraph.training.adam import Adam

type Probe = Callable[[Matrix, Array, Array, int], Array]
"""`probe(vectors, rows, labels, seed)` learns the `labels` of `rows`, and predicts every row."""


def softmax_probe(
    vectors: Matrix, rows: Array, labels: Array, seed: int, steps: int = 100, decay: float = 0.0
) -> Array:
    """The probe of DGI and MVGRL: softmax regression on the raw vectors, by `steps` of Adam."""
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
    """The probe of G-BT: one-vs-rest logistic regression on rows of unit length.

    C is chosen from 2⁻¹⁰ to 2⁹ by five-fold cross-validation on the training rows.
    """
    # The paper's solver, liblinear, penalises the intercept as it does any other weight.
    unit = add_dummy_feature(normalize(vectors))
    model = OneVsRestClassifier(LogisticRegression(solver="newton-cg", fit_intercept=False))
    search = GridSearchCV(model, {"estimator__alpha": 2.0 ** np.arange(10, -10, -1)}, cv=5)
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
