"""Files that earlier versions wrote give the vectors they gave then. Never regenerate them.

The name of a file in `models/` starts with its format. `models/0.1/` holds what version 0.1 made
of each of `CASES`: the model of the inputs in `fitted/`, and its ids and vectors for those inputs
and for the ones in `later/`, which have more nodes and some new values.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from graphs import from_edges
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.io import read_vectors

MODELS = Path(__file__).parents[1] / "models"
RELEASE = MODELS / "0.1"


class Input(NamedTuple):
    """Files, and the keywords with which they were read at fit. `apply` is given only the files."""

    path: str
    files: dict[str, str] | None = None
    options: dict[str, object] | None = None
    collection: bool = False

    def read(self):
        read = sg.read_graphs if self.collection else sg.read_graph
        return read(self.path, **self.files or {}, **self.options or {})


PAYMENTS = dict(source="payer", target="payee", weight="amount")
INPUTS = {
    "table": Input("edges.csv", dict(nodes="people.csv")),
    "typed": Input("edges.csv", dict(nodes="typed.parquet")),
    "few": Input("edges.csv", dict(nodes="few.csv")),
    "dense": Input("numbered.txt", dict(features="dense.npy")),
    "sparse": Input("numbered.txt", dict(features="sparse.npz")),
    "table-and-matrix": Input("edges.csv", dict(nodes="few.csv", features="dense.npy")),
    "json": Input("edges.csv", dict(features="likes.json")),
    "kept": Input(
        "edges.csv",
        dict(nodes="accounts.csv"),
        dict(id_column="account", keep=["rank", "tier", "shop_id"]),
    ),
    "edges": Input("edges.csv"),
    "numbered": Input("numbered.txt"),
    "weighted": Input("weighted.csv"),
    "directed": Input("edges.csv", dict(nodes="few.csv"), dict(directed=True)),
    "by-name": Input("payments.csv", None, PAYMENTS | dict(edge_features=["channel", "fee"])),
    "by-position": Input(
        "payments.csv",
        dict(nodes="accounts.csv"),
        dict(source=2, target=1, weight=3, edge_features=[4, 0], id_column=1, directed=True),
    ),
    "bipartite": Input("ratings.csv", None, dict(bipartite=True, weight="rating")),
    "bipartite-headless": Input("pairs.txt", None, dict(bipartite=True)),
    "one-side": Input("ratings.csv", dict(nodes="users.csv"), dict(bipartite=True)),
    "both-sides": Input("ratings.csv", dict(nodes="both.csv"), dict(bipartite=True)),
    "molecules": Input("molecules.csv", None, dict(label="boils"), collection=True),
    "unnamed": Input("unnamed.csv", collection=True),
    "graphs": Input("graphs.csv", dict(nodes="graph-nodes.csv"), collection=True),
    "scenes": Input(
        "scenes.csv", None, dict(graph_column="scene", edge_features=["kind"]), collection=True
    ),
}

# Each model's name, and its input. The name starts with the method, and ends with any setting.
CASES = {
    "auto-table": "table",
    "auto-few": "few",
    "auto-dense": "dense",
    "auto-sparse": "sparse",
    "auto-edges": "edges",
    "auto-directed": "directed",
    "auto-by-name": "by-name",
    "auto-bipartite": "bipartite",
    "auto-one-side": "one-side",
    "auto-both-sides": "both-sides",
    "auto-molecules": "molecules",
    "auto-graphs": "graphs",
    "auto-few-graph-level": "few",
    "dgi-table": "table",
    "dgi-typed": "typed",
    "dgi-kept": "kept",
    "dgi-numbered": "numbered",
    "dgi-by-position": "by-position",
    "dgi-one-side": "one-side",
    "dgi-unnamed": "unnamed",
    "dgi-weighted-roles": "weighted",
    "dgi-sparse-mean-pool": "sparse",
    "dgi-dense-dense-skip": "dense",
    "dgi-graphs-node-level": "graphs",
    "mvgrl-table-and-matrix": "table-and-matrix",
    "mvgrl-sparse-l1": "sparse",
    "mvgrl-directed-heat": "directed",
    "mvgrl-bipartite-headless": "bipartite-headless",
    "mvgrl-molecules": "molecules",
    "mvgrl-scenes-diffpool": "scenes",
    "gbt-json": "json",
    "gbt-table-standard": "table",
    "gbt-few-given-structure": "few",
    "gbt-edges-degrees": "edges",
    "gbt-by-name": "by-name",
    "gbt-both-sides-gat": "both-sides",
    "gbt-molecules": "molecules",
}
each_case = pytest.mark.parametrize("name", CASES)
each_folder = pytest.mark.parametrize("folder", ["fitted", "later"])


def assert_as_stored(name, folder, ids, vectors):
    with np.load(RELEASE / f"{name}.npz") as stored:
        assert list(map(str, ids)) == stored[f"{folder}_ids"].tolist()
        assert_allclose(vectors, stored[folder], rtol=1e-4, atol=1e-4)


@each_case
@each_folder
def test_a_released_model_gives_its_vectors(name, folder, monkeypatch):
    monkeypatch.chdir(RELEASE / folder)
    model = sg.load(RELEASE / f"{name}.model").set_output(transform="pandas")
    frame = model.transform(INPUTS[CASES[name]].read())
    assert_as_stored(name, folder, frame.index, frame)


@each_case
@each_folder
def test_apply_reads_the_files_as_they_were_read_at_fit(name, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(RELEASE / folder)
    given, output = INPUTS[CASES[name]], str(tmp_path / "vectors.npz")
    files = [f"--{option}={path}" for option, path in (given.files or {}).items()]
    assert main(["apply", str(RELEASE / f"{name}.model"), given.path, *files, "-o", output]) == 0
    with np.load(output) as written:
        assert_as_stored(name, folder, written["ids"], written["vectors"])


@each_case
def test_a_released_model_can_be_saved_again(name, tmp_path, monkeypatch):
    monkeypatch.chdir(RELEASE / "later")
    sg.load(RELEASE / f"{name}.model").save(tmp_path / "model")
    model = sg.load(tmp_path / "model").set_output(transform="pandas")
    frame = model.transform(INPUTS[CASES[name]].read())
    assert_as_stored(name, "later", frame.index, frame)


@pytest.mark.parametrize("name", ["auto-one-side", "auto-molecules", "dgi-unnamed"])
def test_a_released_prepared_folder_opens(name, tmp_path):
    folder, output = RELEASE / f"prepared-{CASES[name]}", str(tmp_path / "vectors.npz")
    assert main(["apply", str(RELEASE / f"{name}.model"), str(folder), "-o", output]) == 0
    with np.load(output) as written:
        assert_as_stored(name, "fitted", written["ids"], written["vectors"])


@pytest.mark.parametrize("extension", ["parquet", "npz"])
@pytest.mark.parametrize(
    ("name", "level", "column"),
    [
        ("auto-one-side", "node", "plan"),
        ("auto-dense", "node", None),
        ("auto-molecules", "graph", "atom_element"),
        ("dgi-unnamed", "graph", "atom_element"),
    ],
)
def test_a_released_vector_file_opens_whole(name, level, column, extension):
    ids, vectors, metadata = read_vectors(RELEASE / "vectors" / f"{name}.{extension}")
    assert_as_stored(name, "fitted", ids, vectors)
    assert (metadata["method"], metadata["level"]) == (name.split("-")[0], level)
    assert metadata["settings"]["dim"] == vectors.shape[1]
    assert column in (metadata["feature_columns"] or [None])
    assert metadata.get("row_numbers", False) == (name == "dgi-unnamed")


GRAPH = from_edges(
    6,
    [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)],
    pd.DataFrame({"size": [1, 2, None, 4, 8, 3], "kind": pd.Categorical(list("abcaba"))}),
    weights=[1, 2, 3, 1, 5],
)


@pytest.mark.parametrize("name", ["1-dgi-structure", "1-gbt-table", "1-mvgrl-collection"])
def test_a_saved_model_still_opens(name):
    vectors = sg.load(MODELS / f"{name}.model").transform(GRAPH)
    assert_allclose(vectors, np.loadtxt(MODELS / f"{name}.txt", ndmin=2), atol=1e-5)


def test_a_model_of_format_2_reads_percentages_and_initials_as_it_did(write):
    nodes = "id,off,paid,active\na,5%,$40,Y\nb,12%,$7.50,N\nc,30%,$9,Y\nd,15,$1,N\n"
    edges, model = write("from,to\na,b\nb,c\nc,d\n"), sg.load(MODELS / "2-dgi-cells.model")
    for text in nodes, nodes.replace(",Y", ",TRUE").replace(",N", ",FALSE"):
        vectors = model.transform(sg.read_graph(edges, write(text, "nodes.csv")))
        assert_allclose(vectors, np.loadtxt(MODELS / "2-dgi-cells.txt"), atol=1e-5)


def test_a_model_of_format_3_reads_a_percentage_as_a_fraction(write):
    edges, model = write("from,to\na,b\nb,c\nc,d\n"), sg.load(MODELS / "3-dgi-cells.model")
    for nodes in "id,off\na,5%\nb,12%\nc,30%\nd,1%\n", "id,off\na,.05\nb,.12\nc,.3\nd,.01\n":
        vectors = model.transform(sg.read_graph(edges, write(nodes, "nodes.csv")))
        assert_allclose(vectors, np.loadtxt(MODELS / "3-dgi-cells.txt"), atol=1e-5)


@pytest.mark.parametrize("kind", ["graph", "collection"])
def test_a_prepared_graph_and_its_default_model_still_open(kind):
    data = sg.io.read(MODELS / f"1-prepared-{kind}")
    assert data.labels.tolist() == ["x", "y"] * (len(data.ids) // 2)
    vectors = sg.load(MODELS / f"2-auto-{kind}.model").transform(data)
    assert_allclose(vectors, np.loadtxt(MODELS / f"2-auto-{kind}.txt"), atol=1e-4)


def test_a_model_of_format_4_gives_hubs_their_full_weight():
    bought, makers = pd.read_csv(MODELS / "4-auto-typed.csv"), [(n, n // 12) for n in range(16)]
    graph = sg.read_graph({("user", "bought", "item"): bought, ("item", "by", "maker"): makers})
    vectors = sg.load(MODELS / "4-auto-typed.model").transform(graph)
    assert_allclose(vectors, np.loadtxt(MODELS / "4-auto-typed.txt"), atol=1e-4)


def test_a_refit_of_format_5_keeps_its_space():
    """Its graph has four rings of 150 nodes, and four more nodes without edges."""
    edges = [(node, (node + step) % 600) for node in range(600) for step in (4, 12)]
    graph = from_edges(604, edges, np.cos(np.arange(604)[:, None] % 4 + np.arange(3)))
    model = sg.load(MODELS / "5-auto-refit.model")
    assert_allclose(
        model.transform(graph)[-12:], np.loadtxt(MODELS / "5-auto-refit.txt"), atol=1e-4
    )
    assert sg.Embedder().fit(graph, previous=model).space_ == "a9be7997761c680f"


@pytest.mark.parametrize("kind", ["bipartite", "directed"])
def test_a_link_predictor_of_format_5_gives_its_scores(kind):
    expected = pd.read_csv(MODELS / f"5-links-{kind}.csv")
    scores = sg.load(MODELS / f"5-links-{kind}.model").score_pairs(expected[["id", "candidate"]])
    assert_allclose(scores, expected["score"], rtol=0.02)
