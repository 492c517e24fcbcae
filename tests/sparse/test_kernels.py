"""The fast paths, which only large or long inputs take, against torch's plain operations."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from graphs import planted
from numpy.polynomial.polynomial import polyval
from precision import agree, drawn, precisions
from scipy import sparse
from torch.testing import assert_close

import selfgraph as sg
from selfgraph.sparse import (
    Attention,
    DenseMatrix,
    Diffusion,
    Segments,
    SparseMatrix,
    kernels,
    matmul,
)
from selfgraph.sparse.polynomials import Polynomial, shorten
from selfgraph.training import Batch


@pytest.fixture(params=[False, True], ids=["AVX2", "AVX-512"])
def either_cpu(request, monkeypatch):
    monkeypatch.setattr("selfgraph.sparse.dense._HAS_AVX512", request.param)


@precisions
@pytest.mark.parametrize("rows", [901, 9001])
@pytest.mark.parametrize("columns", [1, 3])
def test_tall_products(dtype, rows, columns, either_kernel, either_cpu):
    agree(matmul, torch.matmul, dtype, drawn(rows, 130), drawn(130, columns))


@precisions
def test_a_dense_matrix_that_may_keep_its_transpose(dtype, either_cpu):
    values = drawn(901, 130)
    matrix = DenseMatrix(values.to(dtype), cache_transpose=True)
    agree(matrix.__matmul__, values.matmul, dtype, drawn(130, 3))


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


def test_products_can_be_changed_in_place(either_cpu):
    graph, values = Segments(torch.tensor([5])), drawn(900, 200)
    agree(lambda x: graph.sum(x).div_(5), lambda x: x.mean(0)[None], torch.float32, drawn(5, 3))
    wide = DenseMatrix(values.float().T)
    agree(lambda x: (wide @ x).div_(2), (values.T / 2).matmul, torch.float32, drawn(900, 1))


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
    whole = Batch.whole(sg.Graph(edges, directed=directed), numbers, torch.float64)
    moved = whole.reordered_for_locality()
    order = moved.features.to_dense()[:, 0].long()
    assert sorted(order.tolist()) == list(range(len(order))) != order.tolist()
    expected = whole.adjacency.normalized().to_dense()[order][:, order]
    assert_close(moved.adjacency.normalized().to_dense(), expected)


def test_this_torch_has_every_private_operator():
    assert all(kernels.OPERATORS.values())


@precisions
def test_attention_is_differentiable_in_its_values(dtype, either_kernel):
    mask = drawn(30, 20) > 0.5
    pattern = SparseMatrix.from_scipy(sparse.csr_array(mask.numpy())).pattern
    agree(
        lambda values, rows: Attention(pattern, values) @ rows,
        lambda values, rows: rows.new_zeros(30, 20).masked_scatter(mask, values) @ rows,
        dtype,
        drawn(int(mask.sum())),
        drawn(20, 6),
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_backward_pass_of_a_batch_norm(dtype, either_kernel):
    inputs = [each.requires_grad_() for each in (drawn(50, 4), drawn(4), drawn(4))]
    (rows, weight, bias), gradient = inputs, drawn(4, 50).T
    mean, variance = kernels.column_moments(rows.detach().to(dtype))
    output = (rows - mean) * (variance + 1e-5).rsqrt() * weight + bias
    found = kernels.batch_norm_backward(
        gradient.to(dtype), rows.detach().to(dtype), weight.detach().float(), mean, variance, 1e-5
    )
    assert [each.dtype for each in found] == [dtype, torch.float32, torch.float32]
    for ours, exact in zip(found, torch.autograd.grad(output, inputs, gradient), strict=True):
        assert_close(ours.double(), exact, rtol=1e-2, atol=1e-4)


def test_many_shapes_take_little_memory_and_leave_the_environment_as_it_was():
    script = """
import os, psutil, torch

before = dict(os.environ)
from selfgraph.sparse import dense, product

dense._HAS_AVX512 = True  # So that any CPU takes oneDNN's kernels.

def multiply(counts):
    for count in counts:
        product(torch.ones(128, count), torch.ones(count, 128))
    return psutil.Process().memory_info().rss

settled = multiply(range(1000, 1100))
print(multiply(range(1100, 1600)) - settled < 2**26, dict(os.environ) == before)
"""
    clean = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    command = [sys.executable, "-c", script]
    printed = subprocess.run(command, env=clean, capture_output=True, text=True)
    assert printed.stdout == "True True\n", printed.stderr
