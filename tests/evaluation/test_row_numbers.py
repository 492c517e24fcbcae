"""Row numbers and real ids are never taken for one another."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.graph import Embeddings
from selfgraph.io import read, write_embeddings

SIZE = 60
RANDOM = np.random.default_rng(0)
LENGTHS = RANDOM.permutation(SIZE) + 1
COMPOUNDS = pd.DataFrame(
    {"ID": np.arange(SIZE) + 1, "smiles": ["C" * n for n in LENGTHS], "length": LENGTHS}
)
ORDER = RANDOM.permutation(SIZE)
GRAPH = sg.Graph(np.eye(SIZE), ids=ORDER, labels=ORDER % 3)
MATRIX = np.eye(3)[GRAPH.labels]
FRAME = pd.DataFrame(MATRIX, GRAPH.ids)
KINDS = pd.DataFrame({"id": range(SIZE), "kind": np.arange(SIZE) % 3})


def score(*arguments):
    return sg.evaluate(*arguments, seeds=1)["score"][0]


def save_sizes(graphs, path):
    """Vectors that predict a chain's length if, and only if, they meet their own labels."""
    index = graphs.graph.items().index
    write_embeddings(path, Embeddings(index, np.stack([graphs.sizes, -graphs.sizes], axis=1)))
    return path


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("name", ["ID", "Compound ID"])
@pytest.mark.parametrize(
    ("prefix", "again", "last"), [("", "5", "5#2"), ("M", "M5", "M5#2"), ("", "", "#1")]
)
def test_a_replicate_or_a_blank_costs_no_molecule_its_id(
    write, tmp_path, suffix, name, prefix, again, last
):
    table = COMPOUNDS.assign(ID=prefix + COMPOUNDS["ID"].astype(str)).rename(columns={"ID": name})
    path = write(table.to_csv(index=False) + f"{again},CCC,3\n")
    graphs = sg.read_graphs(path)
    assert graphs.ids.tolist() == [*table[name], last]
    assert read(path, schema=graphs.schema).ids.tolist() == graphs.ids.tolist()
    result = sg.evaluate(save_sizes(graphs, tmp_path / f"v.{suffix}"), path, "length", seeds=1)
    assert result["score"][0] > 99
    assert "on 61 vectors." in " ".join(result.attrs["notes"])


@pytest.mark.parametrize("suffix", ["parquet", "npz", "csv"])
def test_molecules_without_ids_meet_no_table_that_has_some(tmp_path, suffix):
    table = COMPOUNDS.drop(columns="ID")
    sg.io.prepare(sg.read_graphs(table), tmp_path / "prepared")
    file = save_sizes(read(tmp_path / "prepared"), tmp_path / f"v.{suffix}")
    assert score(file, table, "length") > 99
    assert score(file, COMPOUNDS.assign(ID=range(SIZE))[::-1], "length") > 99
    for labels in [COMPOUNDS, COMPOUNDS[["ID", "length"]][9 * (suffix != "csv") :]]:
        with pytest.raises(sg.InputError, match="counted from 0"):
            score(file, labels, "length")


def test_a_frame_of_vectors_knows_its_row_numbers():
    graphs = sg.read_graphs(COMPOUNDS["smiles"])
    frame = pd.DataFrame(np.stack([LENGTHS, -LENGTHS], axis=1), graphs.ids)
    assert score(frame, pd.Series(LENGTHS, graphs.ids)[9:]) > 99
    with pytest.raises(sg.InputError, match="counted from 0"):
        score(frame, COMPOUNDS[9:], "length")


def test_a_graph_table_and_compare_tell_row_numbers_from_ids(write):
    labels = COMPOUNDS[["ID", "length"]][:40]
    lists = write(json.dumps([[[0, 1]]] * SIZE), "graphs.json")
    for source in (COMPOUNDS[["smiles"]], lists, [nx.path_graph(2)] * SIZE):
        graphs = sg.read_graphs(source, graph_table=labels.assign(ID=range(40)))
        assert graphs.labels[:40].tolist() == LENGTHS[:40].tolist()
        with pytest.raises(sg.InputError, match="counted from 0"):
            sg.read_graphs(source, graph_table=labels)
        with pytest.raises(sg.InputError, match="counted from 0"):
            sg.compare(graphs, labels, "length")


def test_a_matrix_takes_its_graph_or_labels_in_its_order(write):
    in_order = pd.Series(GRAPH.labels)
    for labels in (GRAPH, GRAPH.labels, in_order, in_order.to_frame("kind")):
        assert score(MATRIX, labels) == 100
    assert score(FRAME, KINDS) == score(FRAME, dict(KINDS.to_numpy())) == 100
    assert score(FRAME, write(KINDS[["kind"]].to_csv()), "kind") == 100
    for labels in (in_order[:-1], pd.DataFrame({"kind": [*GRAPH.labels, 0]})):
        with pytest.raises(sg.InputError, match=r"60 vectors but|by position"):
            score(MATRIX, labels)


@pytest.mark.parametrize("vectors", [MATRIX, pd.DataFrame(MATRIX)])
def test_a_matrix_is_not_matched_with_ids(vectors, write):
    for labels in (KINDS, KINDS.set_index("id")["kind"], dict(KINDS.to_numpy())):
        with pytest.raises(sg.InputError, match=r"DataFrame\(vectors, graph.ids\)"):
            score(vectors, labels)
    for options in ({"ids": 5}, {"exclude": write("".join(f"{n},0\n" for n in range(SIZE)))}):
        with pytest.raises(sg.InputError, match="graph="):
            sg.similar(vectors, **options)
    assert (sg.similar(MATRIX, 5, graph=GRAPH)["neighbor"] % 3 == 2).all()


def test_labels_without_ids_are_not_matched_with_ids():
    for labels in (pd.Series(GRAPH.labels), pd.DataFrame({"kind": GRAPH.labels})):
        with pytest.raises(sg.InputError, match=r"only row numbers|no column of ids"):
            score(FRAME, labels)


def test_a_file_of_a_bare_matrix_is_refused(tmp_path):
    np.save(tmp_path / "v.npy", MATRIX)
    with pytest.raises(sg.InputError, match=r"without ids.*savez"):
        score(tmp_path / "v.npy", KINDS)


def test_the_report_finds_a_frames_rows_by_id(tmp_path):
    graph = sg.read_graph(nx.relabel_nodes(nx.path_graph(SIZE), dict(enumerate(ORDER.tolist()))))
    model = sg.DGI(dim=4, epochs=1, random_state=0)
    matrix = model.fit_transform(graph)
    sg.write_report(tmp_path / "a.html", graph, model, matrix)
    sg.write_report(tmp_path / "b.html", graph, model, pd.DataFrame(matrix, ORDER).sort_index())
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_atoms_are_named_after_their_molecule(write, tmp_path, capsys):
    path, out = write("id,smiles\nethanol,CCO\nbad,C1\namine,CN\n"), tmp_path / "v.parquet"
    settings = ["--dim", 4, "--set", "level=node", "--set", "epochs=1", "-o", out]
    sg.io.prepare(read(path), tmp_path / "prepared")
    for source in (path, tmp_path / "prepared"):
        assert not main([*map(str, ["embed", source, *settings, "--save-model", tmp_path / "m"])])
        ids = pd.read_parquet(out)["id"].tolist()
        assert ids == ["ethanol:0", "ethanol:1", "ethanol:2", "amine:0", "amine:1"]
    assert read(path)[1:].graph.items(of_graphs=False).index.ids.tolist() == ["amine:0", "amine:1"]
    assert main([*map(str, ["apply", tmp_path / "m", write("a,b\nb,c\n"), "-o", out])]) == 2
    assert "fitted on molecules" in capsys.readouterr().err


@pytest.mark.parametrize("separator", [",", ";"])
def test_the_nodes_of_separate_graphs_keep_their_ids(write, tmp_path, separator):
    write("7,3\n", "0.csv"), write(f"3{separator}9\n", "1.csv")
    graphs = [nx.Graph([(7, 3)]), nx.Graph([(3, 9)])]
    for source in (tmp_path, graphs, list(map(sg.read_graph, graphs))):
        ids = sg.read_graphs(source).graph.items(of_graphs=False).index.ids
        assert ids.tolist() == ["0:7", "0:3", "1:3", "1:9"]
