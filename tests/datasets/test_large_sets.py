"""The readers of the largest sets, on small files in the published layout."""

import numpy as np
import pytest
from tiny_datasets import EDGES, FEATURES, LABELS, PARTS, write_all

import selfgraph as sg


@pytest.fixture(autouse=True)
def tiny_sets(tmp_path, monkeypatch):
    monkeypatch.setenv("SELFGRAPH_DATA", write_all(tmp_path))


@pytest.mark.parametrize("name", ["wikics", "ppi", "reddit", "ogbn-arxiv", "ogbn-products"])
def test_readers(name):
    nodes = sg.Graph.of(sg.datasets.load(name))
    np.testing.assert_array_equal(nodes.features, FEATURES)
    np.testing.assert_array_equal(nodes.labels, np.eye(2)[LABELS] if name == "ppi" else LABELS)
    np.testing.assert_array_equal(np.argwhere(np.triu(nodes.adjacency.toarray())), EDGES)
    np.testing.assert_equal(list(vars(nodes.split()).values()), list(PARTS.values()))


def test_wikics_has_a_split_for_each_seed_and_ppi_has_its_graphs():
    assert sg.datasets.load("wikics").split(1).train.tolist() == PARTS["valid"].tolist()
    assert sg.datasets.load("ppi").sizes.tolist() == [10] * 6
