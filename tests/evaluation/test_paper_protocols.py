"""The papers' probes, their SVM, and the inductive and search protocols."""

import numpy as np
import pytest
import torch
from graphs import molecules, planted
from scipy import sparse
from sklearn.svm import LinearSVC

import selfgraph as sg
from selfgraph import evaluation
from selfgraph.evaluation import Split
from selfgraph.evaluation.papers.svm import svm_path


def blobs(classes=3, spread=0.1, count=150):
    labels = np.arange(count) % classes
    return np.eye(5)[labels] + spread * np.random.default_rng(0).normal(size=(count, 5)), labels


def test_the_svm_finds_liblinears_optimum():
    rows, labels = blobs(2, spread=0.8)
    c_values, signs = [0.001, 1, 1000], torch.tensor(2.0 * labels - 1)
    path = svm_path(torch.tensor(rows), signs, c_values)
    for c, weights in zip(c_values, path, strict=True):
        reference = LinearSVC(C=c, fit_intercept=False, dual=False, tol=1e-10)
        reference.fit(rows, labels)
        np.testing.assert_allclose(weights, reference.coef_[0], atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("unit", [1, 1e5])
def test_ten_fold_accuracy_is_full_on_blobs_and_chance_on_noise(classes, unit):
    rows, labels = blobs(classes)
    assert evaluation.svm_scores(unit * rows, labels * 2 - 1)["test"] == 100
    noise = np.random.default_rng(0).normal(size=(150, 200))
    assert evaluation.svm_scores(unit * noise, labels)["test"] == pytest.approx(
        100 / classes, abs=12
    )


def test_the_logistic_probe_takes_several_labels_and_rare_classes():
    rows, labels = blobs()
    several, train = np.column_stack([labels > 0, labels < 2]).astype(int), np.arange(70)
    predicted = evaluation.logistic_probe(rows, train, several[train].tolist(), 0)
    np.testing.assert_array_equal(predicted, several)
    predicted = evaluation.logistic_probe(rows, train, [3, *labels[1:70]], 0)
    np.testing.assert_array_equal(predicted, labels)


def test_clustering_scores():
    assert evaluation.cluster_scores(*blobs()) == {"nmi": pytest.approx(100), "ari": 100}


@pytest.mark.parametrize("probe", ["softmax_probe", "logistic_probe", "standardized_probe"])
@pytest.mark.parametrize("stored_sparse", [False, True])
def test_a_probe_learns_from_the_training_labels_only(probe, stored_sparse):
    rows, labels = blobs()
    if stored_sparse:
        rows = sparse.csr_array((rows.ravel(), np.indices(rows.shape, np.int64).reshape(2, -1)))
    split = Split(np.arange(60), np.arange(60, 90), np.arange(90, 150))
    labels[split.test] = (labels[split.test] + 1) % 3
    scores = evaluation.split_scores(5 * rows, labels, split, getattr(evaluation, probe))
    assert scores == {"test": 0, "validation": 100}


def test_multi_label_micro_f1():
    assert evaluation.micro_f1(
        np.array([[1, 1], [0, 1]]), np.array([[1, 0], [1, 1]])
    ) == pytest.approx(200 / 3)
    rows, labels = blobs()
    several = np.column_stack([labels > 0, labels < 2]).astype(int)
    scores = evaluation.split_scores(
        rows, several, Split.random(150, 0), evaluation.standardized_probe
    )
    assert scores["test"] > 95


def test_hidden_nodes_and_their_edges_leave_no_trace_in_the_model():
    graph, hidden = planted(size=80), np.arange(50, 80)
    other = planted(size=80, seed=1)
    edges, features = other.adjacency.toarray(), other.features
    edges[:50, :50], features[:50] = graph.adjacency.toarray()[:50, :50], graph.features[:50]
    models = [sg.GraphBarlowTwins(dim=4, epochs=3, random_state=0, device="cpu") for _ in range(2)]
    for model, data in zip(models, (graph, sg.Graph(edges, features)), strict=True):
        assert evaluation.embed_inductively(model, data, hidden).shape == (80, 4)
    np.testing.assert_array_equal(*(model.transform(graph) for model in models))


def test_a_graph_with_a_hidden_node_is_hidden():
    graphs, model = sg.Collection.of(molecules()), sg.DGI(dim=4, epochs=1)
    assert (
        len(evaluation.embed_inductively(model, graphs, np.array([0, 1]))) == graphs.nodes.n_nodes
    )
    assert model.task_.n_graphs == 10


def test_a_search_ranks_by_validation_and_ignores_test_labels():
    graph, split = planted(), Split.random(600, 0)
    model = sg.GraphBarlowTwins(dim=8, epochs=15, learning_rate=0.01, random_state=0, device="cpu")
    arguments = model, graph, split, {"feature_mask": [0.999, 0.1]}, evaluation.standardized_probe
    table = evaluation.search(*arguments)
    assert table["feature_mask"].tolist() == [0.1, 0.999]
    graph.labels[split.test] = 0
    assert evaluation.search(*arguments).equals(table)
    assert (
        len(evaluation.search(model.set_params(epochs=0), graph, split, probe=arguments[-1])) == 36
    )
