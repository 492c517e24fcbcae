"""A method made of public parts gets all that the built-in ones have."""

import ast
import copy
import runpy
from dataclasses import dataclass
from pathlib import Path

import formulas
import pytest
import torch
from graphs import accuracy, encoded, planted, random_graph
from numpy.testing import assert_allclose
from sklearn.base import clone

import selfgraph as sg
from selfgraph import methods, nn
from selfgraph.methods import Batch
from selfgraph.training import infer

EXAMPLE = Path(__file__).parents[2] / "examples" / "cca_ssg.py"
CCASSG = runpy.run_path(str(EXAMPLE))["CCASSG"]


def test_the_example_imports_only_public_names():
    imports = [
        node
        for node in ast.walk(ast.parse(EXAMPLE.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("selfgraph")
    ]
    public = {"selfgraph": sg.__all__, "selfgraph.methods": methods.__all__}
    assert imports
    assert all(name.name in public[node.module] for node in imports for name in node.names)


def test_its_loss_is_half_the_papers():
    graph, generator = random_graph(), torch.Generator().manual_seed(0)
    method = CCASSG(dim=4, epochs=0, decorrelation=0.3).fit(graph).method_.double()
    batch = method.prepare(Batch.whole(sg.Graph.of(graph), graph.features, torch.float64))
    found = method.loss(batch, generator)
    generator.manual_seed(0)
    views = [method.encoder(*method.random_view(batch, 0.1, 0.4, generator)) for _ in range(2)]
    first, second = (formulas.standardized(view) / len(view) ** 0.5 for view in views)
    redundancy = sum((view.T @ view - torch.eye(4)).square().sum() for view in (first, second))
    expected = (first - second).square().sum() / 2 + 0.3 * redundancy
    torch.testing.assert_close(found, expected)
    weights = list(method.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(loss, weights) for loss in (found, expected)))


@pytest.mark.parametrize("settings", [{}, {"batch_size": 200}, {"encoder": "mean-pool"}])
def test_it_learns(settings):
    graph, model = planted(), CCASSG(dim=16, epochs=50, random_state=0, **settings)
    untrained = accuracy(clone(model).set_params(epochs=0).fit_transform(graph), graph.labels)
    assert accuracy(model.fit_transform(graph), graph.labels) > max(untrained + 0.03, 0.85)


def test_it_embeds_collections_and_checks_its_settings():
    graphs = [random_graph(seed=seed) for seed in range(3)]
    assert CCASSG(dim=8, epochs=2).fit_transform(graphs).shape == (3, 8)
    with pytest.raises(sg.InputError, match="`edge_drop=` must be"):
        CCASSG(edge_drop=2).fit(graphs)


def test_its_model_file_opens_with_its_class(tmp_path):
    graph, model, path = random_graph(), CCASSG(dim=8, epochs=2), tmp_path / "own.model"
    vectors = model.fit_transform(graph)
    model.save(path)
    assert_allclose(sg.load(path, method=CCASSG).transform(graph), vectors, atol=1e-6)
    for wrong, complaint in {None: "so it opens only in Python", sg.DGI: "not 'dgi'"}.items():
        with pytest.raises(sg.InputError, match=f"'cca-ssg', {complaint}"):
            sg.load(path, method=wrong)


class Bootstrap(methods.EncoderMethod):
    """Predict a slowly following teacher's vectors of another view."""

    def __init__(self, encoder, generator):
        super().__init__(encoder)
        self.teacher = copy.deepcopy(encoder).requires_grad_(False)
        self.predictor = nn.Linear(self.width, self.width, generator)

    def loss(self, batch, generator):
        for slow, fast in zip(self.teacher.parameters(), self.encoder.parameters(), strict=True):
            slow.lerp_(fast.detach(), 0.1)
        first, second = (self.random_view(batch, 0.2, 0.3, generator) for _ in range(2))
        return nn.pair_loss(self.predictor(self.encoder(*first)), self.teacher(*second), 0.5)


@dataclass(kw_only=True, eq=False, repr=False)
class Taught(methods.EncoderEstimator):
    name = "taught"

    def build(self, task, generator):
        return Bootstrap(self.make_encoder(task, generator), generator)


@pytest.mark.parametrize("batch_size", [None, 16])
def test_a_second_encoder_serves_only_the_loss(batch_size, tmp_path):
    graph = random_graph(60)
    model = Taught(dim=8, epochs=5, batch_size=batch_size, scaling="none", random_state=0)
    vectors = model.fit_transform(graph)
    features = nn.NodeFeatures.from_matrix(graph.features)
    expected = model.method_.encoder(features, nn.Adjacency.from_graph(graph).normalized())
    assert_allclose(vectors, expected.detach(), atol=1e-5)
    model.save(tmp_path / "own.model")
    again = sg.load(tmp_path / "own.model", method=Taught).transform(graph)
    assert_allclose(again, vectors, atol=1e-5)
    layer_by_layer = infer(model.method_.cpu(), encoded(graph, budget=6400))
    assert_allclose(layer_by_layer, vectors, atol=1e-5)
