"""The fast paths, which only large or long inputs take, against torch's plain operations."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from graphs import planted
from numpy.polynomial.polynomial import polyval
from scipy import sparse
from torch.testing import assert_close

import selfgraph as sg
from selfgraph import nn
from selfgraph.nn.activation import allow_low_rank_grad
from selfgraph.sparse import DenseMatrix, Diffusion, Segments, SparseMatrix, matmul
from selfgraph.sparse.polynomials import Polynomial, shorten
from selfgraph.training import Batch
from selfgraph.training.adam import Adam

PRECISIONS = {torch.float64: 1e-12, torch.float32: 1e-5, torch.bfloat16: 1e-2}
precisions = pytest.mark.parametrize("dtype", PRECISIONS)


def drawn(*shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator).bfloat16().double()


def agree(fast, plain, dtype, *inputs):
    """In value and in every gradient, relative to the size of the whole."""

    def results(function, precision):
        leaves = [each.to(precision, copy=True).requires_grad_() for each in inputs]
        value = function(*leaves)
        return value, *torch.autograd.grad(value, leaves, drawn(*value.shape).to(value.dtype))

    for found, exact in zip(results(fast, dtype), results(plain, torch.float64), strict=True):
        assert found.shape == exact.shape
        assert (found - exact).norm() <= PRECISIONS[dtype] * exact.norm()


@precisions
@pytest.mark.parametrize("columns", [1, 3])
def test_tall_products(dtype, columns):
    agree(matmul, torch.matmul, dtype, drawn(9001, 130), drawn(130, columns))


@precisions
def test_sums_of_many_rows(dtype):
    graph = Segments(torch.tensor([5000]))
    agree(graph.sum, lambda rows: rows.sum(0, keepdim=True), dtype, drawn(5000, 120))


@precisions
def test_long_columns_of_a_sparse_matrix(dtype):
    dense = drawn(2500, 20).relu()
    matrix = SparseMatrix.from_scipy(sparse.csr_array(dense.numpy()), dtype)
    agree(matrix.__matmul__, dense.matmul, dtype, drawn(20, 6))
    assert "_striped" in vars(matrix)
    other = replace(matrix, values=2 * matrix.values)  # As when edges are dropped: no new sort.
    agree(other.__matmul__, (2 * dense).matmul, dtype, drawn(20, 6))
    assert other._striped.pattern is matrix._striped.pattern


@pytest.mark.parametrize("shape", [(0, 3), (3000, 0)])
def test_an_empty_sparse_matrix(shape):
    matrix = SparseMatrix.from_scipy(sparse.csr_array(shape))
    assert_close(matrix.multiply_transposed(torch.ones(shape[0], 2)), torch.zeros(shape[1], 2))


def test_products_can_be_changed_in_place():
    graph, values = Segments(torch.tensor([5])), drawn(900, 200)
    agree(lambda x: graph.sum(x).div_(5), lambda x: x.mean(0)[None], torch.float32, drawn(5, 3))
    wide = DenseMatrix(values.float().T)
    agree(lambda x: (wide @ x).div_(2), (values.T / 2).matmul, torch.float32, drawn(900, 1))


@precisions
def test_correlation(dtype):
    def plain(first, second):
        return torch.cat([first, second], 1).T.corrcoef()[:5, 5:]

    agree(nn.correlation, plain, dtype, drawn(300, 5) + 2, drawn(300, 7) * 4)


@precisions
@pytest.mark.parametrize("slope", [0.25, 0.0, -0.5])
def test_prelu_in_place(dtype, slope):
    def fast(rows, weight):
        return torch.func.functional_call(nn.PReLU(inplace=True), {"slope": weight}, rows.clone())

    agree(fast, torch.prelu, dtype, drawn(40, 8), torch.tensor([slope]))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
@pytest.mark.parametrize("also", [None, "summed", "squared"])
@pytest.mark.parametrize("slope", [0.25, -0.5])
def test_factored_gradients(dtype, also, slope):
    def read(hidden, anchors, score, total):
        scores = torch.cat([score(hidden, anchor[None]) for anchor in anchors])
        return scores + {None: 0, "summed": total(hidden), "squared": hidden[:1] ** 2}[also]

    def fast(rows, weight, anchors):
        hidden = allow_low_rank_grad(
            torch.func.functional_call(nn.PReLU(), {"slope": weight}, rows)
        )
        return read(hidden, anchors, nn.dot_scores, Segments(torch.tensor([len(rows)])).sum)

    def plain(rows, weight, anchors):
        return read(rows.prelu(weight), anchors, lambda h, a: h @ a.T, lambda h: h.sum(0))

    agree(fast, plain, dtype, drawn(5000, 120), torch.tensor([slope]), drawn(2, 120))


def test_factored_gradients_after_a_partial_backward_pass():
    rows, anchor = drawn(9, 4).requires_grad_(), drawn(1, 4).requires_grad_()
    loss = nn.dot_scores(allow_low_rank_grad(nn.PReLU()(rows)), anchor).sum()
    torch.autograd.grad(loss, anchor, retain_graph=True)
    for _ in range(2):
        (found,) = torch.autograd.grad(loss, rows, retain_graph=True)
        assert_close(found, torch.where(rows > 0, 1, 0.25) * anchor)


def test_scores_under_autocast():
    autocast = torch.autocast("cpu")(nn.dot_scores)
    agree(
        lambda *inputs: autocast(*(each.float() for each in inputs)),
        lambda rows, anchor: rows @ anchor.T,
        torch.bfloat16,
        drawn(9, 4),
        drawn(1, 4),
    )


def test_a_second_derivative_is_right_or_refused():
    rows = drawn(6, 3).requires_grad_()
    assert torch.autograd.gradgradcheck(nn.PReLU(), rows)
    loss = nn.barlow_twins_loss(rows, rows.sin())
    (gradient,) = torch.autograd.grad(loss, rows, create_graph=True)
    with pytest.raises(RuntimeError, match="differentiate twice"):
        gradient.square().sum().backward()


def evaluated(polynomial, points, dtype=torch.float64):
    """Through a diffusion whose step has these eigenvalues."""
    step = SparseMatrix.from_scipy(sparse.diags_array(points, format="csr"), dtype)
    return Diffusion(step, dtype, polynomial).multiply(torch.ones(len(points), 1))[:, 0].numpy()


@pytest.mark.parametrize("roots", [[2.0], [-3.0, 0.5], [1.5, 0.2 + 1j, 0.2 - 1j]])
def test_a_polynomial_from_its_roots(roots):
    points, roots = np.linspace(-1, 1, 10), np.array(roots, complex)
    expected = np.prod((points[:, None] - roots) / (1 - roots), axis=1).real * 0.7
    found = evaluated(Polynomial.from_roots(roots, 0.7), points)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(("alpha", "tolerance", "degree"), [(0.2, 0.01, 7), (0.01, 1e-9, 160)])
def test_a_series_is_shortened(alpha, tolerance, degree):
    series, points = alpha * (1 - alpha) ** np.arange(3000), np.linspace(-1, 1, 1000)
    short = shorten(tuple(series), tolerance, True)
    assert short.degree <= degree
    assert np.abs(evaluated(short, points) - polyval(points, series)).max() <= tolerance
    rounded = evaluated(short, points, torch.float32)
    assert np.abs(rounded - polyval(points, series)).max() <= tolerance + 2e-5


@pytest.mark.parametrize("directed", [False, True])
def test_renumbering_keeps_each_node_with_its_edges(directed):
    edges = sparse.triu(planted().adjacency, format="csr")
    numbers = np.arange(edges.shape[0], dtype=float)[:, None]
    graphs = sg.Collection.around(sg.Graph(edges, directed=directed))
    whole = Batch.whole(graphs, numbers, torch.float64)
    moved = whole.reordered_for_locality()
    order = moved.features.to_dense()[:, 0].long()
    assert sorted(order.tolist()) == list(range(len(order))) != order.tolist()
    expected = whole.adjacency.normalized().to_dense()[order][:, order]
    assert_close(moved.adjacency.normalized().to_dense(), expected)


@pytest.mark.parametrize("decoupled", [False, True])
def test_adam_is_torchs(decoupled):
    ours = [drawn(4, 3).float().requires_grad_(), torch.ones(2, requires_grad=True)]
    theirs = copy.deepcopy(ours)
    optimizer = Adam(ours, 0.1, decoupled)
    peer = torch.optim.Adam(theirs, 0.05, weight_decay=0.1, decoupled_weight_decay=decoupled)
    for _ in range(3):
        ours[0].sin().sum().backward()
        optimizer.step(0.05)
        theirs[0].sin().sum().backward()
        peer.step()
        peer.zero_grad()
    assert_close(ours, theirs)
