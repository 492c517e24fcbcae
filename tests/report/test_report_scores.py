"""The report's scores, and its verdict on them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from graphs import planted, random_graph, rings_and_trees
from scipy import sparse
from sklearn.datasets import make_classification

import selfgraph as sg
from selfgraph.evaluation.checks import softmax
from selfgraph.evaluation.checks.links import LinkSplit
from selfgraph.evaluation.common import linear, probe
from selfgraph.evaluation.common.scaling import center_and_scale
from selfgraph.report import hidden_edges, scores
from selfgraph.report.verdict import Bar, judge


def labelled(labels):
    return sg.Graph(planted(60).adjacency, labels=labels)


def whole_graphs():
    graphs, labels = rings_and_trees(44)
    return sg.Collection.of(graphs, labels=labels)


def molecules():
    pytest.importorskip("rdkit")
    smiles = [f"{'C' * tail}C1{'C' * ring}1" for ring, tail in product(range(2, 14), range(4))]
    return sg.read_graphs(pd.DataFrame({"smiles": smiles, "y": np.arange(48) / 7}), label="y")


def many_rows():
    features, labels = make_classification(10_200, 6, n_informative=3, n_classes=3, random_state=0)
    return sg.Graph(sparse.eye_array(10_200, k=1), features, labels=labels)


@pytest.mark.parametrize(
    ("make", "metric", "probed"),
    [
        (lambda: planted(200, width=8), "accuracy", "logistic"),
        (lambda: labelled(np.where(np.arange(60) % 7, np.arange(60) / 7, np.nan)), "r2", "ridge"),
        (lambda: labelled(np.random.default_rng(0).random((60, 3)) < 0.3), "micro_f1", "logistic"),
        (whole_graphs, "roc_auc", "ten folds"),
        (molecules, "r2", "by scaffold"),
        (many_rows, "accuracy", "baselines are scored on the first split"),
    ],
)
def test_the_scores_are_those_of_evaluate(facts, make, metric, probed):
    data, model = make(), sg.DGI(dim=8, epochs=1, random_state=0)
    (panel,) = facts(data, model)["scores"]
    expected = sg.evaluate(model.fit_transform(data), data).set_index("metric").loc[metric]
    own, *_, guess = panel["rows"]
    assert panel["metric"] == metric
    assert [own["score"], own["std"], guess["score"]] == [*expected[["score", "std", "trivial"]]]
    assert probed in panel["caption"]


@pytest.mark.parametrize("classes", [1, 2, 5])
def test_the_solver_for_many_rows_fits_scikit_learns_model(classes):
    inputs, y = make_classification(2000, 20, n_informative=8, n_classes=5, random_state=0)
    inputs, y = center_and_scale(inputs), y % classes * 2  # Odd classes are never seen.
    arguments = inputs, y, np.arange(1500), np.arange(1500, 2000), probe.C_VALUES
    for ours, theirs in zip(softmax.logistic(*arguments), linear.logistic(*arguments), strict=True):
        assert (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean() > 0.98


def test_useless_vectors_are_called_no_better_than_a_guess(facts):
    noise = np.random.default_rng(0).normal(size=(400, 8))
    verdict = facts(planted(400, width=8), vectors=noise)["scores"][0]["verdict"]
    assert verdict["tone"] == "bad"
    assert "no better than a guess" in verdict["text"]


@pytest.mark.parametrize(
    ("metric", "figures", "tested", "phrase"),
    [
        ("accuracy", (90, 80, 50), [0, 1] * 500, "better than raw"),
        ("accuracy", (90, 89, 50), [0, 1] * 500, "about as well as raw"),
        ("accuracy", (80, 90, 50), [0, 1] * 500, "worse than raw"),
        ("roc_auc", (57, 50, 50), [0, 1] * 500, "only a little better"),
        ("accuracy", (60, 50, 50), [0, 1] * 20, "luck could explain"),
        ("accuracy", (100, 50, 50), [0, 1] * 5, "just 10 rows"),
        ("roc_auc", (100, 50, 50), [0] * 500 + [1], "just 1 row of the rarer class"),
        ("r2", (-5, -9, -40), [0.5] * 500, "no better than a guess"),
    ],
)
def test_the_verdict_allows_for_luck(metric, figures, tested, phrase):
    bars = [*map(Bar, ("model", "raw", "guess"), figures, strict=True)]
    assert phrase in judge("predict y", metric, bars, np.array(tested)).text


def test_without_labels_nothing_is_scored_on_edges_that_it_saw(facts):
    """No edge of a random graph can be told from the others."""
    (panel,) = facts(sg.Graph(random_graph(600).adjacency))["scores"]
    assert max(row["score"] for row in panel["rows"]) < 60
    assert "no better than a guess" in panel["verdict"]["text"]


def test_hidden_edges_are_scored_as_compare_does_and_the_model_is_left_alone():
    graph = planted(300, width=4).replace(labels=None)
    model = sg.DGI(dim=16, epochs=5, random_state=0)
    vectors = model.fit_transform(graph)
    split = LinkSplit.of(graph, seed=0)
    expected = split.scores(sg.DGI(**model.get_params()).fit_transform(split.train_graph))
    assert hidden_edges.link_panel(graph, model).rows[0].score == expected["roc_auc"]["test"]
    assert model.transform(graph) == pytest.approx(vectors, abs=1e-4)


def test_labels_that_are_all_different_give_way_to_hidden_edges(facts):
    found = facts(labelled([f"name {row}" for row in range(60)]))
    assert found["scores"][0]["title"] == "Finding hidden edges"


def test_a_part_keeps_more_edges_than_random_nodes_would():
    graph = planted(600, width=1)
    rows = hidden_edges.dense_part(graph, 100)
    assert len(set(rows)) == 100
    assert graph.subgraph(rows).n_edges > 2 * graph.subgraph(np.arange(100)).n_edges


def test_a_large_graph_gets_no_baseline_that_reads_its_edges(monkeypatch):
    monkeypatch.setattr(scores, "_MAX_BASELINE_SIZE", 100)
    baselines, caveat = scores.baseline_vectors(planted(200, width=4), np.arange(50))
    assert [*baselines] == ["raw features"]
    assert "At this size" in caveat
