"""The common probe, its metrics and the baselines, against scikit-learn and published figures."""

import numpy as np
import pytest
from graphs import from_edges, logistic, planted, rings_and_trees
from scipy.special import softmax
from sklearn import metrics as reference
from sklearn import svm

import selfgraph as sg
from selfgraph import evaluation
from selfgraph.evaluation import Split
from selfgraph.evaluation.common import linear, metrics, probe
from selfgraph.evaluation.common.scaling import center_and_scale

TRAIN, REST = np.arange(80), np.arange(80, 200)


def noisy(classes=3, width=10):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=200)
    vectors = random.normal(size=(classes, width))[labels] + 2 * random.normal(size=(200, width))
    return center_and_scale(vectors + 1), labels


@pytest.mark.parametrize("width", [10, 120])
@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_minimises_the_softmax_loss_at_the_given_c(classes, width):
    inputs, labels = noisy(classes, width)
    (logits,) = linear.logistic(inputs, labels, TRAIN, TRAIN, [10.0])
    # At the minimum, the weights are C Xᵀ(Y − P). Centring takes out the intercept.
    errors = np.eye(classes)[labels[TRAIN]] - softmax(logits, axis=1)
    difference = logits - inputs[TRAIN] @ (10 * inputs[TRAIN].T @ errors)
    np.testing.assert_allclose(difference - difference.mean(axis=0), 0, atol=0.05)


@pytest.mark.parametrize("seen", [[1], [0, 3], [0, 2, 3]])
def test_a_class_that_is_absent_from_training_is_never_predicted(seen):
    inputs, labels = noisy(classes=4)
    (logits,) = linear.logistic(inputs, labels, np.isin(labels, seen).nonzero()[0], REST, [10.0])
    assert logits.shape == (120, 4)
    assert set(logits.argmax(axis=1)) == set(seen)


def test_a_label_that_is_constant_in_training_is_predicted_so():
    inputs, _ = noisy()
    labels = np.tile([0, 1, np.nan], (200, 1))
    (logits,) = linear.logistic(inputs, labels, TRAIN, REST, [1.0])
    assert ((logits > 0) == [False, True, False]).all()


@pytest.mark.parametrize("vectors", [np.ones((200, 3)), np.eye(200)])
def test_useless_vectors_and_many_small_classes_raise_no_warning(vectors):
    labels = np.arange(200) % 70
    assert evaluation.node_scores(vectors, labels, Split.random(200, 0))["test"] < 5


def test_each_label_is_fitted_on_the_rows_where_it_is_known():
    inputs, labels = noisy()
    marks = np.eye(3, dtype=np.float32)[labels]
    marks[:30, 1] = np.nan
    (logits,) = linear.logistic(inputs, marks, TRAIN, REST, [10.0])
    wanted = (
        logistic(10, solver="newton-cholesky")
        .fit(inputs[30:80], marks[30:80, 1])
        .decision_function(inputs[REST])
    )
    np.testing.assert_allclose(logits[:, 1], wanted, atol=0.02)


def test_ridge_keeps_the_digits_of_large_targets():
    inputs, _ = noisy()
    values = 1e9 + inputs[:, 0].astype(float)
    (predicted,) = linear.ridge(inputs, values, TRAIN, REST, [100.0])
    np.testing.assert_allclose(predicted - values[REST], 0, atol=0.01)


def test_the_svm_converges_on_repeated_rows():
    inputs, labels = noisy(classes=2)
    inputs = inputs[np.arange(200) % 30] + 1e-7 * inputs  # Copies, some in the other class.
    model, gram = probe.graph_classifier(inputs, labels)
    for c, margins in zip([1, 10], model(gram, labels, TRAIN, REST, [1, 10]), strict=True):
        wanted = svm.SVC(C=c, kernel="linear").fit(inputs[TRAIN], labels[TRAIN])
        np.testing.assert_allclose(margins[:, 1], wanted.decision_function(inputs[REST]), atol=0.02)


def test_metrics_are_scikit_learns():
    random = np.random.default_rng(0)
    truth, outputs = random.integers(3, size=50), random.normal(size=(50, 4)).round(1)
    marks, values = np.eye(3)[truth], outputs[:, 0]
    pairs = [
        (metrics.accuracy(truth, outputs), reference.accuracy_score(truth, outputs.argmax(1))),
        (
            metrics.macro_f1(truth, outputs),
            reference.f1_score(truth, outputs.argmax(1), average="macro"),
        ),
        (metrics.roc_auc(truth % 2, values), reference.roc_auc_score(truth % 2, values)),
        (metrics.roc_auc(marks, outputs[:, :3]), reference.roc_auc_score(marks, outputs[:, :3])),
    ]
    for ours, theirs in pairs:
        assert ours == pytest.approx(100 * theirs)


def test_a_row_with_k_labels_is_guessed_its_k_likeliest():
    truth = np.array([[1, 1, 0], [0, np.nan, 1]])
    assert metrics.micro_f1(truth, np.array([[3, 1, 2], [0, 9, 1]])) == pytest.approx(200 / 3)


def test_no_test_label_chooses_c():
    (inputs, labels), split = noisy(), Split.random(200, 0)
    other = labels.copy()
    other[split.test] = 0
    first, second = (evaluation.node_scores(inputs, each, split) for each in (labels, other))
    assert first["validation"] == second["validation"]
    assert first["test"] > second["test"]


def test_the_probe_ignores_a_rows_length_and_the_labels_type():
    (inputs, labels), split = noisy(), Split.random(200, 0)
    stretched = inputs * np.arange(1, 201)[:, None]
    names = np.array(["a", "b", "c"])[labels]
    assert evaluation.node_scores(stretched, names, split) == pytest.approx(
        evaluation.node_scores(inputs, labels, split)
    )


@pytest.mark.parametrize(("unit", "kind"), [(1e-50, float), (1e60, float), (1, object)])
def test_the_probe_ignores_the_vectors_unit_and_type(unit, kind):
    inputs, _ = noisy()
    np.testing.assert_allclose(
        center_and_scale(inputs.astype(kind) * unit, normalize=False), inputs, atol=1e-6
    )


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
@pytest.mark.parametrize("split", [None, Split(*np.split(np.arange(60), [30, 40]))])
def test_graphs_of_two_shapes_are_told_apart(metric, split):
    graphs, labels = rings_and_trees()
    vectors = evaluation.raw_features(graphs)
    assert evaluation.graph_scores(vectors, labels, split=split, metric=metric)["test"] > 90
    noise = np.random.default_rng(0).normal(size=vectors.shape)
    assert evaluation.graph_scores(noise, labels, split=split, metric=metric)["test"] < 75


def test_a_metric_that_does_not_suit_the_labels_is_refused():
    with pytest.raises(sg.InputError, match="no metric 'roc_auc'"):
        evaluation.node_scores(*noisy(), Split.random(200, 0), "roc_auc")


def test_diffusion_helps_where_neighbours_are_alike():
    graph, split = planted(), Split.random(600, 0)
    raw, diffused = (
        evaluation.node_scores(baseline(graph), graph.labels, split)["test"]
        for baseline in (evaluation.raw_features, evaluation.diffused_features)
    )
    assert diffused > raw + 15


def test_subtrees_tell_apart_graphs_with_the_same_degrees_but_not_renumbered_ones():
    path_and_triangle = [(0, 1), (2, 3), (3, 4), (4, 2)]
    path, renumbered = [(0, 1), (1, 2), (2, 3), (3, 4)], [(3, 0), (0, 4), (4, 1), (1, 2)]
    graphs = [from_edges(5, edges) for edges in [path, renumbered, *[path_and_triangle] * 2]]
    raw, subtrees = evaluation.raw_features(graphs), evaluation.subtree_features(graphs)
    np.testing.assert_array_equal(raw[0], raw[2])
    np.testing.assert_array_equal(subtrees[0], subtrees[1])
    assert abs(subtrees[0] - subtrees[2]).max() > 0.5


def test_the_diffused_baseline_on_cora(data):
    cora = sg.datasets.load("cora")
    scores = evaluation.node_scores(evaluation.diffused_features(cora), cora.labels, cora.split())
    assert scores["test"] == pytest.approx(84, abs=1.2)
