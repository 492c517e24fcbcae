import formulas
import numpy as np
import pytest
import torch
from formulas import assert_same
from graphs import from_edges, random_graph
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from selfgraph import nn
from selfgraph.sparse import matmul, sparsify

KINDS = pytest.mark.parametrize(
    "kind",
    [{}, {"weighted": True}, {"directed": True}, {"weighted": True, "directed": True}],
    ids=["plain", "weighted", "directed", "both"],
)


def variable(*shape, dtype=torch.float64, seed=1):
    values = torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))
    return values.requires_grad_()


def exact(graph, device="cpu"):
    return nn.Adjacency.from_graph(graph, torch.float64, device)


def dense(operator):
    return operator @ torch.eye(operator.shape[1], dtype=torch.float64)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 70), st.floats(0, 1))
def test_sparse_product_of_any_shape(rows, columns, width, density):
    matrix = sparse.random_array((rows, columns), density=density, format="csr", rng=0)
    x = variable(columns, width)
    ours = nn.SparseMatrix.from_scipy(matrix, torch.float64) @ x
    assert_same(ours, torch.tensor(matrix.toarray()) @ x, [x])


@pytest.mark.parametrize("shape", [(5, 4, 3), (700, 120, 40), (700, 100, 130), (90, 900, 20)])
def test_dense_product_on_every_route(shape):
    left, right = (
        variable(*shape[:2], dtype=torch.float32),
        variable(*shape[1:], dtype=torch.float32),
    )
    assert_same(matmul(left, right), (left.double() @ right.double()).float(), [left, right], 3e-4)


@KINDS
@pytest.mark.parametrize(
    ("view", "formula"),
    [
        (nn.Adjacency.normalized, formulas.normalized),
        (lambda a: nn.ppr(a, 0.2, 1e-10), lambda w: formulas.ppr(w, 0.2)),
        (lambda a: nn.heat(a, 5, 1e-10), lambda w: formulas.heat(w, 5)),
    ],
    ids=["adjacency", "ppr", "heat"],
)
def test_views_match_their_formulas(kind, view, formula, device):
    graph, x = random_graph(**kind), variable(30, 70)
    expected = formula(formulas.with_loops(graph)) @ x
    assert_same(view(exact(graph, device)) @ x.to(device), expected, [x])


@KINDS
@pytest.mark.parametrize("alpha", [0.01, 0.2, 0.9])
@pytest.mark.parametrize("tolerance", [0.1, 0.01, 1e-6])
def test_ppr_keeps_to_its_tolerance(kind, alpha, tolerance):
    graph = random_graph(**kind)
    error = dense(nn.ppr(exact(graph), alpha, tolerance)) - formulas.ppr(
        formulas.with_loops(graph), alpha
    )
    assert torch.linalg.matrix_norm(error, 2) <= tolerance


@pytest.mark.parametrize("time", [0.001, 0.5, 5, 200])
def test_heat_keeps_to_its_tolerance(time):
    graph = random_graph(weighted=True)
    weights = formulas.with_loops(graph)
    error, root = (
        dense(nn.heat(exact(graph), time)) - formulas.heat(weights, time),
        weights.sum(0).sqrt(),
    )
    assert torch.linalg.matrix_norm(error * root / root[:, None], 2) <= 0.01


def test_one_edge_has_the_published_diffusions():
    edge = exact(from_edges(2, [(0, 1)]))
    np.testing.assert_allclose(dense(nn.ppr(edge, 0.2, 1e-7))[0], [0.6, 0.4], atol=1e-6)
    np.testing.assert_allclose(dense(nn.heat(edge, 5, 1e-7))[0], [0.50337, 0.49663], atol=1e-5)


def test_default_ppr_takes_seven_products():
    adjacency = exact(random_graph())
    assert nn.ppr(adjacency).cost == 7 * adjacency.normalized().cost


def test_long_polynomials_are_stable_in_float32():
    graph = random_graph()
    ours = nn.ppr(nn.Adjacency.from_graph(graph), 0.005, 1e-4) @ torch.eye(30)
    np.testing.assert_allclose(ours, formulas.ppr(formulas.with_loops(graph), 0.005), atol=2e-4)


def test_nothing_diffuses_between_components():
    graph = from_edges(7, [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)])
    for view in (nn.ppr, nn.heat):
        matrix = dense(view(exact(graph)))
        assert not matrix[:3, 3:].any()
        assert matrix[6, 6] == pytest.approx(1, abs=1e-4)


def test_sparsified_ppr_is_thresholded_and_scaled():
    graph = random_graph(size=300)
    expected = formulas.ppr(formulas.with_loops(graph), 0.2)
    expected[expected < 0.01] = 0
    x = variable(300, 3)
    ours = sparsify(lambda adjacency: nn.ppr(adjacency, 0.2, 1e-10), exact(graph), 0.01)
    assert_same(ours @ x, expected / expected.amax(0) @ x, [x])


@pytest.mark.parametrize("unit", [1e-200, 3, 1e200])
@pytest.mark.parametrize("directed", [False, True])
def test_the_unit_of_weight_does_not_matter(unit, directed):
    graph = random_graph(weighted=True, directed=directed)
    scaled = type(graph)(graph.adjacency * unit, directed=directed)
    first, second = (dense(nn.Adjacency.from_graph(g).normalized()) for g in (graph, scaled))
    torch.testing.assert_close(first, second)


def test_a_directed_node_gathers_from_incoming_edges():
    matrix = dense(exact(from_edges(2, [(0, 1)], directed=True)).normalized())
    np.testing.assert_allclose(matrix, [[0.5**0.5, 0], [0.5, 0.5**0.5]])


@KINDS
def test_dropped_edges_are_renormalised(kind):
    graph, x = random_graph(size=400, **kind), variable(400, 3)
    dropped = nn.drop_edges(exact(graph), 0.3, torch.Generator().manual_seed(0))
    weights, kept = formulas.with_loops(graph), dense(dropped.weights) > 0
    assert kept.diagonal().all()
    assert (kept.sum() - 400) / graph.adjacency.nnz == pytest.approx(0.7, abs=0.04)
    assert_same(dropped.normalized() @ x, formulas.normalized(weights * kept) @ x, [x])


@pytest.mark.parametrize("stored_sparse", [False, True])
@pytest.mark.parametrize(("columns", "width"), [(4, 20), (200, 3)], ids=["narrow", "wide"])
@pytest.mark.parametrize("masked", [0, 0.5, 1])
def test_first_layer_in_either_order(stored_sparse, columns, width, masked):
    graph = random_graph(width=columns, density=0.5)
    matrix = sparse.csr_array(graph.features) if stored_sparse else graph.features
    features, x = nn.NodeFeatures.from_matrix(matrix, torch.float64), torch.tensor(graph.features)
    generator, weight = torch.Generator().manual_seed(0), variable(columns, width)
    if masked:
        keep = torch.rand(columns, generator=generator) >= masked
        features, x = features.masked(keep), x * keep
    view, order = exact(graph).normalized(), torch.randperm(30, generator=generator)
    real, shuffled = features.with_shuffled(order)
    for ours, rows in ((features, x), (real, x), (shuffled, x[order])):
        assert_same(ours.propagate(view, weight), dense(view) @ rows @ weight, [weight])


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("rate", [0, 0.2, 0.9])
@pytest.mark.parametrize("width", [3, 500])
def test_paired_masks_share_their_common_columns(fixed, rate, width):
    graph, generator = random_graph(width=400), torch.Generator().manual_seed(0)
    view, x = exact(graph).normalized(), torch.tensor(graph.features)
    features = nn.NodeFeatures.from_matrix(graph.features, torch.float64)
    features = features.with_fixed_views((view,)) if fixed else features
    masks = torch.rand(3, 400, generator=generator) >= rate
    first, second = features.masked(masks[0]).paired_with(features.masked(masks[1]))
    sides = (first, masks[0]), (second, masks[1]), (first.masked(masks[2]), masks[0] & masks[2])
    weights = [variable(400, width), variable(400, width + 1)]
    found = [ours.propagate(view, weight) for ours, _ in sides for weight in weights]
    expected = [dense(view) @ (x * keep) @ weight for _, keep in sides for weight in weights]
    assert_same(torch.cat(found, 1), torch.cat(expected, 1), weights)


def test_a_feature_mask_drops_whole_columns_at_its_rate():
    features = nn.NodeFeatures.from_matrix(np.ones((5, 2000)))
    masked = nn.mask_features(features, 0.3, torch.Generator().manual_seed(0)) @ torch.eye(2000)
    assert (masked == masked[0]).all()
    assert masked.mean() == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("alpha", [0.2, 0.01])
def test_bfloat16_is_close_to_exact(alpha, device):
    graph, x = random_graph(), variable(30, 8).detach()
    ours = nn.ppr(nn.Adjacency.from_graph(graph, torch.bfloat16, device), alpha) @ x.to(device)
    expected = formulas.ppr(formulas.with_loops(graph), alpha) @ x
    assert ours.dtype == torch.bfloat16
    assert (ours.cpu() - expected).norm() < 0.03 * expected.norm()
