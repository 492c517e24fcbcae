"""A graph keeps what its input calls its nodes, whether or not that is a feature."""

import json

import networkx as nx
import pandas as pd
import pytest

import selfgraph as sg
from selfgraph.evaluation.groups import display_names

EDGES = pd.DataFrame({"source": range(1, 30), "target": range(2, 31)})
HANDLES = [f"h{number}x" for number in range(1, 31)]


def read(**columns):
    return sg.read_graph(EDGES, pd.DataFrame({"id": range(1, 31), **columns})[::-1])


def by_id(graph):
    return dict(zip(sg.Graph.of(graph).items().index.ids, display_names(graph), strict=True))


@pytest.mark.parametrize("name", ["name", "Title", "page_name", "username", "Label"])
def test_a_column_of_names_is_found(name):
    assert by_id(read(**{name: HANDLES})) == dict(enumerate(HANDLES, 1))


def test_first_and_last_names_are_joined():
    graph = read(Title=HANDLES, FirstName=["Ann", None] * 15, LastName=HANDLES)
    assert [by_id(graph)[node] for node in (1, 2)] == ["Ann h1x", "h2x"]


@pytest.mark.parametrize(
    "columns", [dict(title=["Mr", "Ms"] * 15), dict(label=["a", "b"] * 15), dict(name=[0.5] * 30)]
)
def test_categories_classes_and_numbers_are_no_names(columns):
    assert display_names(read(**columns)) is None


def test_each_type_has_its_own_and_the_rest_get_their_ids():
    films = pd.DataFrame({"id": range(2, 31), "title": HANDLES[1:]})
    graph = sg.read_graph({("user", "rated", "film"): EDGES}, nodes={"film": films})
    assert (by_id(graph)["film:2"], by_id(graph)["user:2"]) == ("h2x", "user:2")
    rows = graph.index.align(["film:9", "film:3"])
    assert display_names(graph.subgraph(rows)).tolist() == ["h9x", "h3x"]


@pytest.mark.parametrize("count", [4, 30])
def test_a_graph_file_has_them_in_its_labels(tmp_path, count):
    network = nx.path_graph(count)
    nx.set_node_attributes(network, dict(enumerate(HANDLES)), "label")
    nx.write_gexf(network, tmp_path / "graph.gexf")
    assert display_names(sg.read_graph(tmp_path / "graph.gexf")).tolist() == HANDLES[:count]


def test_molecules_have_names_or_smiles(tmp_path):
    table = pd.DataFrame({"id": [*"abc"], "name": ["water", None, "ethanol"]})
    molecules = sg.read_graphs(table.assign(smiles=["O", "CO", "CCO"]))
    sg.prepare(molecules, tmp_path / "prepared")
    for graphs in (molecules, sg.read_graphs(tmp_path / "prepared")):
        assert display_names(graphs).tolist() == ["water", "CO", "ethanol"]
    assert display_names(molecules.graph.select_graphs([2, 1])).tolist() == ["ethanol", "CO"]


def test_a_prepared_graph_keeps_them_and_an_older_one_has_none(tmp_path):
    graph, folder = read(name=HANDLES), tmp_path / "prepared"
    for _ in range(2):  # The second replaces the first.
        sg.prepare(graph, folder)
    assert by_id(sg.read_graph(folder)) == by_id(graph)
    about = json.loads((folder / "selfgraph.json").read_text())
    del about["parts"]["names"]
    (folder / "selfgraph.json").write_text(json.dumps(about | {"format": 3}))
    assert display_names(sg.read_graph(folder)) is None


def test_a_name_that_is_a_molecules_id_comes_before_its_smiles():
    table = pd.DataFrame({"name": ["water", "methanol"], "smiles": ["O", "CO"]})
    assert display_names(sg.read_graphs(table)).tolist() == ["water", "methanol"]
