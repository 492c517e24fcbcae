"""What every estimator promises for many graphs, and the TU reader."""

import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
from graphs import from_edges, molecules, random_graph, rings_and_trees
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.evaluation import svm_scores
from selfgraph.methods.registry import ESTIMATORS
from selfgraph.training import inference

close = partial(assert_allclose, atol=1e-5, rtol=1e-5)
EMPTY = sg.Graph(np.zeros((0, 0)))


@pytest.fixture(params=ESTIMATORS)
def model(request, device):
    return ESTIMATORS[request.param](dim=8, epochs=3, random_state=0, device=device)


def test_shapes_are_told_apart_and_the_loss_falls(model):
    graphs, labels = rings_and_trees()
    model.set_params(epochs=20, batch_size=256 if model.name == "auto" else 16, learning_rate=0.01)
    assert svm_scores(model.fit_transform(graphs), labels)["test"] > 95
    assert np.mean(model.losses_[-3:]) < model.losses_[0]


def test_a_graphs_vector_does_not_depend_on_its_company(model, monkeypatch):
    graphs = molecules()
    vectors = model.fit_transform(graphs)
    assert vectors.shape == (12, 8)
    close(model.transform(graphs[::-1]), vectors[::-1])
    close(np.vstack([model.transform(graph) for graph in graphs]), vectors)
    close(model.transform([graphs[5].subgraph(np.arange(graphs[5].n_nodes)[::-1])]), vectors[[5]])
    monkeypatch.setattr(inference, "_PART_VALUES", 40)
    close(model.transform(graphs), vectors)
    close(model.fit_transform(graphs), model.transform(graphs))


@pytest.mark.parametrize("batch_size", [1, 2, 32])
def test_33_graphs_with_empty_ones_first_and_last(model, batch_size):
    graphs, batch_size = [EMPTY, *molecules(33), EMPTY], batch_size + (model.name == "auto")
    vectors = model.set_params(batch_size=batch_size, epochs=1).fit_transform(graphs)
    assert (vectors.shape, np.isfinite(vectors).all()) == ((35, 8), True)
    close(model.transform(graphs[1:-1]), vectors[1:-1])
    close(model.transform([EMPTY]), vectors[:1])


def test_level_node_gives_each_graphs_nodes_in_order(model):
    graphs = molecules()
    vectors = model.set_params(level="node").fit_transform(graphs)
    close(np.vstack([model.transform(graph) for graph in graphs]), vectors)


def test_one_graph_can_have_a_vector(model):
    assert model.fit_transform([random_graph()]).shape == (1, 8)
    assert model.set_params(level="graph").fit_transform(random_graph()).shape == (1, 8)


def test_a_structure_model_refuses_a_collection(model):
    graph = sg.Graph(random_graph().adjacency)
    with pytest.raises(sg.InputError, match="features='roles'"):
        model.fit(graph).transform([graph, graph])


def test_categories_are_joined_across_graphs():
    graphs = [from_edges(1, [], pd.DataFrame({"atom": pd.Categorical([atom])})) for atom in "CON"]
    assert len(np.unique(sg.MVGRL(dim=8, epochs=2).fit_transform(graphs), axis=0)) == 3


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ([], "empty"),
        ([EMPTY], "no nodes"),
        ([random_graph(), random_graph(width=2)], "same feature columns"),
        ([random_graph(), random_graph(directed=True)], "all directed"),
    ],
)
def test_graphs_that_do_not_go_together(graphs, message):
    with pytest.raises(sg.InputError, match=message):
        sg.DGI().fit(graphs)


TU = {
    "A": "1, 2\n2, 1\n1, 2\n3, 4\n4, 5\n",
    "graph_indicator": "1\n1\n2\n2\n2\n3\n",
    "graph_labels": "1\n-1\n1\n",
    "node_labels": "0\n4\n4\n0\n0\n7\n",
    "node_attributes": "0.5, 1\n1, 1\n2, 1\n3, 1\n4, 1\n5, 2\n",
    "edge_labels": "0\n0\n0\n1\n1\n",
}


@pytest.fixture
def tu(tmp_path):
    def tu(zipped=False, **changes):
        files = {
            f"TOY_{part}.txt": text for part, text in (TU | changes).items() if text is not None
        }
        if zipped:
            with zipfile.ZipFile(tmp_path / "toy.zip", "w") as archive:
                for name, text in files.items():
                    archive.writestr(f"TOY//{name}", text)
                    archive.writestr(f"__MACOSX/TOY/._{name}", b"\0")
            return tmp_path / "toy.zip"
        (tmp_path / "toy").mkdir()
        for name, text in files.items():
            (tmp_path / "toy" / name).write_bytes(text.encode())
        return tmp_path / "toy"

    return tu


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"zipped": True},
        {"A": TU["A"].replace(", ", "\t") + " \n"},
        {"A": "\ufeff" + TU["A"].replace("\n", "\r\n\r\n")},
    ],
    ids=str,
)
def test_a_tu_collection(tu, form):
    graphs = sg.read_graphs(tu(**form))
    assert (graphs.ids.tolist(), graphs.labels.tolist()) == ([1, 2, 3], [1, -1, 1])
    assert [(graph.n_nodes, graph.n_edges) for graph in graphs] == [(2, 1), (3, 2), (1, 0)]
    assert graphs[1:].sizes.tolist() == [3, 1]
    assert graphs[1].ids.tolist() == [3, 4, 5]
    assert graphs[0].features.to_numpy().tolist() == [[0, 0.5, 1], [4, 1, 1]]
    bonds = graphs.nodes.edges
    assert (bonds.sources.tolist(), bonds.features["edge_label_0"].tolist()) == (
        [0, 2, 3],
        [0, 1, 1],
    )


def test_a_part_can_be_dropped(tu):
    nodes = sg.read_graphs(tu(), drop="edge_labels").nodes
    assert nodes.edges is None
    assert "did not use 'edge_label_0'" in " ".join(nodes.notes)


def test_nodes_out_of_order_and_a_last_graph_without_nodes(tu):
    graphs = sg.read_graphs(tu(graph_indicator="2\n2\n1\n1\n1\n2\n"))
    assert [graph.ids.tolist() for graph in graphs] == [[3, 4, 5], [1, 2, 6], []]


def test_node_labels_that_are_named_are_not_features(tu):
    nodes = sg.read_graphs(tu(), label="node_labels").nodes
    assert (nodes.labels.tolist(), nodes.features.shape[1]) == ([0, 4, 4, 0, 0, 7], 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": None}, "NAME_A.txt"),
        ({"A": "0, 1\n"}, "TOY_A.txt.*from 1 to 6"),
        ({"A": "1, 3\n", "edge_labels": None}, "Nodes 1 and 3 are linked but in different graphs"),
        ({"A": "1, 2\n3\n"}, "TOY_A.txt.*row 2"),
        ({"node_labels": "1\n"}, "TOY_node_labels.txt.*1 row where 6"),
        ({"graph_labels": "1\n"}, "1 rows for 3 graphs"),
        ({"graph_indicator": ""}, "TOY_graph_indicator.txt"),
    ],
)
def test_a_bad_tu_collection_is_named(tu, changes, message):
    with pytest.raises(sg.InputError, match=message):
        sg.read_graphs(tu(**changes))


@pytest.mark.parametrize(("level", "ids"), [("auto", [1, 2, 3]), ("node", [1, 2, 3, 4, 5, 6])])
def test_embed_and_apply_take_a_tu_collection(tu, tmp_path, level, ids):
    first, second, saved = (str(tmp_path / name) for name in ("a.csv", "b.csv", "model"))
    settings = ["--set", f"level={level}", "--dim", "4", "--set", "epochs=2"]
    assert main(["embed", str(tu()), *settings, "--save-model", saved, "-o", first]) == 0
    assert main(["apply", saved, str(tu(zipped=True)), "-o", second]) == 0
    assert pd.read_csv(first)["id"].tolist() == ids
    close(pd.read_csv(second), pd.read_csv(first))
    assert main(["apply", saved, str(tu(zipped=True)), "--nodes", first, "-o", second]) == 2
