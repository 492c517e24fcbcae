"""The sparse and the approximate routines, against dense arithmetic."""

import numpy as np
import pytest
from graphs import numbers, purchases
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import ndcg_score

import selfgraph as sg
from selfgraph.methods.links import features, products
from selfgraph.methods.links.metrics import recall_and_ndcg
from selfgraph.methods.links.products import DenseProduct, SparseProduct, columns_by_value
from selfgraph.sparse.pruning import pruned_product


def random_matrix(*shape, density=0.1, seed=0):
    return sparse.random_array(shape, density=density, format="csr", dtype=np.float32, rng=seed)


def test_a_pruned_product_keeps_each_rows_largest_entries():
    left, right = random_matrix(9000, 40, density=0.04), random_matrix(40, 70, seed=1)
    pruned, whole = pruned_product(left, right, 5).toarray(), (left @ right).toarray()
    assert_array_equal(pruned, whole * (pruned > 0))
    assert_allclose(np.sort(pruned)[:, -5:], np.sort(whole)[:, -5:], rtol=1e-3)
    assert (pruned > 0).sum(axis=1).max() == 5


@pytest.mark.parametrize("n_pairs", [3, 5000])  # Few are merged, and many read from whole rows.
def test_pairs_get_their_dot_products(n_pairs):
    left, right = random_matrix(50, 30, density=0.3), random_matrix(400, 30, density=0.3, seed=1)
    sources, targets = np.random.default_rng(0).integers([50, 400], size=(n_pairs, 2)).T
    expected = (left @ right.T).toarray()[sources, targets]
    for product in (SparseProduct(left, right), DenseProduct(left.toarray(), right.toarray())):
        assert_allclose(product(sources, targets), expected, atol=1e-5)
        assert_allclose(product.T(targets, sources), expected, atol=1e-5)


def test_pivots_find_most_of_the_best_targets(monkeypatch):
    random = np.random.default_rng(0)
    left, right = (random.standard_normal((size, 6), np.float32) for size in (3000, 5000))
    exact = DenseProduct(left, right).best(np.arange(3000), 10) > 0
    assert set(exact[[0]].indices) == set(np.argsort(-right @ left[0])[:10])
    monkeypatch.setattr(products, "_MAX_EXACT_SCORES", 0)
    assert exact.multiply(DenseProduct(left, right).best(np.arange(3000), 10)).nnz > 0.97 * 30_000


def test_columns_come_in_the_order_of_their_values():
    matrix = sparse.csr_array([[0.1, 0, 0.3, 0.2], [0, 0, 0, 0], [1e-30, 1, 0, 0]])
    columns, values = columns_by_value(matrix, 3)
    assert columns.tolist() == [[2, 3, 0], [-1, -1, -1], [1, 0, -1]]
    assert values[0].tolist() == [0.3, 0.2, 0.1]


def test_ndcg_is_scikit_learns():
    random = np.random.default_rng(0)
    scores, hidden = random.random((30, 50)), random.random((30, 50)) < 0.3
    recall, ndcg = recall_and_ndcg(best := np.argsort(-scores)[:, :10], sparse.csr_array(hidden))
    assert ndcg == pytest.approx(100 * ndcg_score(hidden, scores, k=10))
    assert recall == pytest.approx(
        100 * np.mean(np.take_along_axis(hidden, best, 1).sum(1) / hidden.sum(1))
    )


def test_the_shortcuts_for_large_graphs_find_the_groups_too(monkeypatch):
    monkeypatch.setattr(features, "_MAX_SMALL_LINKS", 0)
    monkeypatch.setattr(products, "_MAX_EXACT_SCORES", 0)
    table = sg.LinkPredictor(random_state=0).fit(purchases()).recommend(top=5)
    assert (numbers(table["id"]) % 4 == numbers(table["candidate"]) % 4).mean() > 0.99
