"""`cluster` finds groups, with or without their number and the graph."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, silhouette_score

import selfgraph as sg
from selfgraph.arrays import unit_rows
from selfgraph.evaluation.common.clusters import silhouette
from selfgraph.graph import adjacency_of


def blobs(sizes, noise=0.3, seed=0):
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    centers = random.normal(size=(len(sizes), 32))
    return centers[labels] + noise * random.normal(size=(len(labels), 32)), labels


def found(*arguments, **keywords):
    return sg.cluster(*arguments, **keywords)["cluster"].tolist()


@pytest.mark.parametrize("sizes", [(3, 2), (300, 100), (90, 60, 30, 15), (12,) * 40])
def test_it_chooses_the_number_and_puts_the_largest_first(sizes):
    vectors, labels = blobs(sizes)
    assert found(vectors) == labels.tolist()
    assert found(vectors[::-1], clusters=len(sizes)).count(0) == sizes[0]


@pytest.mark.parametrize("clusters", [1, 2, 7, 60])
def test_it_makes_as_many_as_are_asked_for(clusters):
    groups = found(blobs([20, 20, 20])[0], clusters=clusters)
    assert {*groups} == {*range(clusters)}


def test_one_seed_gives_one_result():
    noise = np.random.default_rng(0).normal(size=(300, 16))
    first, second = (sg.cluster(noise, random_state=3) for _ in range(2))
    assert first.equals(second)
    assert first.attrs == second.attrs
    assert found(noise, random_state=4) != found(noise, random_state=3)
    assert "hardly stand apart" in first.attrs["notes"][-1]


@pytest.mark.parametrize("clusters", [None, 3])
def test_rows_outside_the_sample_join_their_group(monkeypatch, clusters):
    monkeypatch.setattr("selfgraph.evaluation.groups.partition._MIN_SAMPLE", 100)
    monkeypatch.setattr("selfgraph.evaluation.groups.points._BLOCK_ROWS", 64)
    vectors, labels = blobs([300, 200, 100])
    assert found(vectors, clusters=clusters) == labels.tolist()


def test_one_group_takes_the_rows_outside_the_sample(monkeypatch):
    monkeypatch.setattr("selfgraph.evaluation.groups.partition._MIN_SAMPLE", 100)
    assert found(blobs([300])[0], clusters=1) == [0] * 300


def test_edges_help_and_unrelated_ones_do_no_harm():
    vectors, labels = blobs([100] * 3, noise=3)
    random, sources = np.random.default_rng(0), np.arange(300).repeat(5)
    related = adjacency_of(sources, sources // 100 * 100 + random.integers(100, size=1500), 300)
    unrelated = adjacency_of(sources, random.integers(300, size=1500), 300)
    alone, helped, misled = (
        adjusted_rand_score(labels, found(vectors, edges, clusters=3))
        for edges in (None, sg.Graph(related), sg.Graph(unrelated))
    )
    assert helped > alone + 0.1
    assert misled > alone - 0.05


def test_labels_decide_nothing():
    vectors, labels = blobs([30, 30], noise=3)
    edges = sparse.eye_array(60, k=1)
    assert found(vectors, sg.Graph(edges, labels=labels)) == found(vectors, sg.Graph(edges))


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("count", [1, 2, 3, 50])
def test_equal_vectors_are_one_group(count, value):
    vectors = np.full((count, 4), value)
    assert found(vectors) == found(vectors, sg.Graph(sparse.eye_array(count, k=1))) == [0] * count


def test_copies_stay_together():
    labels = np.repeat([0, 1, 2], [40, 30, 20])
    assert found(np.eye(3)[labels]) == labels.tolist()
    with pytest.warns(sg.SelfgraphWarning, match="Too few of the vectors differ to make 5"):
        assert found(np.eye(3)[labels], clusters=5) == labels.tolist()


def test_the_silhouette_is_that_of_scikit_learn():
    unit = unit_rows(blobs([20, 15, 1], noise=2)[0])
    labels = np.repeat([5, 2, 9], [20, 15, 1])
    expected = silhouette_score(unit, labels, metric="cosine")
    assert silhouette(unit, labels) == pytest.approx(expected, abs=1e-5)


def test_vectors_are_matched_to_the_graph_by_id():
    vectors, labels = blobs([30, 20])
    ids = np.array([f"n{row}" for row in range(50)])
    graph = sg.Graph(
        sparse.eye_array(49, k=1), ids=ids[:49], labels=np.array(["a", "b"])[labels[:49]]
    )
    result = sg.cluster(pd.DataFrame(vectors, ids)[::-1], graph)
    assert result["id"].tolist() == ids[::-1].tolist()
    assert result.attrs["clusters"][1]["traits"] == ["label: b (100%, against 0%)"]
    assert result.attrs["notes"][0] == "Vectors: 1 id not in the graph ('n49')."
    assert json.loads(json.dumps(result.attrs)) == result.attrs


def test_one_type_is_grouped_alone():
    pairs = pd.DataFrame({"source": np.arange(40), "target": np.arange(40) // 4})
    graph = sg.read_graph({("user", "rated", "film"): pairs})
    vectors = np.eye(2)[(graph.node_types == "film") * 1]
    assert (
        sg.cluster(vectors, graph, to="Film")["id"].str.startswith("film:").tolist() == [True] * 10
    )
    for given in [(vectors, graph), (pd.DataFrame(vectors, graph.ids),)]:
        traits = sg.cluster(*given).attrs["clusters"][1]["traits"]
        assert traits == ["type: film (100%, against 0%)"]


def test_a_collection_has_its_graphs_or_its_nodes_grouped():
    def chain(size, kind):
        return sg.Graph(sparse.eye_array(size, k=1), pd.DataFrame({"kind": [kind] * size}))

    graphs = sg.Collection.of([chain(2, "wood")] * 20 + [chain(5, "iron")] * 15)
    result = sg.cluster(blobs([20, 15])[0], graphs)
    assert {*result.attrs["clusters"][1]["traits"]} == {
        "nodes: 5 (100%, against 0%)",
        "kind: iron (100%, against 0%)",
    }
    assert sg.cluster(blobs([40, 75])[0], graphs)["id"][2] == "1:0"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (dict(clusters=0), "whole number, 1 or more, not 0"),
        (dict(clusters=2.5), "whole number"),
        (dict(clusters=True), "whole number"),
        (dict(clusters=4), "Cannot make 4 groups of 3 vectors"),
        (dict(random_state=-1), "must be from 0"),
        (dict(to="film"), "No node has the type 'film'"),
        (dict(vectors=[[1, np.nan]]), "has a gap"),
        (dict(vectors=np.empty((0, 3))), "must have rows"),
        (dict(graph=sg.Graph(np.eye(2))), "3 rows and no ids, but there are 2 nodes"),
        (
            dict(vectors=pd.DataFrame([[1]], ["a"]), graph=sg.Graph([[0]], ids=["b"])),
            "shares no id",
        ),
    ],
)
def test_bad_input_is_refused(keywords, message):
    with pytest.raises(sg.InputError, match=message):
        sg.cluster(**{"vectors": np.eye(3)} | keywords)
