"""`similar`: exact neighbours, whatever the tiles."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from graphs import from_edges, random_graph
from sklearn.metrics.pairwise import cosine_similarity

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.evaluation.common import approximate, nearest
from selfgraph.io import write_vectors

IDS = np.array(["ann", "=1+1", "7", "Zürich"], object)
VECTORS = np.array([[1, 0], [4, 1], [1, 1], [-1, 0]], np.float32)


@pytest.fixture
def file(tmp_path):
    write_vectors(tmp_path / "v.csv", IDS, VECTORS)
    return str(tmp_path / "v.csv")


@pytest.mark.parametrize("excluding", [False, True])
def test_tiles_give_the_dense_answer(excluding):
    graph = random_graph(30)
    cosines = cosine_similarity(graph.features) - 9 * np.eye(30)
    cosines -= 9 * excluding * graph.adjacency.toarray()
    table = sg.similar(graph.features, top=5, exclude=graph if excluding else None)
    excluded = graph.adjacency if excluding else None
    in_tiles = nearest.nearest(graph.features, np.arange(30), 5, excluded, tile=(7, 24))[0]
    np.testing.assert_array_equal(table["neighbor"], in_tiles.ravel())
    np.testing.assert_array_equal(table["neighbor"], np.argsort(-cosines)[:, :5].ravel())
    np.testing.assert_allclose(table["similarity"], -np.sort(-cosines)[:, :5].ravel(), atol=1e-6)


def test_similar_and_evaluate_do_not_load_torch(file, write):
    labels = write("id,kind\nann,a\n=1+1,a\n7,b\nZürich,b\n")
    commands = [["similar", file, "ann"], ["evaluate", file, "--labels", str(labels)]]
    code = (
        f"import sys; from selfgraph.cli import main; assert not any(map(main, {commands})); "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_there_are_no_more_neighbours_than_other_rows(file):
    table = sg.similar(file, [7, "ann"], top=99)
    assert table["neighbor"].tolist() == ["=1+1", "ann", "Zürich", "=1+1", "7", "Zürich"]
    assert table["rank"].tolist() == [1, 2, 3] * 2


def test_a_tuple_can_be_one_id():
    graph = sg.Graph(np.eye(4), ids=[(0, 0), (0, 1), (1, 0), (1, 1)])
    assert sg.similar(VECTORS, (0, 0), top=1, graph=graph)["neighbor"].tolist() == [(0, 1)]


def test_a_row_of_zeros_is_like_nothing():
    assert sg.similar([[0, 0], [1, 1]])["similarity"].tolist() == [0, 0]


def test_an_unknown_id_gets_a_suggestion(file):
    with pytest.raises(sg.InputError, match="no vector for 'zurich'; the closest ids are 'Zürich'"):
        sg.similar(file, "zurich")


def test_the_command_leaves_out_linked_pairs(file, write, capsys):
    edges = str(write("source,target\n=1+1,ann\nbo,7\n"))
    assert main(["similar", file, "ann", "--top", "1", "--exclude", edges, "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["neighbors"][0]["neighbor"] == "7"
    assert "1 id without a vector" in printed.err
    assert main(["similar", file, "ann", "--top", "1", "--exclude", edges, "--directed"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == ["ann", "1", "=1+1", "0.9701"]


def test_a_table_of_all_keeps_formulas_as_text(file, tmp_path):
    for name in ("near.csv", "near.parquet"):
        assert main(["similar", file, "--top", "1", "-o", str(tmp_path / name)]) == 0
    assert pd.read_parquet(tmp_path / "near.parquet")["id"].tolist() == IDS.tolist()
    assert pd.read_csv(tmp_path / "near.csv")["neighbor"].tolist() == ["'=1+1", "ann", "'=1+1", "7"]
    assert main(["similar", file, "-o", file]) == 2


def test_many_ids_get_an_index_and_its_recall(monkeypatch):
    monkeypatch.setattr(approximate, "MIN_ROWS", 100)
    monkeypatch.setattr(approximate, "_ROWS_PER_EXPANSION", 1)
    vectors = np.random.default_rng(0).standard_normal((1500, 8))
    # Node 0 is linked to nearly all, so that the index cannot find it enough others.
    graph = from_edges(1500, [(0, n) for n in range(1, 1495)] + [(n, n + 1) for n in range(1499)])
    found, exact = (sg.similar(vectors, exclude=graph, exact=each) for each in (False, True))
    assert "true neighbours" in found.attrs["notes"][0]
    assert not exact.attrs["notes"]
    pd.testing.assert_frame_equal(found[["id", "rank"]], exact[["id", "rank"]])
    assert len(found.merge(exact, on=["id", "neighbor"])) > 0.95 * len(exact)
    assert not graph.adjacency[found["id"], found["neighbor"]].any()
    assert (found["id"] != found["neighbor"]).all()
