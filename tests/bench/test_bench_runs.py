"""The recipes and protocols of the largest sets, on small files in the published layout."""

import pytest
from tiny_datasets import write_all

import selfgraph as sg
from selfgraph import bench


@pytest.fixture(autouse=True)
def tiny_sets(tmp_path, monkeypatch):
    monkeypatch.setenv("SELFGRAPH_DATA", write_all(tmp_path))


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("dgi", "reddit"),
        ("dgi", "ppi"),
        ("gbt", "ppi"),
        ("gbt", "wikics"),
        ("gbt", "ogbn-arxiv"),
        ("gbt", "ogbn-products"),
    ],
)
def test_recipes_run_under_their_protocols(method, name):
    result = bench.run(
        sg.recipe(method, name).set_params(epochs=1, dim=64), name, 1, baselines=False
    )
    assert result.summary("trained")["mean"] > 90


def test_the_other_protocols():
    model = sg.GraphBarlowTwins(dim=4, epochs=1)
    clustered = bench.run(model, "wikics", 1, protocol="cluster").summary("raw_features")
    assert clustered["nmi"] == clustered["ari"] == pytest.approx(100)
    searched = bench.run(model, "ogbn-arxiv", 1, search=True)
    assert set(searched.chosen[0]) == {"feature_mask", "edge_drop"}
    assert bench.run(model, "ogbn-arxiv", 1, protocol="inductive").published is None
    with pytest.raises(sg.InputError, match="several"):
        bench.run(model, "ppi", 1, protocol="cluster")
