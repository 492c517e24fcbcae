"""What every estimator promises."""

import pickle
import random
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import torch
from graphs import accuracy, from_edges, planted, random_graph
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import selfgraph as sg
from selfgraph.methods.registry import ESTIMATORS

close = partial(assert_allclose, atol=1e-5, rtol=0)


@pytest.fixture(params=ESTIMATORS)
def default(request):
    return ESTIMATORS[request.param](random_state=0)


@pytest.fixture
def model(default):
    return default.set_params(dim=16, epochs=5)


def reordered(graph, order, features=True):
    rows = graph.features[order] if features else None
    return sg.Graph(graph.adjacency[order][:, order], rows, ids=graph.ids[order])


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
def test_trained_beats_untrained(default, precision, device):
    model, graphs = default.set_params(dim=16, precision=precision, device=device), planted
    if model.name == "auto":  # Its untrained blocks already find plain marks, and the communities.
        model.set_params(features="given", batch_size=256)
        graphs = partial(planted, width=32, signed=True)
    graph, unseen = graphs(), graphs(seed=1)
    untrained = accuracy(clone(model).set_params(epochs=0).fit_transform(graph), graph.labels)
    assert accuracy(model.fit_transform(graph), graph.labels) > max(untrained + 0.06, 0.85)
    assert accuracy(model.transform(unseen), unseen.labels) > 0.8


def test_is_a_scikit_learn_transformer(model):
    graph = random_graph()
    with pytest.raises(NotFittedError):
        model.transform(graph)
    assert clone(model).get_params() == model.get_params()
    vectors = model.fit_transform(graph)
    assert (vectors.shape, vectors.dtype) == ((30, 16), np.float32)
    assert len(model.get_feature_names_out()) == 16
    close(clone(model).fit(graph).transform(graph), vectors)
    close(pickle.loads(pickle.dumps(model)).transform(graph), vectors)
    assert make_pipeline(model, StandardScaler()).fit_transform(graph).shape == (30, 16)


def test_the_seed_decides_the_result(model):
    graph = random_graph()
    first = model.set_params(device="cpu").fit_transform(graph)
    assert_array_equal(model.fit_transform(graph), first)
    assert not np.allclose(model.set_params(random_state=1).fit_transform(graph), first)


@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, pd.DataFrame, lambda _: None])
def test_inputs_and_global_random_state_are_left_alone(model, seed, kind):
    source = random_graph(width=40, density=0.1, weighted=True)
    source.features[0, 0] = np.nan
    inputs = source.adjacency + sparse.eye_array(30), kind(source.features)

    def state():
        randomness = random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002
        return pickle.dumps(randomness), repr(
            [pd.DataFrame(each).values.tolist() for each in dense()]
        )

    def dense():
        return [each.toarray() if sparse.issparse(each) else each for each in inputs]

    before = state()
    model.set_params(random_state=seed).fit_transform(sg.Graph(*inputs))
    assert state() == before


def test_labels_are_never_read(model):
    graph = planted(size=60)
    blind = sg.Graph(graph.adjacency, graph.features)
    close(model.fit_transform(graph, graph.labels), model.fit_transform(blind))


def test_takes_a_matrix_or_a_frame_of_edges(model):
    graph = from_edges(4, [(0, 1), (1, 2), (2, 3)])
    expected = model.fit_transform(graph)
    close(model.fit_transform(graph.adjacency), expected)
    close(model.fit_transform(pd.DataFrame({"src": [0, 1, 2], "dst": [1, 2, 3]})), expected)
    with pytest.raises(sg.InputError, match="Expected a Graph"):
        model.fit("edges.csv")


@pytest.mark.parametrize("features", [True, False])
def test_node_order_does_not_matter(model, features):
    graph, order = random_graph(), np.random.default_rng(0).permutation(30)
    vectors = model.fit_transform(reordered(graph, np.arange(30), features))
    close(model.transform(reordered(graph, order, features)), vectors[order])


@pytest.mark.parametrize("features", [True, False])
def test_a_new_component_leaves_old_nodes_alone(model, features):
    old, extra = random_graph(100), random_graph(5, seed=1)
    rows = np.vstack([old.features, extra.features])
    grown = sg.Graph(
        sparse.block_diag([old.adjacency, extra.adjacency]), rows if features else None
    )
    vectors = model.fit_transform(old if features else old.adjacency)
    after = model.transform(grown)
    assert after.shape == (105, 16)
    close(after[:100], vectors)


@pytest.mark.parametrize("features", ["given", "structure", "roles"])
def test_a_saved_model_gives_the_same_vectors(model, features, tmp_path):
    graph = random_graph(directed=True)
    vectors = model.set_params(features=features, dim=np.int64(16)).fit_transform(graph)
    model.save(tmp_path / "model")
    loaded = sg.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert (loaded.losses_, loaded.schema_.directed) == (model.losses_, True)
    close(loaded.transform(graph), vectors)


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("features", [True, False])
def test_tiny_graphs_with_default_settings(default, size, features):
    rows = np.arange(2.0 * size).reshape(size, 2) if features else None
    vectors = default.fit_transform(from_edges(size, [(i, i + 1) for i in range(size - 1)], rows))
    assert vectors.shape == (size, default.dim)
    assert np.isfinite(vectors).all()


def test_isolated_nodes_keep_their_features(model):
    vectors = model.fit_transform(from_edges(3, [], [[1, 0], [0, 1], [0, 0]]))
    assert np.isfinite(vectors).all()
    assert not np.allclose(vectors[0], vectors[1])


def test_two_cliques_without_features(default):
    adjacency = np.kron(np.eye(2), np.ones((30, 30)))
    adjacency[0, 30] = 1
    vectors = default.set_params(dim=32).fit_transform(sg.Graph(adjacency))
    clusters = KMeans(2, n_init=5, random_state=0).fit_predict(vectors)
    assert adjusted_rand_score(np.arange(60) // 30, clusters) == 1


def test_a_star_with_100_000_leaves(model):
    star = from_edges(100_001, np.arange(1, 100_001)[:, None] * [0, 1])
    vectors = model.set_params(epochs=1, features="roles").fit_transform(star)
    close(vectors[1], vectors[-1])
    assert not np.allclose(vectors[0], vectors[1])


@pytest.mark.parametrize("heavy", [0, 1])
@pytest.mark.parametrize("features", [True, False])
def test_a_node_moves_to_its_heavier_side(default, heavy, features):
    adjacency = np.pad(10 * np.kron(np.eye(2), np.ones((10, 10))), (0, 1))
    adjacency[20, :20] = np.repeat([1, 100] if heavy else [100, 1], 10) * (np.arange(20) % 10 < 2)
    rows = np.vstack([np.repeat(np.eye(2), 10, axis=0), [0.5, 0.5]]) if features else None
    vectors = default.set_params(dim=32, epochs=20).fit_transform(sg.Graph(adjacency, rows))
    groups = vectors[:20].reshape(2, 10, -1).mean(axis=1)
    assert np.linalg.norm(groups - vectors[20], axis=1).argmin() == heavy


def test_equal_weights_are_no_weights(model):
    graph = random_graph()
    close(model.fit_transform(graph.adjacency * 7.5), model.fit_transform(graph.adjacency))


def test_direction_matters(model):
    directed = random_graph(directed=True)
    undirected = sg.Graph(directed.adjacency, directed.features)
    assert not np.allclose(model.fit_transform(directed), model.fit_transform(undirected))


@pytest.mark.parametrize("rate", [10, 1e3, 1e36])
def test_divergence_is_an_error_and_keeps_the_earlier_fit(model, rate):
    graph = random_graph()
    vectors = model.fit_transform(graph)
    with pytest.raises(sg.TrainingError, match="diverged"):
        model.set_params(learning_rate=rate).fit(graph)
    close(model.transform(graph), vectors)


@pytest.mark.parametrize(
    "setting",
    [
        {"dim": 0},
        {"dim": 2.5},
        {"epochs": -1},
        {"learning_rate": 0},
        {"learning_rate": float("nan")},
        {"precision": "fp8"},
        {"device": "abacus"},
        {"random_state": -1},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(model, setting):
    with pytest.raises(sg.InputError, match=next(iter(setting))):
        model.set_params(**setting).fit(random_graph())


CHANGES = {
    "auto": {"batch_size": 16},
    "dgi": {"patience": 1},
    "mvgrl": {
        "patience": 1,
        "alpha": 0.9,
        "views": ("adjacency", "heat"),
        "tolerance": 0.5,
        "threshold": 0.1,
    },
    "gbt": {"feature_mask": 0.7, "edge_drop": 0.0, "redundancy": 5, "warmup": 0.9},
}


def test_every_setting_reaches_the_computation(model):
    @cache
    def vectors(**settings):
        return clone(model).set_params(**settings).fit_transform(random_graph())

    model.set_params(precision="fp32")
    shared = {"learning_rate": 0.1, "scaling": "none", "precision": "bf16"}
    if model.name != "auto":
        shared |= {"weight_decay": 9, "strategy": "sampled"}
    for name, value in (shared | CHANGES[model.name]).items():
        epochs = 30 if name == "patience" else 5  # The loss must have time to rise.
        assert not np.allclose(vectors(epochs=epochs, **{name: value}), vectors(epochs=epochs)), (
            name
        )


def test_only_a_verbose_fit_prints(model, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    model.fit(random_graph())
    assert capsys.readouterr() == ("", "")
    model.set_params(verbose=True).fit(random_graph())
    printed = capsys.readouterr()
    assert (printed.out, "5/5" in printed.err, "for 5 epochs" in printed.err) == ("", True, True)
