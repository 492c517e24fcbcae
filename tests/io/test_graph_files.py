import gzip
import io
import json
import subprocess
import sys
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import selfgraph as sg
from selfgraph.io import as_graph, limits

PATH = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]])
WRITERS = {
    "graphml": nx.write_graphml,
    "graphml.gz": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "net": nx.write_pajek,
    "json": lambda graph, path: path.write_text(
        json.dumps(nx.node_link_data(graph, edges="links"))
    ),
}
NAMES = st.sampled_from(["ann", "b o", "Zoë", "007", "<x>", "7"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(st.dictionaries(st.tuples(NAMES, NAMES), st.sampled_from([0.5, 1.0, 3.0])), st.booleans())
@pytest.mark.parametrize("suffix", WRITERS)
def test_whatever_networkx_writes_is_read_back(tmp_path, suffix, edges, directed):
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_node("alone")
    graph.add_weighted_edges_from((a, b, weight) for (a, b), weight in edges.items() if a != b)
    WRITERS[suffix](graph, tmp_path / f"graph.{suffix}")
    for found in (sg.read_graph(tmp_path / f"graph.{suffix}"), as_graph(graph)):
        assert (found.ids.tolist(), found.features, found.labels) == (list(graph), None, None)
        assert found.directed == directed or not found.n_edges
        assert_array_equal(found.adjacency.toarray(), nx.to_numpy_array(graph))


def people(kind=nx.Graph):
    graph = kind()
    graph.add_node("ann", age=30, city="Oslo", team="red")
    graph.add_node("bo", city="Rome", team="blue")
    graph.add_edge("ann", "bo", relation="boss")
    return graph


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "json"])
def test_attributes_are_columns(tmp_path, suffix):
    WRITERS[suffix](people(), path := tmp_path / f"graph.{suffix}")
    graph = sg.read_graph(path, label="team", edge_features="relation")
    assert (list(graph.features), graph.labels.tolist()) == (["age", "city"], ["red", "blue"])
    assert_array_equal(graph.features["age"], [30, np.nan])
    assert graph.edges.features["relation"].tolist() == ["boss"]
    more = pd.DataFrame({"id": ["bo", "ann"], "score": [1, 2], "team": ["x", "y"]})
    graph = sg.read_graph(path, more, label="team", drop="age")
    assert graph.features.to_numpy().tolist() == [[1, "Rome"], [2, "Oslo"]]
    assert sg.read_graph(path, id_column="city").ids.tolist() == ["Oslo", "Rome"]
    assert sg.read_graph(path, features=np.eye(2)).features["features"][1] == [0, 1]


def test_labels_and_drawings_are_not_features(write):
    nodes = "".join(
        f'node [ id {n} label "n{n}" value {n % 2} x {n} y 1 size 2 color "red" age {n} '
        "graphics [ w 1 ] ]\n"
        for n in (1, 2)
    )
    edge = "edge [ source 1 target 2 value 2 ]\n"
    graph = sg.read_graph(write(f"graph [\ndirected 1\n{nodes}{edge}{edge}]", "a.gml"))
    assert (graph.ids.tolist(), list(graph.features)) == (["n1", "n2"], ["age"])
    assert (graph.labels.tolist(), graph.adjacency.toarray().tolist()) == ([1, 0], [[0, 4], [0, 0]])


@pytest.mark.parametrize(
    "links",
    [
        "*Arcs\n*Edges\n1 2 2 c Blue\n2 3 c Red\n",
        "*Edgeslist\n2 1 3\n*Edges\n2 1 1\n",
        "*Matrix\n0 2 0\n2 0 1\n0 1 0\n",
        "*Arcs\n1 2 2\n2 1 2\n*Edges\n2 3\n",
    ],
)
def test_pajeks_sections(write, links):
    graph = sg.read_graph(write(f'% note\n*Vertices 3\n1 "a b" 0.1 0.2\n3 c\n{links}', "a.net"))
    assert (graph.ids.tolist(), graph.features) == (["a b", "2", "c"], None)
    assert_array_equal(graph.adjacency.toarray(), PATH)


def test_matrix_files(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", sparse.csc_array(PATH))
    np.save(tmp_path / "a.npy", PATH)
    scipy.io.mmwrite(tmp_path / "a.mtx", sparse.coo_array(PATH))
    scipy.io.savemat(tmp_path / "a.mat", {"Problem": {"A": sparse.csc_array(PATH), "name": "x"}})
    for name, first in {"a.npz": 0, "a.npy": 0, "a.mtx": 1, "a.mat": 0}.items():
        graph = sg.read_graph(tmp_path / name)
        assert (graph.ids[0], graph.features) == (first, None)
        assert_array_equal(graph.adjacency.toarray(), PATH)
    with pytest.raises(sg.InputError, match="counts its nodes from 1"):
        sg.read_graph(tmp_path / "a.mtx", pd.DataFrame({"id": [0, 1, 2], "age": 1}))
    np.save(tmp_path / "wide.npy", PATH[:1])
    assert sg.read_graph(tmp_path / "wide.npy", bipartite=True).adjacency[0, 2] == 2


def test_matlabs_other_matrices_are_features_only_when_named(tmp_path):
    arrays = {"network": PATH, "group": np.eye(3), "features": sparse.csc_array(PATH[:, :2])}
    scipy.io.savemat(path := tmp_path / "a.mat", arrays)
    assert sg.read_graph(path).features is None
    graph = sg.read_graph(path, keep="features", label="group")
    assert (graph.features.shape, graph.labels.shape) == ((3, 2), (3, 3))


def test_named_arrays(tmp_path):
    arrays = dict(edges=[[0, 1], [1, 2]], node_features=np.eye(4), node_labels=[0, 1, 1, 0])
    np.savez(tmp_path / "a.npz", **arrays, train_masks=np.ones((1, 4)), names=np.array([{}]))
    graph = sg.read_graph(tmp_path / "a.npz")
    assert str(graph) == "4 nodes, 2 undirected edges, 4 features"
    assert graph.labels.tolist() == [0, 1, 1, 0]


MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *[(f"a.{kind}", "source,target\n", "Cannot read") for kind in ("graphml", "gexf", "gml")],
        *[(f"a.{kind}", "source,target\n", "Cannot read") for kind in ("mat", "mtx", "npz", "npy")],
        *[(f"a.{kind}", "source,target\n", "Cannot read") for kind in ("xlsx", "json", "jsonl")],
        ("a.gml", "graph [ ]", "no nodes"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "line 3, is not Pajek"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 inf\n", "has the weight 'inf'"),
        ("a.mtx", MARKET + "2 2 1\n1 2 -3\n", r"weight -3.0 at \(1, 2\)"),
        ("a.mtx", MARKET + "2 3 1\n1 2 1\n", "`bipartite=True`"),
        ("a.net", "*Vertices 9000000000\n", "9,000,000,000 nodes, but the limit"),
        ("a.mtx", MARKET + "2 2 9000000000\n", "9,000,000,000 edges, but the limit"),
        ("a.mtx", MARKET + "100000000 100000000 1\n1 2 1\n", "unpacks to over"),
        pytest.param("a.csv", "a," * 100_001, "columns, but the limit", id="wide"),
    ],
)
def test_bad_files_are_named(write, name, content, message):
    with pytest.raises(sg.InputError, match=message):
        sg.read_graph(write(content, name))


def test_what_unpacks_too_far_is_refused(write, tmp_path, monkeypatch):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, dict(descr="<f8", fortran_order=False, shape=(10**6,) * 2)
    )
    with zipfile.ZipFile(tmp_path / "shape.npz", "w") as archive:
        archive.writestr("adj.npy", header.getvalue())
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"1,2\n" * 10**6)
    write(gzip.compress(b"1,2\n" * 10**6), "a.csv.gz")
    np.savez_compressed(tmp_path / "a.npz", np.zeros((2000, 2000), bool))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    monkeypatch.setattr(limits, "FREE_BYTES", 1000)
    for name in ("shape.npz", "a.csv.zip", "a.csv.gz", "a.npz", "a.xlsx"):
        with pytest.raises(sg.InputError, match="unpacks to over"):
            sg.read_graph(tmp_path / name)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_graphs(kind):
    given = people(kind)
    given.add_node((0, 1), y=1, train_mask=True, pos=(0, 0))
    given.add_edges_from([("bo", (0, 1), {"weight": 2})] * 2)
    graph = as_graph(given)
    assert (graph.ids.tolist(), graph.directed) == (["ann", "bo", (0, 1)], given.is_directed())
    assert list(graph.features) == ["age", "city", "team"]
    assert_array_equal(graph.adjacency.toarray(), nx.to_numpy_array(given))


def test_an_undirected_graph_is_given_no_direction():
    assert not sg.read_graph(people(), directed=True).directed
    assert not sg.read_graph(people(nx.DiGraph), directed=False).directed


def test_pyg_graphs():
    pytest.importorskip("torch_geometric")
    import torch
    from torch_geometric.data import Batch, Data, InMemoryDataset

    pairs = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    data = Data(torch.eye(4), pairs, torch.tensor([5.0, 5, 7, 7]), y=torch.arange(4))
    data.edge_weight, data.train_mask = torch.tensor([2.0, 2, 1, 1]), torch.ones(4)
    graph = as_graph(data)
    assert str(graph) == "4 nodes, 2 weighted undirected edges, 4 features"
    assert graph.labels.tolist() == [0, 1, 2, 3]
    assert graph.edges.features.to_numpy().tolist() == [[5], [7]]
    assert as_graph(Data(edge_index=pairs[:, :3], num_nodes=3)).directed

    many = [Data(torch.ones(n, 1), pairs[:, : 2 * n - 2], y=torch.tensor([n])) for n in (3, 1, 2)]
    stored = InMemoryDataset()
    stored.data, stored.slices = stored.collate(many)
    for graphs in map(sg.read_graphs, (many, Batch.from_data_list(many), stored)):
        assert [(graph.n_nodes, graph.n_edges) for graph in graphs] == [(3, 2), (1, 0), (2, 1)]
        assert (graphs.labels.tolist(), graphs.nodes.features.shape) == ([3, 1, 2], (6, 1))
    assert not as_graph(stored[:1]).is_collection


def test_anndata():
    anndata = pytest.importorskip("anndata")

    cells = anndata.AnnData(np.eye(3), pd.DataFrame({"leiden": [0, 0, 1]}, list("abc")))
    with pytest.raises(sg.InputError, match="connectivities"):
        as_graph(cells)
    cells.obsp["distances"], cells.obsp["connectivities"] = map(
        sparse.csr_matrix, (np.ones((3, 3)), PATH)
    )
    graph = as_graph(cells)
    assert graph.ids.tolist() == list("abc")
    assert_array_equal(graph.adjacency.toarray(), PATH)
    assert_array_equal(graph.features, np.eye(3))


def test_a_plain_table_imports_no_other_graph_library(write):
    script = "import sys, selfgraph as sg; sg.read_graph(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, write("a,b\n")], text=True)
    assert not {"networkx", "rdkit", "polars", "anndata", "torch"} & set(loaded.split())
