"""A refit stays in the previous model's space, and other spaces are told apart from it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import logistic, molecules, planted, random_graph
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import paired_cosine_distances

import selfgraph as sg
from selfgraph.io import read_vectors
from selfgraph.methods.registry import ESTIMATORS

pytestmark = pytest.mark.filterwarnings("error::selfgraph.SelfgraphWarning")

MODELS = Path(__file__).parents[1] / "models"
WHOLE = planted(width=40)
NAMES = np.array([f"n{row}" for row in range(600)], object)


def month(rows, features=True, adjacency=WHOLE.adjacency):
    given = WHOLE.features if features else None
    return sg.Graph(adjacency, given, ids=NAMES, labels=WHOLE.labels).subgraph(rows)


def fitted(graph, method=sg.Embedder, **settings):
    return method(**dict(dim=16, epochs=8, random_state=0) | settings).fit(graph)


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("method", ESTIMATORS.values())
def test_a_stored_classifier_works_after_nodes_come_and_go(method, features, tmp_path):
    first, later = month(range(520), features), month(range(599, 29, -1), features)
    model = fitted(first, method, epochs=20)
    before = model.transform(first)
    model.save(tmp_path / "model")
    refit = method(random_state=1)
    vectors = refit.fit_transform(later, previous=tmp_path / "model")

    old, new = (np.isin(graph.ids, NAMES[30:400]) for graph in (first, later))
    stored = logistic(10, max_iter=500).fit(before[old], first.labels[old])
    fresh = logistic(10, max_iter=500).fit(vectors[new], later.labels[new])
    held_out = vectors[~new], later.labels[~new]
    assert stored.score(*held_out) > fresh.score(*held_out) - 0.06
    assert (refit.space_, refit.dim, len(refit.losses_)) == (model.space_, 16, 3)
    assert refit.drift_.attrs == {"new": 80, "removed": 30}
    assert_allclose(refit.transform(later), vectors, atol=1e-4)
    refit.save(tmp_path / "model")
    assert_allclose(sg.load(tmp_path / "model").transform(later), vectors, atol=1e-4)
    assert sg.load(tmp_path / "model").space_ == model.space_


def test_a_refit_learns_what_a_transform_cannot():
    """The nodes of two classes are all new, and hang on to the old ones by a few edges."""
    first, whole = month(np.flatnonzero(WHOLE.labels < 2), False), month(range(600), False)
    model, new = fitted(first, epochs=20), WHOLE.labels >= 2
    applied = model.transform(whole)
    refitted = sg.Embedder().fit_transform(whole, previous=model)
    scores = [
        logistic(10)
        .fit(rows[new][:150], WHOLE.labels[new][:150])
        .score(rows[new], WHOLE.labels[new])
        for rows in (applied, refitted)
    ]
    assert scores[1] > max(0.9, scores[0])


def test_a_refit_goes_on_when_most_nodes_are_new_but_not_when_all_are():
    first, later = month(range(400), False), month(range(280, 600), False)
    model = fitted(first)
    stored = logistic(10).fit(model.transform(first), first.labels)
    assert stored.score(sg.Embedder().fit_transform(later, previous=model), later.labels) > 0.8
    with pytest.raises(sg.InputError, match=r"only 0 of its 200 nodes .*: fit without `previous=`"):
        sg.Embedder().fit(month(range(400, 600), False), previous=model)
    edgeless = fitted(month(range(600), adjacency=np.zeros((600, 600))))
    with pytest.raises(sg.InputError, match="fitted without edges"):
        sg.Embedder().fit(month(range(600)), previous=edgeless)


def test_the_previous_model_is_unchanged_and_may_be_the_model_itself():
    first, later = month(range(500)), month(range(600))
    model = fitted(first)
    before = model.transform(first)
    vectors = sg.Embedder().fit_transform(later, previous=model)
    assert_array_equal(model.transform(first), before)
    assert model.drift_ is None
    assert_allclose(model.fit_transform(later, previous=model), vectors, atol=1e-5)


def test_the_nodes_that_changed_community_moved_most():
    order = np.arange(600)
    order[:6] = [1, 0, 3, 2, 5, 4]
    model = fitted(month(range(600), False))
    later = month(range(600), False, WHOLE.adjacency[order][:, order])
    before, after = (
        model.transform(month(range(600), False)),
        model.fit_transform(later, previous=model),
    )
    drift = model.drift_
    assert set(drift["id"][:6]) == set(NAMES[:6])
    assert list(drift) == ["id", "distance", "edges_before", "edges_now"]
    true = paired_cosine_distances(before - before.mean(0), after - before.mean(0))
    assert_allclose(drift.set_index("id")["distance"][NAMES], true, atol=0.02)
    assert model.notes(later)[-1].startswith("Drift: 600 known nodes moved by a median")


@pytest.mark.parametrize("method", ESTIMATORS.values())
def test_collections_and_unrelated_graphs_keep_the_space(method):
    for first, later in [
        (molecules(40), molecules(50, seed=99)),
        (planted(width=40), planted(width=40, seed=1)),
    ]:
        model = fitted(first, method, **{} if isinstance(first, list) else {"features": "given"})
        before = model.transform(later)
        after = method().fit_transform(later, previous=model)
        assert np.linalg.norm(after - before) < 0.3 * np.linalg.norm(before - before.mean(0))


def test_a_model_of_an_older_format_can_be_refitted():
    model = sg.load(MODELS / "0.1" / "auto-edges.model")
    graph = sg.read_graph(MODELS / "0.1" / "later" / "edges.csv")
    refit = sg.Embedder().fit(graph, previous=model)
    assert refit.space_ == sg.load(MODELS / "0.1" / "auto-edges.model").space_
    assert refit.drift_["distance"].median() < 0.05


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (sg.Embedder(dim=32), month(range(600)), "has `dim=16`, which a refit cannot change"),
        (sg.DGI(), month(range(600)), "must be a fitted DGI or its file, but is a Embedder"),
        (sg.Embedder(), molecules(), "fitted on one graph, and this is a collection"),
        (sg.Embedder(), month(range(600), False), "needs node features"),
    ],
)
def test_what_cannot_be_a_refit_is_refused(model, data, message):
    with pytest.raises(sg.InputError, match=message):
        model.fit(data, previous=fitted(month(range(100))))
    with pytest.raises(sg.InputError, match="but is not fitted"):
        model.fit(data, previous=type(model)())


def test_a_new_column_is_a_warning():
    table = pd.DataFrame({"age": np.arange(30) % 7, "plan": ["free", "pro"] * 15})
    model = fitted(sg.Graph(random_graph().adjacency, table[["age"]]))
    with pytest.warns(sg.SelfgraphWarning, match="so not 'plan'"):
        model.fit(sg.Graph(random_graph().adjacency, table), previous=model)


def test_vectors_of_two_spaces_are_not_mixed(tmp_path):
    graph = month(range(200))
    model, other = (fitted(graph, random_state=s).set_output(transform="pandas") for s in (0, 1))
    assert model.space_ == fitted(graph).space_ != other.space_
    vectors = model.transform(graph)
    assert vectors.attrs["space"] == model.space_
    shifted = vectors[2:].set_axis(np.roll(NAMES[2:200], 1))  # Each id has another's vector.
    found = sg.similar(vectors, among=shifted, top=1).set_index("id")["neighbor"]
    assert list(found[NAMES[2:200]]) == list(shifted.index)
    assert (sg.similar(vectors, among=vectors).eval("id != neighbor")).all()
    with pytest.raises(sg.InputError, match=f"space {model.space_} and .* {other.space_}"):
        sg.similar(vectors, among=other.transform(graph))
    with pytest.raises(sg.InputError, match="cannot be compared"):
        sg.write_report(tmp_path / "report.html", graph, other, vectors)


def test_a_fragment_is_a_warning_but_an_unrelated_graph_is_none():
    model = fitted(month(range(600)), features="given")
    with pytest.warns(sg.SelfgraphWarning, match=r"fragment .* 150 known nodes kept 2\d%"):
        model.transform(month(range(150)))
    with pytest.warns(sg.SelfgraphWarning, match="A refit needs the old edges"):
        sg.Embedder().fit(month(range(150)), previous=model)
    with pytest.warns(sg.SelfgraphWarning, match="only a fragment"):
        model.online(month(range(150)))
    few = WHOLE.adjacency * (np.arange(600) < 10)
    with pytest.warns(sg.SelfgraphWarning, match="only a fragment"):
        fitted(sg.Graph(WHOLE.adjacency)).transform(sg.Graph(few))
    model.transform(month(range(550)))
    fitted(planted(width=40), features="given").transform(random_graph(100, width=40))


@pytest.fixture
def months(run):
    sources, targets = WHOLE.adjacency.nonzero()
    edges = pd.DataFrame({"source": NAMES[sources], "target": NAMES[targets]})
    edges[np.maximum(sources, targets) < 550].to_csv("may.csv", index=False)
    edges[np.maximum(sources, targets) >= 550].to_csv("added.csv", index=False)
    edges.to_csv("june.csv", index=False)
    assert (
        run("embed may.csv -o may.parquet --method dgi --dim 8 --set epochs=8 --save-model m")[0]
        == 0
    )
    return run


def test_the_command_refits_and_lists_what_moved(months):
    line = "embed june.csv -o june.npz --previous m --save-model m --moved moved.csv --json"
    status, out, err = months(line)
    assert (status, json.loads(out)["method"], json.loads(out)["dim"]) == (0, "dgi", 8)
    assert "Drift: 548 known nodes" in err
    assert pd.read_csv("moved.csv")["distance"].is_monotonic_decreasing
    spaces = {read_vectors(name).metadata["space"] for name in ("may.parquet", "june.npz")}
    assert spaces == {json.loads(out)["space"]}
    assert months("similar june.npz n599 --among may.parquet")[0] == 0
    months("embed june.csv -o other.npz --dim 8 --set epochs=1")
    assert "refit it with --previous" in months("similar other.npz --among may.parquet")[2]
    assert "has --dim 8" in months("embed june.csv -o x.npz --previous m --dim 512")[2]
    assert "needs --previous" in months("embed june.csv -o x.npz --moved moved.csv")[2]


@pytest.mark.filterwarnings("default::selfgraph.SelfgraphWarning")
def test_apply_writes_no_vectors_of_a_fragment_unless_asked(months):
    status, _, err = months("apply m added.csv -o added.parquet")
    assert (status, Path("added.parquet").exists()) == (2, False)
    assert "--fragment" in err
    assert "--fragment" in months("embed added.csv -o added.parquet --previous m")[2]
    assert months("apply m added.csv -o added.parquet --fragment")[0] == 0
    assert read_vectors("added.parquet").metadata["fragment"]
    assert months("apply m june.csv -o june.parquet")[0] == 0
    assert "fragment" not in read_vectors("june.parquet").metadata
