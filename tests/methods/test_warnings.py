"""Whatever changes the result is a warning, whether or not the estimator is verbose."""

import numpy as np
import pandas as pd
import pytest
from graphs import random_graph
from scipy import sparse

import selfgraph as sg
from selfgraph.methods.registry import ESTIMATORS

pytestmark = pytest.mark.filterwarnings("error::selfgraph.SelfgraphWarning")

RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame({"height": RANDOM.normal(170, 9, 60), "plan": ["free", "pro"] * 30})


def graph_of(features, prefix="n"):
    size = features.shape[0]
    ids = [f"{prefix}{row}" for row in range(size)]
    return sg.Graph(random_graph(size).adjacency, features, ids=ids)


def fitted(graph, method=sg.Embedder):
    return method(dim=8, epochs=2, random_state=0).fit(graph)


@pytest.mark.parametrize("method", ESTIMATORS.values())
def test_equal_vectors_are_a_warning_and_a_summary_line(method, capsys):
    complete, model = sg.Graph(np.ones((20, 20))), method(dim=8, epochs=2, verbose=True)
    with pytest.warns(sg.SelfgraphWarning, match="All 20 vectors are equal"):
        model.fit_transform(complete)
    assert "All 20 vectors are equal" in capsys.readouterr().err
    with pytest.warns(sg.SelfgraphWarning, match="All 20 vectors are equal"):
        model.transform(complete)


@pytest.mark.parametrize("method", ESTIMATORS.values())
def test_ordinary_data_and_a_single_vector_are_no_warning(method):
    fitted(graph_of(PEOPLE), method).transform(graph_of(PEOPLE))
    fitted(sg.Graph([[0]], [[1.0]]), method)


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (graph_of(PEOPLE.assign(height=PEOPLE["height"] * 10)), "'height'.*unit"),
        (graph_of(PEOPLE.assign(height=PEOPLE["height"] / 100)), "'height'.*unit"),
        (graph_of(PEOPLE.assign(height=np.nan)), "'height' is blank"),
        (graph_of(PEOPLE.assign(plan="gold")), "'plan' is blank, or new"),
        (graph_of(PEOPLE, "other"), "no positional features, as only 0 of its 60 nodes"),
    ],
)
def test_a_later_graph_that_does_not_suit_the_fit(later, message):
    model = fitted(graph_of(PEOPLE))
    with pytest.warns(sg.SelfgraphWarning, match=message) as caught:
        model.transform(later)
    assert [each.filename for each in caught] == [__file__]


def test_a_changed_unit_in_a_matrix_or_an_edge_column():
    matrix = RANDOM.normal(10, 1, (60, 3))
    with pytest.warns(sg.SelfgraphWarning, match="columns '1' are far"):
        fitted(graph_of(matrix)).transform(graph_of(matrix * [1, 100, 1]))

    def payments(unit):
        edges = pd.DataFrame({"from": range(60), "to": range(1, 61), "paid": matrix[:, 0] * unit})
        return sg.read_graph(edges, edge_features="paid")

    with pytest.warns(sg.SelfgraphWarning, match="'paid'.*unit"):
        fitted(payments(1)).transform(payments(100))


def test_a_sorted_or_nearly_empty_column_is_no_warning():
    frame = pd.DataFrame({"rank": np.linspace(0, 1, 200_000), "note": np.nan})
    frame.loc[[1, 2], "note"] = 1, 2
    chain = sg.Graph(sparse.eye_array(len(frame), k=1), frame)
    sg.DGI(dim=2, epochs=0).fit(chain).transform(chain)
