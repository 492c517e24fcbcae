"""Scaffold, group and time splits."""

import json
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.evaluation.checks.splits import Splitter, scaffolds

SHOP = np.repeat(np.arange(30), 6)
# The vectors tell the shops apart, which predicts the label only for shops that were trained on.
VECTORS = pd.DataFrame(np.eye(30)[SHOP]).rename_axis("id")
TABLE = pd.DataFrame(
    {
        "id": np.arange(len(SHOP)),
        "kind": np.array(["a", "b", "c"])[SHOP % 3],
        "shop": [f"shop {each}" for each in SHOP],
        "day": (pd.Timestamp("2020-01-20") + pd.to_timedelta(SHOP, "D")).strftime("%d/%m/%Y"),
    }
)
RINGS = [f"C1{'C' * size}{atom}1" for size, atom in product(range(1, 5), "CNOS")]
SMILES = [side + ring for ring in RINGS for side in ("C", "OC", "NCC")]
MOLECULES = pd.DataFrame({"smiles": SMILES, "size": [len(each) + 0.5 for each in SMILES]})
SHARES = np.array([0.6, 0.2, 0.2])


def accuracy(labels, label="kind", **options):
    table = sg.evaluate(VECTORS, labels, label, seeds=2, **options)
    return table.set_index("metric").loc["accuracy", "score"]


def notes(table):
    return " ".join(table.attrs["notes"])


def parts(splitter, seed=0):
    split = splitter.split(np.arange(len(splitter.keys)), SHARES, seed)
    return split.train, split.validation, split.test


@pytest.mark.parametrize("sizes", [[1, 1, 1], [90, 1, 1], [1, 1, 90], [40, *[2] * 30]])
@pytest.mark.parametrize("in_order", [False, True])
def test_groups_stay_whole_and_no_part_is_empty(sizes, in_order):
    keys = np.repeat(np.arange(len(sizes)), sizes)
    found = parts(Splitter(keys, "group", in_order))
    assert sorted(np.concatenate(found)) == [*range(len(keys))]
    for first, second in combinations(found, 2):
        assert len(first) * len(second) > 0
        assert {*keys[first]}.isdisjoint(keys[second])
        assert not in_order or keys[first].max() < keys[second].min()


def test_a_seed_changes_the_groups_and_keeps_the_shares():
    first, second = (parts(Splitter(SHOP, "shop"), seed) for seed in (0, 1))
    assert [*map(len, first)] == [*map(len, second)] == [108, 36, 36]
    assert first[2].tolist() != second[2].tolist()


def test_times_are_ordered_as_dates_and_not_as_text():
    assert Splitter.of("time", "day", TABLE["day"], len(SHOP)).keys.tolist() == SHOP.tolist()


@pytest.mark.parametrize(("split", "column"), [("group", "shop"), ("time", "day")])
def test_what_was_learned_by_heart_does_not_count(split, column, tmp_path):
    TABLE.to_csv(path := tmp_path / "labels.csv", index=False)
    graph = sg.Graph(sparse.eye_array(len(SHOP)), TABLE.drop(columns="id"), label=["kind", column])
    assert accuracy(TABLE) > 90
    for labels in TABLE, path, graph:
        assert accuracy(labels, split=split, split_column=column) < 50


def test_a_file_may_give_the_time_of_day(tmp_path):
    times = pd.Timestamp("2020-01-20 08:30") + pd.to_timedelta(SHOP, "h")
    TABLE.assign(day=times).to_csv(path := tmp_path / "labels.csv", index=False)
    options = {"split": "time", "split_column": "day"}
    assert accuracy(path, **options) == accuracy(TABLE, **options)


def test_a_graph_file_gives_the_column_as_one_more_label(tmp_path):
    networkx = pytest.importorskip("networkx")
    graph = networkx.path_graph(len(SHOP))
    networkx.set_node_attributes(graph, TABLE[["kind", "shop"]].to_dict("index"))
    networkx.write_graphml(graph, path := tmp_path / "shops.graphml")
    assert accuracy(path, split="group", split_column="shop") < 50


def test_numbered_groups_are_not_taken_for_ids():
    labels = TABLE[["kind"]].assign(shop=SHOP)
    table = sg.evaluate(VECTORS.to_numpy(), labels, "kind", split="group", split_column="shop")
    assert "from their row numbers" in notes(table)


def test_rows_without_a_group_are_left_out_and_the_group_may_be_a_feature():
    vectors = VECTORS.copy()
    vectors.attrs = {"feature_columns": ["shop"]}
    labels = TABLE.assign(shop=TABLE["shop"].mask(SHOP == 0))
    table = sg.evaluate(vectors, labels, "kind", split="group", split_column="shop")
    assert "Left out 6 labelled rows with no 'shop'" in notes(table)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (TABLE, dict(split="month"), "no split 'month'"),
        (TABLE, dict(split="group"), "needs `split_column=`"),
        (TABLE, dict(split_column="shop"), "needs `split='group'`"),
        (TABLE, dict(split="group", split_column="town"), "town"),
        (TABLE, dict(split="time", split_column="shop"), "dates or numbers"),
        (TABLE, dict(split="scaffold"), "needs molecules"),
        (TABLE, dict(split="scaffold", task="clustering"), "does not apply"),
        (TABLE.assign(shop=SHOP % 2), dict(split="group", split_column="shop"), "three different"),
        (TABLE["kind"], dict(split="group", split_column="shop"), "a table or a graph"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(labels, options, message):
    with pytest.raises(sg.InputError, match=message):
        accuracy(labels, **options)


def test_scaffolds_are_rings_and_their_linkers():
    pytest.importorskip("rdkit")
    found = [*scaffolds(["Cc1ccccc1", "c1ccccc1CCO", "CCO", "C1CC1C(C)(C)(C)C", "C1C", "Cn1cccc1"])]
    assert found == ["c1ccccc1", "c1ccccc1", "", "C1CC1", None, "c1cc[nH]c1"]


def test_molecules_are_split_by_scaffold_unless_there_are_few():
    pytest.importorskip("rdkit")
    vectors = np.random.default_rng(0).normal(size=(len(SMILES), 4))
    for labels in MOLECULES, sg.read_graphs(MOLECULES, label="size"):
        assert "split by scaffold" in notes(sg.evaluate(vectors, labels, "size"))
        assert "scaffold" not in notes(sg.evaluate(vectors, labels, "size", split="random"))
    assert "only 4 scaffolds" in notes(sg.evaluate(vectors[:12], MOLECULES[:12], "size"))


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [([], "split by scaffold"), (["--split=group", "--split-column=lab"], "split by 'lab'")],
)
def test_compare_has_morgan_counts_for_molecules(flags, phrase, tmp_path, capsys):
    pytest.importorskip("rdkit")
    path = tmp_path / "molecules.csv"
    MOLECULES.assign(lab=np.arange(len(SMILES)) % 8).to_csv(path, index=False)
    settings = ["--label=size", "--method=gbt", "--dim=8", "--seeds=1", "--json"]
    assert main(["compare", str(path), *settings, *flags]) == 0
    output = capsys.readouterr()
    rows = {row["method"]: row for row in json.loads(output.out)["methods"]}
    assert rows["morgan"]["score"] > 50
    assert phrase in output.err
