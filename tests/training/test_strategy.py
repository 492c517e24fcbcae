"""What a training step reads, and that the budget never decides it."""

import numpy as np
import pytest
from graphs import accuracy, from_edges, planted, random_graph

import selfgraph as sg


def summary(model, size, capsys):
    graph = from_edges(size, [(0, 1)], np.random.default_rng(0).normal(size=(size, 2)))
    model.set_params(epochs=1, dim=8, verbose=True).fit(graph)
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "large"),
    [
        (sg.DGI(), "propagated beforehand"),
        (sg.MVGRL(), "propagated beforehand"),
        (sg.GraphBarlowTwins(), "sampled neighbours"),
        (sg.DGI(layers=2), "sampled neighbours"),
        (sg.MVGRL(layers=2), "sampled neighbours"),
        (sg.DGI(corruption="edges"), "the whole graph"),
    ],
    ids=str,
)
def test_the_strategy_follows_the_size_and_is_reported(model, large, capsys):
    assert "the whole graph" in summary(model, 2**16, capsys)
    assert large in summary(model, 2**16 + 1, capsys)


def test_a_strategy_that_does_not_fit_is_refused_with_one_that_does(capsys):
    graph, model = from_edges(30_000, [], np.arange(30_000.0)[:, None]), sg.DGI(epochs=0)
    model.set_params(memory="1.3GB", precision="fp32", verbose=True)
    with pytest.raises(sg.InputError, match=r"about 1\.\d GB.*is 1\.3 GB.*`strategy='rows'`"):
        model.fit(graph)
    model.set_params(strategy="rows").fit(graph)
    assert "propagated beforehand" in capsys.readouterr().err


def test_the_default_model_does_not_depend_on_the_budget():
    random = np.random.default_rng(0)
    ring = np.arange(30_000).repeat(2)
    edges = np.column_stack([ring, (ring + random.integers(1, 50, len(ring))) % 30_000])
    graph = from_edges(30_000, edges, random.normal(size=(30_000, 1)))
    model = sg.Embedder(dim=8, epochs=0, random_state=0, device="cpu")
    roomy = model.fit_transform(graph)[::100]
    tight = model.set_params(memory="1.07GB").fit_transform(graph)[::100]
    assert model.features_.positional is not None
    np.testing.assert_allclose(tight, roomy, atol=0.01)


def test_neighbors_reaches_sampling_without_a_batch_size():
    model = sg.GraphBarlowTwins(dim=8, epochs=2, strategy="sampled", random_state=0)
    usual = model.fit_transform(random_graph())
    assert not np.allclose(model.set_params(neighbors=1).fit_transform(random_graph()), usual)


def test_a_strategy_that_the_settings_rule_out_is_refused():
    with pytest.raises(sg.InputError, match="strategy='rows'"):
        sg.GraphBarlowTwins(strategy="rows").fit(random_graph())


@pytest.mark.parametrize("kind", [sg.DGI, sg.MVGRL])
@pytest.mark.parametrize("width", [300, 600])
def test_training_on_rows_is_as_good_as_on_the_whole(kind, width):
    graph, model = planted(width=width), kind(dim=16, random_state=0)
    whole = accuracy(model.fit_transform(graph), graph.labels)
    rows = model.set_params(strategy="rows", batch_size=512).fit_transform(graph)
    assert accuracy(rows, graph.labels) > max(whole - 0.05, 0.85)
