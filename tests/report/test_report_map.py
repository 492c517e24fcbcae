"""The map's positions, neighbours and drawings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

import selfgraph as sg
from selfgraph.evaluation.common.nearest import nearest
from selfgraph.evaluation.common.scaling import center_and_scale, unit_rows
from selfgraph.report.layout import layout
from selfgraph.report.molecules import sketches
from selfgraph.report.neighbors import all_nearest


def laid_out(vectors):
    return layout(vectors, all_nearest(vectors, 10)[0])


def test_the_map_keeps_neighbours_better_than_pca():
    vectors = center_and_scale(make_blobs(600, 32, centers=30, cluster_std=3, random_state=0)[0])
    flat = trustworthiness(vectors, PCA(2).fit_transform(vectors))
    assert trustworthiness(vectors, laid_out(vectors)) > max(0.98, flat + 0.05)


@pytest.mark.parametrize("size", [3, 5, 13, 14, 50, 51, 120])
def test_the_map_keeps_distances_at_every_size(size):
    vectors = 5 + np.random.default_rng(0).normal(size=(size, 8)) * [1, 1, *[0.1] * 6]
    assert spearmanr(pdist(vectors, "cosine"), pdist(laid_out(vectors))).statistic > 0.7


@pytest.mark.parametrize("size", [1, 2, 9, 60])
@pytest.mark.parametrize("value", [0, 1])
def test_equal_vectors_get_places_of_their_own(size, value):
    points = laid_out(np.full((size, 1), value, np.float32))
    assert np.isfinite(points).all()
    assert len(np.unique(points, axis=0)) == size


def test_the_example_molecules_keep_their_distances(facts):
    pytest.importorskip("rdkit")
    molecules = sg.read_graphs(Path(__file__).parents[2] / "examples" / "molecules.csv")
    model = sg.Embedder(random_state=0)
    dots = facts(molecules, model)["map"]
    drawn = pdist(np.column_stack([dots["x"], dots["y"]]))
    assert spearmanr(pdist(model.transform(molecules), "cosine"), drawn).statistic > 0.7


@pytest.mark.parametrize("size", [2, 11, 1025, 3500])
def test_neighbours_are_exact(size):
    vectors = np.random.default_rng(0).normal(size=(size, 6))
    vectors[5::7], vectors[1] = vectors[0], 0
    rows, cosines = all_nearest(vectors, 10)
    expected = nearest(vectors, np.arange(size), min(10, size - 1))[1]
    unit = unit_rows(vectors)
    np.testing.assert_allclose(cosines, expected, atol=1e-6)
    np.testing.assert_allclose(np.matvec(unit[rows], unit), expected, atol=1e-6)
    assert all(len({row, *own}) == 1 + len(own) for row, own in enumerate(rows.tolist()))


def test_a_sketch_has_charges_and_bond_orders_and_is_absent_if_unreadable():
    pytest.importorskip("rdkit")
    salt, nitrile, *others = sketches(np.array(["[NH4+].[O-2]", "CC#N", "<b>", None]))
    assert salt["text"] == {0: "NH₄⁺", 1: "O²⁻"}
    assert nitrile["bonds"] == [0, 1, 1, 1, 2, 3]
    assert others == [None, None]


def test_a_column_that_identifies_nodes_stays_out_of_the_page(facts):
    frame = pd.DataFrame(
        {"plan": ["free", "paid"] * 20, "phone": [f"p{n // 2}" for n in range(40)]}
    )
    graph = sg.Graph(np.eye(40, k=1), frame, types={"phone": "category"})
    assert [each["name"] for each in facts(graph)["map"]["colorings"]] == [
        "group",
        "degree",
        "plan",
    ]
