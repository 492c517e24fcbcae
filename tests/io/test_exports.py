"""Files as other programs write them."""

import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import selfgraph as sg

PAIRS = [("ann", "bo"), ("bo", "cy"), ("cy", "ann"), ("ann", "di")]
PEOPLE = ["ann", "bo", "cy", "di"]
EDGES = pd.DataFrame(PAIRS, columns=["source", "target"])


def table(header, row):
    return "\n".join([header, *(row.format(a=a, b=b, n=n + 1) for n, (a, b) in enumerate(PAIRS))])


def assert_the_pairs(graph):
    assert graph.ids.tolist() == PEOPLE
    assert (graph.adjacency != sg.read_graph(EDGES).adjacency).nnz == 0


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("user,friend", "{a},{b}"),
        ("person1,person2", "{a},{b}"),
        ("author_id,coauthor_id", "{a},{b}"),
        ("_c0,_c1", "{a},{b}"),
        ('"V1","V2"', '"{a}","{b}"'),
        ('"who" "whom"', '"{n}" "{a}" "{b}"'),
        ("who\twhom", "{n}\t{a}\t{b}"),
        (":START_ID(P),role,:END_ID(P),:TYPE", "{a},x,{b},KNOWS"),
        ("_type,_start,_end", "KNOWS,{a},{b}"),
        ("subject,predicate,object", "{a},knows,{b}"),
        ("", "{a} knows {b}"),
        ("when,who,whom", "2024-01-0{n},{a},{b}"),
        ("score,who,whom", "0.{n},{a},{b}"),
        ("payment,from_account,to_account,amount", "{n},{a},{b},5"),
        ("ride,bike,startStation,endStation", "r{n},b7,{a},{b}"),
        ("who,whom,valid_from,valid_to", "{a},{b},{n},2"),
    ],
)
def test_the_ends_are_found(write, header, row):
    assert_the_pairs(sg.read_graph(write(table(header, row))))


@pytest.mark.parametrize("text", ["n1,n2\nn3,n4\n", "start,end\nend,again\n"])
def test_ids_that_look_like_names_are_an_edge(write, text):
    assert sg.read_graph(write(text)).n_edges == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("deal,who,whom,sum", "d{n},{a},{b},5"), "'who' and 'whom' share more ids"),
        ("edge,u,v\n10,5,6\n20,5,7\n30,6,7\n", "'u' and 'v' share more ids"),
        ("0,1,1\n1,0,0\n1,0,0\n", "may be an adjacency matrix"),
        ("0 0 1 2 3\n1 2 2 3 4\n", "a row for each end"),
        ("from,to\n5,1e+05\n100000,7\n", "look like one node"),
        ("from,to\n5,1.23457E+17\n1.23457E+17,7\n", "lost digits"),
        ("a b {}\nb c {}\nc d {}\nd e\n", "line 4, is not two ids"),
    ],
)
def test_what_would_be_misread_is_refused(write, text, message):
    with pytest.raises(sg.InputError, match=message):
        sg.read_graph(write(text))


@pytest.mark.parametrize("delimiter", " ,\t")
def test_networkxs_edge_list_keeps_its_attributes(tmp_path, delimiter):
    graph = nx.Graph([("ann", "bo", {"weight": np.float64(2.5), "kind": "a, b"}), ("bo", "cy")])
    nx.write_edgelist(graph, tmp_path / "edges.txt", delimiter=delimiter)
    found = sg.read_graph(tmp_path / "edges.txt", edge_features="kind")
    assert found.adjacency.toarray()[1].tolist() == [2.5, 0, 1]
    assert found.edges.features["kind"].dropna().tolist() == ["a, b"]


def test_neo4js_typed_headers(write):
    edges = write(":START_ID,:END_ID,weight:float\n1,2,3\n2,3,1\n")
    nodes = write("age:int,person:ID,:LABEL\n3,1,A\n1,2,B\n2,3,A\n", "nodes.csv")
    graph = sg.read_graph(edges, nodes)
    assert (graph.ids.tolist(), graph.weighted) == ([1, 2, 3], True)
    assert (list(graph.features), graph.labels.tolist()) == (["age:int"], ["A", "B", "A"])


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".json"])
def test_a_folder_of_parts_is_one_table(tmp_path, suffix):
    (tmp_path / "_SUCCESS").touch()
    for number, rows in enumerate([slice(3), slice(0), slice(3, 4)]):
        part = EDGES[rows].set_axis(["payer", "payee"], axis=1)
        lines = part.to_json(orient="records", lines=True)
        data = (lines if suffix == ".json" else part.to_csv(index=False)).encode()
        data = gzip.compress(data) if suffix.endswith("gz") else data
        (tmp_path / f"part-0000{number}-c000{suffix}").write_bytes(data)
    assert_the_pairs(sg.read_graph(tmp_path))


def test_feather_and_a_list_of_pairs(tmp_path):
    EDGES.to_feather(tmp_path / "edges.feather")
    assert_the_pairs(sg.read_graph(tmp_path / "edges.feather"))
    assert_the_pairs(sg.read_graph(PAIRS))


def test_a_row_of_totals_is_no_node_unless_it_has_edges(write):
    nodes = write("id,sales\n1,5\n2,7\nTotal,12\n", "nodes.csv")
    graph = sg.read_graph(write("source,target,weight\n1,2,4\nTotal,,4\n"), nodes)
    assert graph.ids.tolist() == [1, 2]
    assert sum("left out its last row, 'Total'" in note for note in graph.notes) == 2
    graph = sg.read_graph(write("source,target\n1,2\nTotal,1\n"), nodes)
    assert (graph.n_edges, graph.features["sales"].tolist()) == (2, [5, 7, 12])


def test_a_y_without_an_x_is_a_label():
    nodes = pd.DataFrame({"id": PEOPLE, "age": [3, 4, 4, 9], "y": [0, 1, 0, 1]})
    assert list(sg.read_graph(EDGES, nodes.assign(class_name="a", y_true=1)).features) == ["age"]
    assert list(sg.read_graph(EDGES, nodes.assign(x=1)).features) == ["age", "y", "x"]


def test_names_in_a_smi_file_may_hold_blanks(write):
    path = write("CCO ethanol\nCC(=O)O acetic acid\nO water\n", "few.smi")
    assert sg.read_graphs(path).ids.tolist() == ["ethanol", "acetic acid", "water"]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_an_sdf_file_that_an_editor_has_saved(write, ending):
    text = "ethanol " + Chem.MolToMolBlock(Chem.MolFromSmiles("CCO")) + "$$$$\n"
    molecules = sg.read_graphs(write(f"\ufeff{text}\n\n".replace("\n", ending), "one.sdf"))
    assert molecules.ids.tolist() == ["ethanol"]
    assert not any("cannot read" in note for note in molecules.nodes.notes)
    with pytest.raises(sg.InputError, match="line 1, is not UTF-8"):
        sg.read_graphs(write(f"m\xe9{text}".encode("latin-1"), "one.sdf"))


def test_gexf_under_the_final_name_of_its_version(write):
    text = "\n".join(nx.generate_gexf(nx.Graph(PAIRS), version="1.2draft"))
    text = text.replace("www.gexf.net/1.2draft", "gexf.net/1.2")
    assert_the_pairs(sg.read_graph(write(text, "people.gexf")))
