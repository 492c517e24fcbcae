"""The papers' other set-ups, through the estimators."""

from functools import cache

import numpy as np
import pytest
import torch
from graphs import accuracy, encoded, molecules, planted, random_graph
from numpy.testing import assert_allclose
from sklearn.base import clone

import selfgraph as sg
from selfgraph.training import BatchSampler

GBT = sg.GraphBarlowTwins

LEARNERS = [
    sg.DGI(encoder="mean-pool", layers=2),
    sg.DGI(encoder="dense-skip"),
    sg.DGI(corruption="both"),
    sg.MVGRL(batch_size=300, epochs=40),
    sg.MVGRL(head="mlp", readout="mean", epochs=50),
    *(sg.MVGRL(objective=name, epochs=50) for name in ("nce", "nt-xent", "dv")),
    GBT(batch_size=200, epochs=30, learning_rate=2e-3),
    GBT(layers=3, learning_rate=2e-3),
]


@pytest.mark.parametrize("model", LEARNERS, ids=repr)
def test_trained_beats_untrained(model, device):
    graph, model = planted(), clone(model).set_params(dim=16, random_state=0, device=device)
    untrained = accuracy(clone(model).set_params(epochs=0).fit_transform(graph), graph.labels)
    assert accuracy(model.fit_transform(graph), graph.labels) > untrained + 0.03


def test_sampled_dgi_learns_to_tell_patches_from_their_shuffles(device):
    model = sg.DGI(dim=64, encoder="mean-pool", layers=2, batch_size=100, neighbors=3, epochs=40)
    model.set_params(random_state=0, device=device, patience=None, features="structure")
    losses = model.fit(planted()).losses_
    assert losses[-1] < 0.9 * losses[0]


CHANGES = [
    *(
        (sg.MVGRL, {"views": ("adjacency", name)})
        for name in ("heat", "distance", "masked", "noisy", "added", "removed")
    ),
    (sg.MVGRL, {"views": ("ppr", "custom"), "diffusion_weights": (0, 0.5, 0.5)}),
    (sg.MVGRL, {"views": ("adjacency", "ppr", "heat")}),
    (sg.MVGRL, {"mode": "multi-scale"}),
    (sg.MVGRL, {"readout": "diffpool"}),
    (sg.MVGRL, {"batch_norm": True}),
    (sg.MVGRL, {"dropout": 0.5}),
    (sg.MVGRL, {"encoder": "gat", "threshold": 0.01, "layers": 1}),
    (sg.MVGRL, {"encoder": "mean-pool"}),
    (sg.MVGRL, {"batch_size": 4}),
    (sg.DGI, {"corruption": "edges"}),
    (sg.DGI, {"encoder": "gat", "batch_size": 4, "layers": 2}),
    (GBT, {"encoder": "gat", "batch_size": 4, "layers": 2}),
    (GBT, {"encoder": "dense-skip", "batch_size": 4}),
]

DATA = {"dense": random_graph(), "sparse": random_graph(width=90, density=0.1), "many": molecules()}


@cache
def fitted_plainly(kind, name, device):
    model = kind(dim=8, epochs=2, random_state=0, device=device)
    return model, model.fit_transform(DATA[name])


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize(("kind", "change"), CHANGES, ids=str)
def test_a_variant_changes_the_result_and_is_saved(kind, change, name, tmp_path, device):
    plain, usual = fitted_plainly(kind, name, device)
    model, data = clone(plain).set_params(**change), DATA[name]
    vectors = model.fit_transform(data)
    assert not np.allclose(vectors, usual)
    model.save(tmp_path / "model")
    assert_allclose(sg.load(tmp_path / "model").transform(data), vectors, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("view", ["masked", "noisy", "added", "removed"])
def test_a_random_view_is_drawn_in_training(view):
    first, second = (
        sg.MVGRL(dim=8, epochs=3, views=("adjacency", view), view_rate=rate, random_state=0)
        .fit(random_graph())
        .losses_
        for rate in (0, 0.5)
    )
    assert first != second


@pytest.mark.parametrize(
    ("model", "many", "message"),
    [
        (sg.MVGRL(mode="global-global"), False, "`mode='global-global'` needs a collection"),
        (sg.MVGRL(mode="hybrid", batch_size=1), True, "`mode='hybrid'` needs"),
        (sg.MVGRL(views=("ppr",)), False, "`views=` must be two or three"),
        (sg.MVGRL(views=("ppr", "custom")), False, "diffusion_weights"),
        (sg.MVGRL(diffusion_weights=(1, 2)), False, "diffusion_weights"),
        (sg.MVGRL(views=("adjacency", "masked"), threshold=0.1), False, "threshold"),
        (sg.MVGRL(encoder="gat"), False, "needs a `threshold=`"),
        (sg.MVGRL(encoder="gat", views=("adjacency", "distance")), False, "'distance'"),
        (sg.MVGRL(encoder="mean-pool", dropout=0.1), False, "only to `encoder='gcn'`"),
        (sg.DGI(corruption="graph"), False, "`corruption='graph'` needs a collection"),
        (sg.DGI(corruption="edges", batch_size=8), False, "corruption='edges'"),
        (sg.DGI(corruption_rate=0.1), False, "corruption_rate"),
        (sg.DGI(neighbors=5), False, "`neighbors=` applies only"),
        (GBT(neighbors=5, batch_size=4), True, "`neighbors=` applies only"),
        (GBT(neighbors=(5, 5, 5), batch_size=4), False, "each of 2 layers"),
        (GBT(batch_size=1), False, "`batch_size=` must be 2"),
        (GBT(features="structure"), True, "features='roles'"),
        (sg.MVGRL(views=("adjacency", "heat"), alpha=0.1), False, "`alpha=` applies only"),
        (sg.MVGRL(temperature=0.1), False, "`temperature=` applies only"),
        (
            sg.MVGRL(views=("adjacency", "custom"), diffusion_weights=(0.1,), threshold=0.5),
            False,
            "No entry",
        ),
        (GBT(encoder=torch.nn.ReLU()), False, "no parameters"),
        (sg.DGI(encoder=torch.nn.Linear(6, 4), batch_size=4), False, "needs the encoder's depth"),
        (GBT(encoder="sage"), False, "`encoder=` must be"),
        (GBT(encoder=torch.nn.Linear(99, 4)), False, "6 features a node"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused_by_name(model, many, message):
    with pytest.raises(sg.InputError, match=message):
        model.fit(molecules() if many else random_graph())


@pytest.fixture
def pyg():
    return pytest.importorskip("torch_geometric.nn")


@pytest.mark.parametrize(
    "model",
    [
        sg.DGI(epochs=40),
        sg.MVGRL(threshold=0.01, epochs=40),
        GBT(batch_size=200, epochs=20, learning_rate=5e-3),
    ],
    ids=repr,
)
def test_a_pyg_encoder_learns_and_is_left_alone(pyg, model, tmp_path, device):
    def encoder():
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return pyg.GraphSAGE(300, 16, num_layers=2, dropout=0.1)

    graph, mine = planted(), encoder()
    model = clone(model).set_params(encoder=mine, random_state=0, device=device)
    state = torch.get_rng_state()
    vectors = model.fit_transform(graph)
    assert torch.equal(torch.get_rng_state(), state)
    torch.testing.assert_close(mine.state_dict(), encoder().state_dict())
    untrained = clone(model).set_params(epochs=0).fit_transform(graph)
    assert vectors.shape == (600, 16)
    assert accuracy(vectors, graph.labels) > accuracy(untrained, graph.labels) + 0.03

    model.save(tmp_path / "model")
    assert_allclose(
        sg.load(tmp_path / "model", encoder=encoder()).transform(graph), vectors, atol=1e-5
    )
    with pytest.raises(sg.InputError, match="encoder=module"):
        sg.load(tmp_path / "model")


def test_a_lazy_cached_pyg_layer_is_our_own_convolution(pyg):
    graph = random_graph(directed=False)
    model = sg.DGI(
        encoder=pyg.GCNConv(-1, 4, cached=True), epochs=2, scaling="none", random_state=0
    )
    vectors, layer = model.fit_transform(graph), model.method_.encoder.module.cpu()
    spread = sg.nn.Adjacency.from_graph(graph).normalized() @ torch.tensor(graph.features)
    assert_allclose(vectors, (layer.lin(spread) + layer.bias).detach(), atol=1e-5)


def test_a_module_that_takes_no_edges():
    model = GBT(encoder=torch.nn.Sequential(torch.nn.Linear(6, 5), torch.nn.ReLU()), epochs=2)
    assert model.fit_transform(random_graph()).shape == (30, 5)


def test_a_pyg_gcn_sees_its_true_degrees_in_a_full_block(pyg):
    graph, centres = random_graph(200, weighted=True), torch.tensor([3, 8])
    model = GBT(
        encoder=pyg.GCN(6, 4, num_layers=3),
        neighbors=99,
        batch_size=99,
        epochs=0,
        scaling="none",
        device="cpu",
    )
    vectors, encoder = model.fit_transform(graph), model.method_.encoder
    block = model.method_.sample(
        BatchSampler(encoded(graph), torch.float32), centres, torch.Generator()
    )
    assert_allclose(
        encoder(block.features, encoder.view(block.adjacency)).detach(), vectors[centres], atol=1e-5
    )


def test_one_graphs_weights_do_not_reach_another_through_a_pyg_encoder(pyg):
    light = random_graph(weighted=True)
    heavy = sg.Graph(100 * light.adjacency, light.features)
    model = sg.DGI(encoder=pyg.GCNConv(6, 4), features="given", epochs=1).fit([light, heavy])
    assert_allclose(model.transform([light, heavy]), model.transform([light, light]), atol=1e-4)


def test_global_global_leaves_no_untrained_head_on_the_nodes():
    model = sg.MVGRL(dim=4, mode="global-global", level="node", epochs=1).fit(molecules())
    assert not list(model.method_.node_head.parameters())


def test_fitting_under_no_grad_and_transforming_nothing():
    with torch.no_grad():
        model = sg.MVGRL(dim=4, epochs=2, threshold=0.01).fit(molecules())
    assert model.transform([sg.Graph(np.zeros((0, 0)))]).shape == (1, 4)
    with pytest.raises(sg.InputError, match="`level=` must be"):
        model.set_params(level="graphs").transform(molecules())
