import json
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem

import selfgraph as sg
from selfgraph.io import as_graph, read

GRAPHS = [
    nx.convert_node_labels_to_integers(nx.lollipop_graph(3 + n % 4, 1 + n // 4)) for n in range(20)
]
EDGES = pd.DataFrame(
    [(n, *edge) for n, graph in enumerate(GRAPHS) for edge in graph.edges],
    columns=["graph_id", "u", "v"],
)


def embedded(graphs):
    return sg.DGI(dim=8, epochs=2, random_state=0).fit_transform(graphs)


def test_every_form_of_a_collection_gives_the_same_rows(tmp_path, write):
    for folder in ("files", "lists"):
        (tmp_path / folder).mkdir()
        write("About these graphs", f"{folder}/README.txt")
    for n, graph in enumerate(GRAPHS):
        nx.write_graphml(graph, tmp_path / "files" / f"{n}.graphml")
        nx.write_edgelist(graph, tmp_path / "lists" / f"{n}.txt", data=False)
    lists = [list(graph.edges) for graph in GRAPHS]
    sources = [
        EDGES,
        write(EDGES.sort_values("u", kind="stable").to_csv(index=False)),
        write(json.dumps(dict(enumerate(lists))), "map.json"),
        write(json.dumps(lists), "list.json"),
        tmp_path / "files",
        tmp_path / "lists",
    ]
    model = sg.DGI(dim=8, epochs=2, random_state=0)
    expected = model.fit_transform(GRAPHS)
    for graphs in map(read, sources):
        assert graphs.ids.tolist() == list(range(20))
        assert_allclose(model.transform(graphs), expected, atol=1e-4)


TWO = "day,source,target,kind\nmon,a,b,x\ntue,b,c,y\nmon,b,c,x\n"


def test_a_graph_column_can_be_named_and_hold_labels(write):
    graphs = sg.read_graphs(write(TWO), graph_column="day", label="kind")
    assert (graphs.ids.tolist(), graphs.labels.tolist()) == (["mon", "tue"], ["x", "y"])
    assert graphs.nodes.ids.tolist() == ["mon:a", "mon:b", "mon:c", "tue:b", "tue:c"]
    with pytest.raises(sg.InputError, match="line 5, has another 'kind'"):
        sg.read_graphs(write(TWO + "tue,a,b,x\n"), graph_column="day", label="kind")
    assert sg.read_graph(write(TWO.replace("day", "graph"))).n_nodes == 3


def test_a_node_table_describes_one_graphs_nodes_or_every_graphs(write):
    shared = write("id,age\nc,3\nb,2\nz,9\n", "nodes.csv")
    graphs = sg.read_graphs(write(TWO), shared, graph_column="day")
    assert_array_equal(graphs.nodes.features["age"], [np.nan, 2, 3, 2, 3])
    assert "1 id in the node table only" in " ".join(graphs.nodes.notes)
    own = write("day,who,age\ntue,c,3\nmon,c,4\nwed,c,5\ntue,b,6\n", "nodes.csv")
    graphs = sg.read_graphs(write(TWO), own, graph_column="day")
    assert (graphs.ids.tolist(), graphs.sizes.tolist()) == (["tue", "mon", "wed"], [2, 3, 1])
    assert_array_equal(graphs.nodes.features, [[3], [6], [4], [np.nan], [np.nan], [5]])


def test_labels_from_a_second_table_and_graphs_without_edges(write):
    path = write('{"a": [], "b": [[0, 1]], "c": [[0, 1], [1, 2]]}', "graphs.json")
    labels = write("id,toxic\nc,1\nb,0\nd,1\n", "labels.csv")
    graphs = sg.read_graphs(path, graph_table=labels)
    assert (graphs.sizes.tolist(), graphs.nodes.features) == ([0, 2, 3], None)
    assert_array_equal(graphs.labels, [np.nan, 0, 1])
    with pytest.raises(sg.InputError, match=r"`nodes=` does not apply.*`graph_table=`"):
        sg.read_graphs(path, labels)


def test_a_graphs_label_is_no_feature_where_the_nodes_repeat_it(write):
    nodes = write("id,kind,age\na,x,1\nb,x,2\nc,y,3\n", "nodes.csv")
    graphs = sg.read_graphs(write(TWO), nodes, graph_column="day", label="kind")
    assert list(graphs.nodes.features) == ["age"]


def test_a_column_is_judged_on_all_the_graphs():
    first, second = nx.path_graph(2), nx.path_graph(1)
    nx.set_node_attributes(first, "12", "code")
    second.add_node(0, code="007", age=3)
    features = as_graph([first, nx.Graph(), second]).features
    assert features["code"].tolist() == ["12", "12", "007"]
    assert_array_equal(features["age"], [np.nan, np.nan, 3])


def molecules(*smiles):
    return sg.read_graphs(pd.DataFrame({"smiles": smiles}))


def test_atoms_and_bonds_have_columns():
    nodes = molecules("[H]OC(=O)c1cc[nH+]cc1").nodes
    assert nodes.features.dtypes.tolist() == ["category"] * 13 + ["float32"] * 4
    assert nodes.features.iloc[0, :7].tolist() == ["O", 1, 0, "SP2", "no", "no", 1]
    assert nodes.features.iloc[6, :7].tolist() == ["N", 1, 1, "SP2", "yes", "yes", 2]
    bonds = nodes.edges.features["bond_type"].value_counts().to_dict()
    assert bonds == {"aromatic": 6, "single": 2, "double": 1}


def test_vectors_follow_the_chemistry_and_not_the_spelling():
    smiles = ["C", "O", "[Na+].[Cl-]", "CCO", "OCC", "C1CCCCC1", "c1ccccc1", "C1=CC=CC=C1"]
    vectors = embedded(molecules(*smiles))
    alike = np.isclose(vectors[:, None], vectors, atol=1e-4).all(axis=2)
    assert np.argwhere(np.triu(alike, 1)).tolist() == [[3, 4], [6, 7]]
    assert np.isfinite(vectors).all()


def test_a_bad_row_is_named_and_the_rest_keep_their_ids(write):
    rows = [f"m{n},{'C' * (n + 1)},{n % 2},{n}" for n in range(100)]
    rows.insert(40, "broken,C1CC,1,0")
    path = write("\n".join(["Name,SMILES,active,mass", *rows]))
    graphs = sg.read_graphs(path)
    assert graphs.ids.tolist() == [f"m{n}" for n in range(100)]
    assert graphs.sizes.tolist() == list(range(1, 101))
    assert "line 42 ('C1CC')" in " ".join(graphs.nodes.notes)
    assert all(name.startswith("atom_") for name in graphs.nodes.features)
    graphs = sg.read_graphs(path, label="active", keep="mass")
    assert (graphs[41].features["mass"].tolist(), graphs.labels[41]) == ([41] * 42, 1)
    assert molecules("C", None, "?", "N").ids.tolist() == [0, 3]


def test_other_files_of_molecules(write, tmp_path):
    smiles = {"ethanol": "CCO", "pyridine": "c1ccncc1"}
    with Chem.SDWriter(tmp_path / "a.sdf") as file:
        for name, text in smiles.items():
            molecule = Chem.AddHs(Chem.MolFromSmiles(text))
            molecule.SetProp("_Name", name)
            molecule.SetProp("toxic", "1")
            file.write(molecule)
    lines = "".join(f"{text} {name}\n" for name, text in smiles.items())
    expected = molecules(*smiles.values()).nodes
    for graphs in (
        sg.read_graphs(tmp_path / "a.sdf", label="toxic"),
        sg.read_graphs(write(lines, "a.smi")),
        sg.read_graphs(write("structure name\n" + lines), smiles="structure"),
    ):
        assert graphs.ids.tolist() == list(smiles)
        pd.testing.assert_frame_equal(graphs.nodes.features, expected.features)
        assert (graphs.nodes.adjacency != expected.adjacency).nnz == 0


def test_a_missing_rdkit_gets_one_sentence(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem", None)
    with pytest.raises(sg.InputError, match=r"pip install '\.\[chem\]'"):
        molecules("C")


FOLDERS = {
    "one header": ["u,v,weight\n1,2,3\n2,7,1\n", "u,v,weight\n\n7,1,2"],
    "bare numbers": ["1 2 3\r\n2 7 1\r\n", "7 1 2\r\n"],
    "two headers": ["source,target,weight\n1,2,3\n2,7,1\n", "weight,source,target\n2,7,1\n"],
    "two separators": ["1,2,3\n2,7,1\n", "7;1;2\n"],
    "a header in one": ["1,2,3\n2,7,1\n", "source,target,weight\n7,1,2\n"],
    "titles": [f"A,B,C\nsource,target,weight\n{rows}" for rows in ("1,2,3\n2,7,1\n", "7,1,2\n")],
}


@pytest.mark.parametrize("texts", FOLDERS.values(), ids=FOLDERS)
def test_a_folders_edge_lists_may_be_alike_or_differ(tmp_path, write, texts):
    for number, text in enumerate(texts):
        write(text, f"{number}.txt")
    first, second = (graph.adjacency.toarray() for graph in sg.read_graphs(tmp_path))
    assert_array_equal(first, [[0, 3, 0], [3, 0, 1], [0, 1, 0]])
    assert_array_equal(second, [[0, 2], [2, 0]])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1,2,1\n", "1,2,1\n3,4,1e999\n"], r"1\.csv, line 2, has the weight '1e999'"),
        (["u,v\n1,2\n", "u,v\n"], r"1\.csv"),
        (["0,1,1\n1,0,0\n1,0,0\n"] * 2, "may be an adjacency matrix"),
    ],
)
def test_a_fault_in_a_folder_is_found_in_its_own_file(tmp_path, write, texts, message):
    for number, text in enumerate(texts):
        write(text.replace("u,v", "source,target"), f"{number}.csv")
    with pytest.raises(sg.InputError, match=message):
        sg.read_graphs(tmp_path)


def test_each_graph_of_a_list_may_spell_its_weight_its_own_way():
    graphs = [nx.Graph([(0, 1, more)]) for more in ({"weight": 2}, {"Weight": 3}, {})]
    assert sg.read_graphs(graphs).nodes.adjacency.data.tolist() == [2, 2, 3, 3, 1, 1]


@pytest.mark.parametrize(
    ("row", "ids"),
    [("{0}", [0, 1, 2]), ("{0},m{1}", ["m0", "m1", "m2"]), ("{0};0.{1}5", [0, 1, 2])],
)
def test_smiles_without_a_header_are_known_by_their_spelling(write, row, ids):
    cells = ["CCO", "c1ccccc1", "CC(=O)[O-]"]
    graphs = read(write("\n".join(row.format(cell, n) for n, cell in enumerate(cells))))
    assert (graphs.sizes.tolist(), graphs.ids.tolist()) == ([3, 6, 4], ids)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "CC=O,C(C)O\nC=C,CC=O\n",
            "CC=O,p53\nCC=O,egfr\nC=C,p53\n",
            "C1,x\nN2,y\nB12,x\nNOS3,y\n",
        ),
        *("C=C,CC=C\nC=C,OC=C\nC=C,NC=C\n", "C#,net\nF#,net\nC,unix\n", "[a-1],x\n[a-2],x\n"),
    ],
)
def test_edges_among_molecules_or_codes_stay_edges(write, text):
    assert read(write(text)).n_edges == text.count("\n")


DRAWN = ["CC=O", "c1ccccc1", "CC(=O)[O-]"]


@pytest.mark.parametrize(
    ("header", "row"),
    [("Structure", "{0}"), ("Compound,Structure", "m{1},{0}"), ("a,b2,Mol", "x{1},{1}.5,{0}")],
)
def test_smiles_under_any_header_are_known_by_their_spelling(write, header, row):
    rows = [row.format(cell, n) for n, cell in enumerate(DRAWN)]
    graphs = read(write("\n".join([header, *rows])))
    assert (graphs.sizes.tolist(), graphs.ids.tolist()) == ([3, 6, 4], [0, 1, 2])
    assert "left out 1 row" not in " ".join(graphs.nodes.notes)


def test_smiles_that_may_be_ends_are_edges_only_if_named_so():
    table = pd.DataFrame({"a1": DRAWN, "assay": ["p53", "egfr", "p53"]})
    assert read(table.set_axis(["source", "target"], axis=1)).n_edges == 3
    assert read(table.set_axis(["from_thing", "to_thing"], axis=1)).n_edges == 3
    assert read(table, source="a1", target="assay").n_edges == 3
    for unclear in (pd.concat([table] * 2), table.assign(scaffold=DRAWN)):
        with pytest.raises(sg.InputError, match=r"`smiles=`, or .* `source=`"):
            read(unclear)


def test_a_list_or_series_of_molecules():
    given = [Chem.MolFromSmiles(cell, sanitize=False) for cell in DRAWN]
    for items in (DRAWN, np.array(DRAWN), pd.Series(DRAWN), given):
        graphs = sg.read_graphs(items)
        assert graphs.ids.tolist() == [0, 1, 2]
        pd.testing.assert_frame_equal(graphs.nodes.features, molecules(*DRAWN).nodes.features)
    assert given[0].NeedsUpdatePropertyCache()
    assert sg.read_graphs(pd.Series(["C", None, "N"], list("abc"))).ids.tolist() == ["a", "c"]
    assert sg.read_graphs([None, *given]).ids.tolist() == [1, 2, 3]
