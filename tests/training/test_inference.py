"""Inference gives the same vectors in one pass, layer by layer, and through files."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from graphs import encoded, from_edges, random_graph
from numpy.testing import assert_allclose
from scipy import sparse

import selfgraph as sg
from selfgraph import memory
from selfgraph.features import feature_set
from selfgraph.methods.estimator import base
from selfgraph.methods.registry import ESTIMATORS
from selfgraph.sparse import pattern, store
from selfgraph.training import infer, inference

close = partial(assert_allclose, atol=1e-5, rtol=0)


@pytest.fixture(params=ESTIMATORS)
def model(request):
    return ESTIMATORS[request.param](dim=16, epochs=6, random_state=0, device="cpu")


@pytest.mark.parametrize("encoder", ["gcn", "mean-pool", "dense-skip", "gat"])
@pytest.mark.parametrize("density", [1, 0.1])
@pytest.mark.parametrize("calibrate", [False, True])
def test_inference_in_blocks_equals_the_full_batch(encoder, density, calibrate):
    graph = random_graph(120, width=40, density=density, weighted=True, directed=True)
    features = graph.features if density == 1 else sparse.csr_array(graph.features)
    graph = sg.Graph(graph.adjacency, features, directed=True)
    model = sg.GraphBarlowTwins(
        dim=8, encoder=encoder, layers=3, epochs=1, scaling="none", random_state=0, device="cpu"
    )
    one_pass = model.fit_transform(graph)
    budget = 5_000_000 if encoder == "gat" else 30_000  # Its layers are far wider.
    in_blocks = infer(model.method_, encoded(graph, budget, block_rows=50), calibrate=calibrate)
    assert isinstance(in_blocks, np.memmap)
    close(in_blocks, one_pass)


def test_a_users_module_is_never_run_layer_by_layer():
    graph, settings = random_graph(60), {"views": ("adjacency", "masked"), "readout": "diffpool"}
    model = sg.MVGRL(encoder=torch.nn.Linear(6, 8), epochs=0, device="cpu", **settings).fit(graph)
    with pytest.raises(sg.InputError, match="lower `dim=`"):
        infer(model.method_, encoded(graph, 6400))


def test_the_budget_does_not_change_the_batch_norms(monkeypatch):
    monkeypatch.setattr("selfgraph.sparse.footprint.LIBRARY_BYTES", 0)  # So that little will do.
    graph = from_edges(20_000, [], np.random.default_rng(0).normal(size=(20_000, 2)))
    model = sg.GraphBarlowTwins(epochs=0, strategy="sampled", batch_size=8, random_state=0)
    one_pass = model.set_params(memory="8GB").fit_transform(graph)
    close(model.set_params(memory="0.64GB").fit_transform(graph), one_pass)


@pytest.mark.parametrize("table", [False, True])
def test_blocks_and_files_change_no_vector(model, table, monkeypatch):
    graph = random_graph(200, weighted=True, directed=True)
    if table:
        frame = pd.DataFrame(graph.features).assign(kind=list("abcd") * 50)
        graph = sg.Graph(graph.adjacency, frame, ids=np.arange(200), directed=True)
    vectors, files = model.fit_transform(graph), []
    monkeypatch.setattr(
        store, "mapped_array", lambda *a: files.append(a) or memory.mapped_array(*a)
    )
    for module, name, value in [
        (base, "BlockStore", partial(store.BlockStore, block_rows=64)),
        (store, "_MAX_PANEL_BYTES", 32),
        (store, "_MAX_BYTES_IN_MEMORY", 2000),
        (inference, "_MAX_LAYER_VALUES", 100),
        (feature_set, "_BLOCK_CELLS", 300),
        (pattern, "_CHUNK_ENTRIES", 50),
    ]:
        monkeypatch.setattr(module, name, value)
    close(model.transform(graph), vectors)
    assert files
