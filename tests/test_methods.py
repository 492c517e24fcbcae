"""Each method's loss and embedding against its paper's formula, in value and in gradient."""

import formulas
import pytest
import torch
from formulas import assert_same
from graphs import random_graph
from scipy import sparse

import selfgraph as sg
from selfgraph import nn


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.fixture(params=["narrow", "wide", "sparse", "weighted and directed"])
def prepare(request):
    """Gives an estimator's method in float64, away from its starting weights, and a batch."""
    special = request.param == "weighted and directed"
    width = 3 if request.param == "narrow" else 80
    graph = random_graph(width=width, density=0.4, weighted=special, directed=special)
    matrix = sparse.csr_array(graph.features) if request.param == "sparse" else graph.features

    def prepare(estimator):
        method, generator = estimator.build(width, seeded()).double(), seeded(1)
        for parameter in method.parameters():
            parameter.data += 0.1 * torch.randn(parameter.shape, generator=generator)
        batch = method.batch(graph, matrix, torch.float64, torch.device("cpu"))
        dense = formulas.with_loops(graph), torch.tensor(graph.features)
        return method, batch, dict(method.named_parameters()), *dense

    return prepare


def test_dgi(prepare):
    method, batch, weights, edges, x = prepare(sg.DGI(dim=5))
    order = torch.randperm(30, generator=seeded())
    clean, corrupted = (
        formulas.gcn_layer(formulas.normalized(edges), rows, weights, "encoder.")
        for rows in (x, x[order])
    )
    expected = formulas.infomax(clean, corrupted, clean, weights)
    assert_same(method.loss(batch, seeded()), expected, weights.values())
    assert_same(method.embed(batch), clean, method.encoder.parameters())


@pytest.mark.parametrize("diffusion", ["ppr", "heat"])
def test_mvgrl(prepare, diffusion):
    estimator = sg.MVGRL(dim=5, diffusion=diffusion, alpha=0.3, heat_time=2, tolerance=1e-10)
    method, batch, weights, edges, x = prepare(estimator)
    diffused = formulas.ppr(edges, 0.3) if diffusion == "ppr" else formulas.heat(edges, 2)
    order = torch.randperm(30, generator=seeded())
    (near, far), (false_near, false_far) = (
        [
            formulas.gcn_layer(view, rows, weights, f"encoders.{index}.")
            for index, view in enumerate([formulas.normalized(edges), diffused])
        ]
        for rows in (x, x[order])
    )
    expected = formulas.infomax(near, false_near, far, weights) + formulas.infomax(
        far, false_far, near, weights
    )
    assert_same(method.loss(batch, seeded()), expected / 2, weights.values())
    assert_same(method.embed(batch), near + far, method.encoders.parameters())


@pytest.mark.parametrize("redundancy", [None, 0.7])
def test_graph_barlow_twins(prepare, redundancy):
    estimator = sg.GraphBarlowTwins(dim=4, feature_mask=0.2, edge_drop=0.3, redundancy=redundancy)
    method, batch, weights, edges, x = prepare(estimator)
    generator, views = seeded(), []
    for _ in range(2):
        columns = torch.rand(x.shape[1], generator=generator) >= 0.2
        kept = torch.zeros_like(edges)
        kept[edges > 0] = (torch.rand((edges > 0).sum(), generator=generator) >= 0.3).double()
        view = formulas.normalized(edges * kept.fill_diagonal_(1))
        views.append(formulas.gcn2(view, x * columns, weights, "encoder."))
    expected = formulas.barlow(*views, redundancy or 1 / 4)
    assert_same(method.loss(batch, seeded()), expected, weights.values())

    with nn.calibrate_batch_norm(method):
        method.eval().embed(batch)
    clean = formulas.gcn2(formulas.normalized(edges), x, weights, "encoder.")
    torch.testing.assert_close(method.embed(batch), clean)


@pytest.mark.parametrize("slope", [0.25, 1e-6, 0.0, -0.5, 2.0])
def test_prelu_with_any_slope(slope, device):
    layer = nn.PReLU().double().to(device)
    layer.slope.data.fill_(slope)
    x = torch.randn(9, 4, dtype=torch.float64, generator=seeded()).to(device).requires_grad_()
    assert_same(layer(x), formulas.prelu(x, layer.slope), [x, layer.slope])


def test_weights_start_as_in_the_papers():
    method = sg.DGI(dim=100).build(200, seeded())
    start = dict(method.named_parameters())
    assert start["encoder.weights.0"].abs().max().item() == pytest.approx((6 / 300) ** 0.5, 0.01)
    assert start["discriminator.weight"].abs().max().item() == pytest.approx(
        (6 / 10100) ** 0.5, 0.01
    )
    assert start["encoder.activations.0.1.slope"] == 0.25
    assert not start["encoder.activations.0.0.bias"].any()
