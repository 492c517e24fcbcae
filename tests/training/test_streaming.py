"""Every method gives the same vectors from edges in files, and never holds them all."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from graphs import random_graph
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.features import edges as edge_features
from selfgraph.features import feature_set
from selfgraph.features.matrices import as_dense
from selfgraph.graph import edges as edge_lists
from selfgraph.methods.estimator import base
from selfgraph.sparse import Adjacency, storage, store, streaming
from selfgraph.training import inference


@pytest.fixture
def streamed(tmp_path, monkeypatch):
    """Gives a graph as prepared. From then on it is read a few edges at a time, through files."""
    from_graph = Adjacency.from_graph

    def only_if_empty(graph, *arguments):
        assert not graph.n_edges
        return from_graph(graph, *arguments)

    def prepared(graph):
        sg.prepare(graph, tmp_path / "graph")
        for owner, name, value in [
            (Adjacency, "from_graph", only_if_empty),
            (base, "BlockStore", partial(store.BlockStore, block_rows=64)),
            (store.BlockStore, "_fits", lambda self, size, most: not size),
            (streaming, "_RANGE_ENTRIES", 200),
            (storage, "_MAPPED_BYTES", 800),
            (edge_lists, "_SORTED_AT_ONCE", 200),
            (edge_features, "_EDGES_AT_ONCE", 200),
            (feature_set, "_BLOCK_CELLS", 300),
            (inference, "_MAX_LAYER_VALUES", 1000),
        ]:
            monkeypatch.setattr(owner, name, value)
        return sg.read_graph(tmp_path / "graph")

    return prepared


@pytest.mark.parametrize("special", [False, True], ids=["plain", "weighted and directed"])
@pytest.mark.parametrize(
    "model",
    [
        sg.DGI(strategy="rows"),
        sg.DGI(batch_size=100, encoder="mean-pool", layers=2),
        sg.MVGRL(strategy="rows", views=("adjacency", "ppr", "heat")),
        sg.MVGRL(strategy="sampled"),
        sg.GraphBarlowTwins(strategy="sampled"),
        sg.GraphBarlowTwins(strategy="sampled", encoder="gat", layers=1),
    ],
    ids=repr,
)
def test_the_papers_methods(model, special, streamed):
    graph = random_graph(200, weighted=special, directed=special)
    model.set_params(dim=8, epochs=2, device="cpu", precision="fp32", random_state=0)
    expected, prepared = model.fit_transform(graph), streamed(graph)
    assert_allclose(model.fit_transform(prepared), expected, atol=2e-4)


@pytest.mark.parametrize("directed", [False, True])
def test_the_default_model_on_several_types_and_relations(directed, streamed):
    random = np.random.default_rng(0)
    users, groups = random.integers(120, size=(2, 1500)), random.integers(20, size=1500)
    tables = {
        ("user", "bought", "item"): (users[0], users[0] % 4 + 4 * groups),
        ("user", "saw", "advert"): (users[1], random.integers(50, size=1500)),
    }
    frames = {key: pd.DataFrame(dict(source=a, target=b)) for key, (a, b) in tables.items()}
    graph = sg.read_graph(frames, directed=directed)
    model = sg.Embedder(dim=8, epochs=2, device="cpu", precision="fp32", random_state=0)
    expected = model.fit_transform(graph)
    assert model.task_.weak_hubs
    assert [score.gain > 0 for score in model.task_.relations] == [True, False]
    assert_allclose(model.fit_transform(streamed(graph)), expected, atol=2e-3)


@pytest.mark.parametrize("directed", [False, True])
def test_the_edges_columns(directed, streamed):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(40, size=(900, 2)), columns=["source", "target"])
    table = table.assign(relation=random.choice(["a", "b", "c"], 900), fee=random.random(900))
    graph = sg.read_graph(table, directed=directed, edge_features=["fee"])

    def pooled(graph):
        return as_dense(feature_set.FeatureSet.fit(graph, "edges", "auto").transform(graph))

    expected = pooled(graph)
    assert_allclose(pooled(streamed(graph)), expected, atol=1e-6)
