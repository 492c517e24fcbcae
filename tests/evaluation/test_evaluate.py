"""`evaluate`: labels as users have them, and the score that each must get."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.io import write_vectors

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZE = 120
RANDOM = np.random.default_rng(0)
GROUP = np.repeat([0, 1, 2], [60, 40, 20])
VECTORS = (np.eye(8)[GROUP] * 8 + RANDOM.normal(size=(SIZE, 8))).astype(np.float32)
NAMES = np.array(["red", "green", "blue"])[GROUP]
FRAME = pd.DataFrame(VECTORS).rename_axis("id")
MARKS = VECTORS[:, 3:6] > 0
TABLE = pd.DataFrame({"id": np.arange(SIZE), "age": RANDOM.integers(90, size=SIZE), "hue": NAMES})


def scores(*arguments, **options):
    return sg.evaluate(*arguments, seeds=2, **options).set_index("metric")


def said(result):
    return " ".join(result.attrs["notes"])


@pytest.fixture
def file(tmp_path):
    write_vectors(tmp_path / "v.parquet", np.arange(SIZE), VECTORS, {"feature_columns": ["age"]})
    return tmp_path / "v.parquet"


def test_classes_are_scored_beside_the_commonest_one():
    result = scores(VECTORS, NAMES)
    assert result.loc["accuracy", ["task", "score", "trivial"]].tolist() == [
        "classification",
        100,
        50,
    ]
    assert scores(VECTORS, RANDOM.permutation(NAMES))["score"]["accuracy"] < 62


def test_two_classes_get_a_roc_auc():
    assert scores(VECTORS, GROUP == 2).loc["roc_auc", ["score", "trivial"]].tolist() == [100, 50]


def test_a_quantity_is_regressed_in_its_own_unit():
    values = 1e6 + 1000 * VECTORS[:, 4].astype(float)
    result = scores(VECTORS, values)
    assert result["score"]["r2"] > 99
    assert result["trivial"]["r2"] < 0.01
    assert result["score"]["mae"] < 50 < 600 < result["trivial"]["mae"] < 1000


def test_clustering():
    result = scores(VECTORS, NAMES, task="clustering")
    assert result.loc[["nmi", "ari"], "score"].tolist() == pytest.approx([100, 100])
    assert result["trivial"]["nmi"] < 10
    assert scores(np.ones((SIZE, 2)), NAMES, task="clustering")["score"]["nmi"] == 0


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (np.arange(SIZE) % 22, "classification"),
        (18 + np.arange(SIZE) % 50, "regression"),
        (GROUP + 0.5, "regression"),
        (np.where(GROUP, -1.0, 1.0), "classification"),
        (np.array(["Paris, France", "Lyon, France", "Rome, Italy"])[GROUP], "classification"),
        (np.array(["a", "b", "a|b"])[GROUP], "multi-label"),
    ],
)
def test_the_task_is_inferred(values, task):
    assert set(scores(VECTORS, values)["task"]) == {task}


def test_the_task_can_be_overridden():
    assert set(scores(VECTORS, GROUP, task="regression")["task"]) == {"regression"}
    with pytest.raises(sg.InputError, match="needs finite numbers"):
        scores(VECTORS, NAMES, task="regression")


def test_each_form_of_several_labels_scores_the_same(write, tmp_path):
    marks = MARKS | ~MARKS.any(axis=1, keepdims=True)
    tags = [np.array(["a", "b", "c"])[row].tolist() for row in marks]
    lists = pd.DataFrame({"id": range(SIZE), "tags": tags})
    lists.to_parquet(tmp_path / "tags.parquet")
    joined = lists.assign(tags=lists["tags"].str.join(";"))
    flags = pd.DataFrame(marks, columns=["a", "b", "c"]).rename_axis("id")
    wanted = scores(VECTORS, marks)
    assert wanted["score"]["roc_auc"] > 75
    assert wanted["trivial"]["roc_auc"] == 50
    for result in [
        scores(VECTORS, tags),
        scores(VECTORS, sparse.csr_array(marks)),
        scores(FRAME, tmp_path / "tags.parquet"),
        scores(FRAME, write(lists.to_csv(index=False), "lists.csv")),
        scores(FRAME, write(joined.to_csv(index=False), "joined.csv")),
        scores(FRAME, write(flags.to_csv(), "flags.csv"), ["a", "b", "c"]),
        scores(FRAME, lists.explode("tags"), "tags", task="multi-label"),
    ]:
        pd.testing.assert_series_equal(result["score"], wanted["score"])


def test_columns_that_are_not_flags_are_scored_one_by_one():
    result = sg.evaluate(FRAME, TABLE, ["hue", "age"], seeds=1)
    assert dict(zip(result["label"], result["task"], strict=True)) == {
        "hue": "classification",
        "age": "regression",
    }


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv(index=False),
        lambda table: table.sample(frac=1, random_state=0).to_csv(sep=";"),
        lambda table: "Our customers\n\n" + table.rename(columns=str.upper).to_csv(index=False),
        lambda table: table.rename(columns={"id": "customer"}).to_csv(index=False),
        lambda table: pd.concat([table, table]).to_csv(index=False),
        lambda table: table.to_csv(index=False).replace("red", "Red ", 9),
    ],
)
def test_labels_are_matched_by_id_however_they_were_saved(save, write):
    noisy = TABLE.assign(hue=np.where(np.arange(SIZE) % 5, NAMES, "red"))
    by_text = pd.DataFrame(VECTORS, TABLE["id"].astype(str))
    result = scores(by_text, write(save(noisy), "labels.csv"), "hue")
    pd.testing.assert_series_equal(result["score"], scores(FRAME, noisy, "hue")["score"])


def test_a_file_without_a_header_or_without_ids(write, file):
    pairs = write(TABLE[["id", "hue"]][::-1].to_csv(sep=" ", header=False, index=False), "a.txt")
    alone = write(TABLE["hue"].to_csv(index=False), "b.csv")
    for result in (scores(file, pairs), scores(file, alone, "hue")):
        assert result["score"]["accuracy"] == 100
        assert "on 120 vectors" in said(result)
    with pytest.raises(sg.InputError, match="no column of ids"):
        scores(file, write(TABLE["hue"][1:].to_csv(index=False), "c.csv"), "hue")


@pytest.mark.parametrize("flagged", [False, True])
def test_the_first_of_labels_in_the_vectors_order_is_no_header(write, file, flagged):
    table = pd.DataFrame({"hue": NAMES, "flag": GROUP % 2}).iloc[:, : 1 + flagged]
    result = scores(file, write(table.to_csv(header=False, index=False)), 0)
    assert result["score"]["accuracy"] == 100
    assert "3 classes, on 120 vectors" in said(result)


def test_gaps_strangers_and_rare_classes_are_counted(write, file):
    table = TABLE[10:].assign(hue=["", "NA", "pink", *NAMES[13:]])
    result = scores(file, write(table.to_csv(index=False) + "900,1,red\n901,1,red\n"), "hue")
    assert "2 ids without a vector" in said(result)
    assert "4 classes, on 108 vectors; the other 12 have no label" in said(result)
    assert "1 of the classes ('pink')" in said(result)


@pytest.mark.parametrize("level", ["node", "graph"])
@pytest.mark.parametrize("rows", [[0, 1, 60], [0, 1, 60, 61], [0, 1, 2, 60, 61, 62, 100]])
def test_tiny_sets_get_a_score(rows, level):
    assert scores(VECTORS[rows], NAMES[rows], level=level)["score"]["accuracy"] == 100


def test_a_graphs_labels_are_matched_by_id():
    graph = sg.Graph(sparse.eye_array(SIZE), ids=[f"n{n}" for n in range(SIZE)], labels=NAMES)
    for vectors in (VECTORS, pd.DataFrame(VECTORS, graph.ids)[::-1]):
        assert scores(vectors, graph)["score"]["accuracy"] == 100


def test_a_matlab_files_matrix_of_labels(file, tmp_path):
    group = sparse.csc_array(MARKS * 1.0)
    savemat(tmp_path / "g.mat", {"network": sparse.eye_array(SIZE, k=1).tocsc(), "group": group})
    pd.testing.assert_frame_equal(scores(file, tmp_path / "g.mat", "group"), scores(VECTORS, MARKS))


def test_molecules_are_matched_by_row_though_a_column_counts_them_from_one(file):
    table = pd.DataFrame({"num": np.arange(SIZE) + 1, "smiles": "CCO", "odd": MARKS[:, 0]})
    assert scores(file, table, "odd")["score"]["roc_auc"] > 90


def test_a_feature_that_is_read_again_as_the_graphs_label_is_refused(file):
    edges = pd.DataFrame({"source": [0, 1], "target": [1, 2]})
    assert len(scores(file, sg.read_graph(edges, nodes=TABLE, label="hue")))
    with pytest.raises(sg.InputError, match="'age' as a feature"):
        scores(file, sg.read_graph(edges, nodes=TABLE, label="age"))


def test_a_graphs_labels_are_chosen_and_refused_by_name(file):
    edges = pd.DataFrame({"source": [0, 1], "target": [1, 2]})
    graph = sg.read_graph(edges, nodes=TABLE, label=["age", "hue"])
    assert set(scores(file, graph, "HUE")["label"]) == {"hue"}
    with pytest.raises(sg.InputError, match="'age' as a feature"):
        scores(file, graph, "age")
    with pytest.raises(sg.InputError, match="no label 'size'"):
        scores(file, graph, "size")


def test_nodes_and_graphs_are_not_matched_though_their_numbers_are(tmp_path):
    nodes = sg.Graph(sparse.eye_array(SIZE), labels=NAMES)
    graphs = sg.Collection(nodes, [2] * 60, labels=np.arange(60) % 2)
    for level in ("node", "graph"):
        write_vectors(tmp_path / f"{level}.npz", np.arange(SIZE), VECTORS, {"level": level})
    assert scores(tmp_path / "node.npz", graphs)["score"]["accuracy"] == 100
    with pytest.raises(sg.InputError, match="labels are of nodes"):
        scores(tmp_path / "graph.npz", nodes)


@pytest.mark.parametrize("suffix", ["parquet", "npz", "csv", "txt"])
def test_what_embed_wrote_is_never_scored_on_a_feature_in_silence(suffix, tmp_path, capsys):
    nodes, vectors, folder = EXAMPLES / "nodes.csv", tmp_path / f"v.{suffix}", tmp_path / "prepared"
    inputs = [EXAMPLES / "edges.csv", "--nodes", nodes]

    def run(*arguments):
        return main([*map(str, arguments)]), capsys.readouterr().err

    run("prepare", *inputs, "--label", "segment", "-o", folder)
    for given, leaks in [(inputs, True), ([folder], False)]:
        assert run("embed", *given, "--dim", 8, "--set", "epochs=1", "-o", vectors)[0] == 0
        for labels in ([nodes, "--label", "segment"], [folder], [folder, "--label", "segment"]):
            status, told = run("evaluate", vectors, "--seeds", 1, "--labels", *labels)
            if suffix in ("csv", "txt"):
                assert (status, "Could not check" in told) == (0, True)
            else:
                assert (status, "'segment' as a feature" in told) == (2 * leaks, leaks)
                assert "Could not check" not in told


def test_whole_graphs_get_the_svm():
    graphs = sg.Collection.of([sg.Graph([[0]])] * SIZE, labels=GROUP)
    result = sg.evaluate(VECTORS, graphs, seeds=1)
    assert "SVM" in said(result)
    assert result.loc[0, ["metric", "score", "trivial"]].tolist() == ["accuracy", 100, 50]


def test_a_column_that_was_a_feature_is_refused(file):
    frame = pd.DataFrame(VECTORS)
    frame.attrs["feature_columns"] = ["Age"]
    for arguments in [(file, TABLE, "AGE"), (file, TABLE, 1), (frame, TABLE["age"])]:
        with pytest.raises(sg.InputError, match="'age' as a feature"):
            scores(*arguments)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (NAMES[1:], "120 vectors but 119 labels"),
        (["a"] * SIZE, "the same one"),
        ([f"name {n}" for n in range(SIZE)], "too many for classes"),
        (TABLE, "Name the label"),
        (TABLE[["id", "hue"]].assign(id=TABLE["id"] + 500), "shares no id"),
        (pd.DataFrame({"who": TABLE["id"] + 500, "hue": NAMES}), "shares no id"),
        (pd.DataFrame({"id": [0, 0, 1], "hue": ["a", "b", "a"]}), "different labels"),
    ],
)
def test_labels_that_cannot_be_scored_are_refused(labels, message):
    with pytest.raises(sg.InputError, match=message):
        scores(FRAME, labels)


def test_the_command(file, write, capsys):
    command = ["evaluate", str(file), "--labels", str(write(TABLE.to_csv(index=False)))]
    assert main([*command, "--label", "hue"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == (
        ["hue", "accuracy", "100.0", "±", "0.0", "50.0"]
    )
    assert main([*command, "--label", "hue", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"][0]["score"] == 100
    assert main([*command, "--label", "age"]) == 2
