"""Scikit-learn's own estimator checks, and what its tags say of the estimators."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import logistic, random_graph, rings_and_trees
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import InputTags, get_tags
from sklearn.utils.estimator_checks import estimator_checks_generator

import selfgraph as sg
from selfgraph.methods.registry import ESTIMATORS

ANY_SIZE = "a model takes graphs of any size, so it has no `n_features_in_`"
WORDING = "it is refused, but not in scikit-learn's words"
NOT_APPLICABLE = {
    "check_n_features_in": ANY_SIZE,
    "check_n_features_in_after_fitting": ANY_SIZE,
    "check_array_api_input": "it needs SciPy's array API mode, which is for dense arrays",
    "check_dtype_object": "a sparse matrix cannot hold objects",
    "check_estimators_nan_inf": "its matrix is not square, and is refused for that",
    "check_complex_data": WORDING,
    "check_estimators_empty_data_messages": WORDING,
    "check_positive_only_tag_during_fit": WORDING,
}
NOT_FOR_TRANSFORMERS = {
    "check_fit_idempotent": "it transforms the edges from test nodes to training nodes",
    "check_methods_subset_invariance": "some rows of an adjacency are not a graph",
    "check_methods_sample_order_invariance": "it reorders the rows, but not the columns",
    "check_fit2d_predict1d": WORDING,
}
NOT_FOR_LINKS = {"check_fit2d_1sample": WORDING}


def adjacency(matrix):
    """Of a dense array it keeps a band, as a complete graph has no link to predict."""
    if sparse.issparse(matrix):
        return matrix
    matrix = np.asarray(matrix)
    return sparse.csr_array(np.tril(np.triu(matrix, -3)) if matrix.ndim == 2 else matrix)


class TakesKernels:
    """The checks make only dense arrays, which are square only for a `pairwise` estimator."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        return replace(tags, input_tags=replace(tags.input_tags, two_d_array=True, pairwise=True))

    def fit(self, X, y=None):
        return super().fit(adjacency(X), y)


class TransformsKernels(TakesKernels):
    def fit_transform(self, X, y=None):
        return super().fit_transform(adjacency(X), y)

    def transform(self, X):
        return super().transform(adjacency(X))


class Embedder(TransformsKernels, sg.Embedder): ...


class DGI(TransformsKernels, sg.DGI): ...


class MVGRL(TransformsKernels, sg.MVGRL): ...


class GraphBarlowTwins(TransformsKernels, sg.GraphBarlowTwins): ...


class LinkPredictor(TakesKernels, sg.LinkPredictor): ...


def applicable_checks():
    """The others are left out, as to report an expected failure takes longer than a check."""
    settings = dict(dim=4, epochs=1, features="degrees")
    excluded = {
        kind(**settings): NOT_FOR_TRANSFORMERS for kind in TransformsKernels.__subclasses__()
    }
    for estimator, own in (excluded | {LinkPredictor(): NOT_FOR_LINKS}).items():
        for _, check in estimator_checks_generator(estimator):
            if (name := check.func.__name__) not in NOT_APPLICABLE | own:
                yield pytest.param(estimator, check, id=f"{estimator.name}-{name}")


@pytest.mark.parametrize(("estimator", "check"), list(applicable_checks()))
@pytest.mark.usefixtures("quick_links")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [*ESTIMATORS.values(), sg.LinkPredictor])
def test_the_input_tags_are_true(kind):
    tags, matrix = get_tags(kind()).input_tags, random_graph().adjacency
    assert tags == InputTags(two_d_array=False, sparse=True, positive_only=True)
    for refused, message in [
        (matrix.toarray(), "not ndarray"),
        (-matrix, "not negative"),
        (matrix * np.nan, "is nan"),
        (matrix * np.inf, "is inf"),
        (matrix * 1j, "complex"),
        (matrix[:, :0], "square"),
        (matrix[0], "square"),
    ]:
        with pytest.raises(sg.InputError, match=message):
            kind().fit(refused)


@pytest.mark.parametrize("kind", ESTIMATORS.values())
def test_the_output_tag_is_true(kind):
    model = kind(dim=4, epochs=1)
    vectors = model.fit_transform(random_graph().adjacency.astype(np.float64))
    assert get_tags(model).transformer_tags.preserves_dtype == [vectors.dtype.name] == ["float32"]


def test_a_list_of_graphs_can_be_cross_validated():
    """The `pairwise` tag would prevent it."""
    model = sg.Embedder(dim=8, epochs=1, random_state=0)
    pipeline = make_pipeline(model, StandardScaler(), logistic(1))
    assert cross_val_score(pipeline, *rings_and_trees(24), cv=2).min() > 0.9
