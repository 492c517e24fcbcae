"""Edges and matrices that are read a range of rows at a time, against those held whole."""

import numpy as np
import pytest
import torch
from graphs import planted, random_graph
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import selfgraph as sg
from selfgraph.memory import mapping_of
from selfgraph.parallel import Context, Partition, ProcessGroup
from selfgraph.sparse import (
    DEGREE_POWERS,
    Adjacency,
    BlockStore,
    Series,
    StoredAdjacency,
    store,
    streaming,
)


@pytest.fixture(params=[2**33, 2**10], ids=["in memory", "in files"])
def budget(request, monkeypatch):
    monkeypatch.setattr(streaming, "_RANGE_ENTRIES", 70)
    return request.param


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_products_are_those_of_the_whole_adjacency(budget, weighted, directed, device, tmp_path):
    sg.prepare(random_graph(90, weighted=weighted, directed=directed), tmp_path / "graph")
    graph = sg.read_graph(tmp_path / "graph")
    context = Context(torch.device(device), budget, device_budget=budget * (device != "cpu"))
    blocks = BlockStore(90, context, block_rows=32)
    ours, whole = StoredAdjacency.from_graph(graph, blocks), Adjacency.from_graph(graph)
    rows, series = torch.randn(90, 70, generator=torch.manual_seed(0)), Series.pagerank(0.2)
    stored = blocks.materialize(rows.to(device).__getitem__)
    assert (mapping_of(stored.panels[0]) is not None) == (budget == 2**10)
    for found, operator in [
        *((ours.view(step).propagate(stored), step(whole)) for step in DEGREE_POWERS),
        (ours.propagate(series, stored), series.on(whole)),
    ]:
        assert_allclose(blocks.collect(found), operator.multiply(rows), atol=1e-5)
    assert_array_equal(stored(some := np.array([80, 3, 3, 41])).cpu(), rows[some])


def test_neighbors_are_drawn_in_proportion_to_their_weights():
    weights = np.array([[0, 1, 3, 0], [1, 0, 1e-9, 0], [3, 1e-9, 0, 0], [0, 0, 0, 0]])
    blocks = BlockStore(4, Context(torch.device("cpu"), 2**33), block_rows=2)
    edges = StoredAdjacency.from_graph(sg.Graph(weights), blocks)
    quantiles = (torch.arange(8).double() + 0.5).repeat(4) / 8
    drawn = edges.draw(torch.arange(4).repeat_interleave(8), quantiles).view(4, 8)
    assert drawn.tolist() == [[1] * 2 + [2] * 6, [0] * 8, [0] * 8, [3] * 8]


@pytest.mark.parametrize("edges_a_node", [0, 0.4, 1, 3])
def test_components_are_scipys(budget, edges_a_node):
    sources, targets = np.random.default_rng(0).integers(300, size=(2, int(300 * edges_a_node)))
    given = sparse.coo_array((np.ones(len(sources)), (sources, targets)), (300, 300))
    adjacency = sg.Graph(given).adjacency
    expected = connected_components(adjacency)[1]
    assert adjusted_rand_score(streaming.components(adjacency), expected) == 1


def test_a_matrix_changed_by_ranges_is_the_matrix_changed_whole(budget):
    matrix = random_graph(90, weighted=True).adjacency
    mask = sparse.csr_array(np.random.default_rng(0).random((90, 90)) < 0.5)
    blocks = BlockStore(90, Context(torch.device("cpu"), budget))
    changed = streaming.map_ranges(lambda rows, part: part.multiply(mask[rows]), matrix, blocks)
    assert_array_equal(changed.toarray(), matrix.multiply(mask).toarray())


@pytest.mark.parametrize("n_rows", [0, 1, 7, 24, 25])
def test_every_row_has_one_owner(n_rows):
    rows, owned = np.arange(n_rows), []
    for rank in range(3):
        partition = Partition(n_rows, 4, ProcessGroup(rank, 3))
        owned.append(own := np.concatenate([rows[block] for block in partition.blocks]))
        assert_array_equal(own, rows[partition.owns(rows)])
        assert_array_equal(partition.places(own), np.arange(partition.n_own))
    assert_array_equal(np.sort(np.concatenate(owned)), rows)


def test_float16_changes_the_default_models_vectors_little(monkeypatch):
    graph = planted()
    model = sg.Embedder(dim=32, features="given+structure", random_state=0).fit(graph)
    exact = model.transform(graph)
    monkeypatch.setattr(store, "_MAX_FLOAT32_ROWS", 0)
    assert 0 < np.linalg.norm(model.transform(graph) - exact) < 0.005 * np.linalg.norm(exact)
