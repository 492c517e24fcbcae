import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import selfgraph as sg

NODES = "id,age,score,city\ncy,30,1.5,Oslo\nann,,2000.25,Rome\nbo,50,-3,Oslo\n"
FEATURES = [[30, 1.5], [np.nan, 2000.25], [50, -3]]


@pytest.fixture
def read(write):
    def read(nodes, edges="source,target\nann,bo\nbo,cy\n", **options):
        nodes = write(nodes, "nodes.csv") if isinstance(nodes, str) else nodes
        return sg.read_graph(write(edges), nodes, **options)

    return read


SPELLINGS = {
    "clean": NODES,
    "european": NODES.replace(",", ";").replace(".", ",").replace("2000", "2.000"),
    "thousands": NODES.replace("2000.25", '"2,000.25"'),
    "gap as a word": NODES.replace(",,", ",N/A,"),
    "title": "Our customers\n\n" + NODES,
    "padded title": "Node,,,\n" + NODES,
    "unusual id name": NODES.replace("id,", "customer,"),
    "unnamed ids": NODES.replace("id,", ","),
    "no header": NODES.split("\n", 1)[1],
    "ids last": "age,score,city,ID\n30,1.5,Oslo,cy\n,2000.25,Rome,ann\n50,-3,Oslo,bo\n",
    "unusual ids last": "age,score,city,who\n30,1.5,Oslo,cy\n,2000.25,Rome,ann\n50,-3,Oslo,bo\n",
    "row numbers": ",who,age,score\n0,cy,30,1.5\n1,ann,,2000.25\n2,bo,50,-3\n",
    "lines in a cell": NODES.replace("Rome", '"Rome,\nItaly"'),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_features(read, spelling):
    graph = read(SPELLINGS[spelling])
    assert graph.ids.tolist() == ["cy", "ann", "bo"]
    assert_array_equal(graph.features, FEATURES)


def test_parquet_and_frames(read, write, tmp_path):
    frame = pd.read_csv(write(NODES, "nodes.csv"))
    frame.set_index("id").to_parquet(tmp_path / "nodes.parquet")
    indexed = frame.set_index("id").rename_axis(None)
    for nodes in (tmp_path / "nodes.parquet", frame, frame.convert_dtypes(), indexed):
        graph = read(nodes)
        assert graph.ids.tolist() == ["cy", "ann", "bo"]
        assert_array_equal(graph.features, FEATURES)


def test_labels_are_never_features_and_the_rest_is_reported(read):
    graph = read(NODES, label="score")
    assert (list(graph.features), graph.labels.tolist()) == (["age"], [1.5, 2000.25, -3])
    assert "'city' left out as blank or not numeric" in " ".join(graph.notes)
    graph = read(NODES, label=["City", 1], drop="score")
    assert (graph.features, graph.labels[0].tolist()) == (None, ["Oslo", 30])


def test_flags_are_numbers(read):
    assert_array_equal(read("id,member\nann,TRUE\nbo,false\ncy,\n").features, [[1], [0], [np.nan]])


def test_ids_in_one_table_only_are_kept_and_counted(read):
    graph = read("id,age,kind\ndee,1,x\nbo,2,y\n", label="kind")
    assert graph.ids.tolist() == ["dee", "bo", "ann", "cy"]
    assert_array_equal(graph.features["age"], [1, 2, np.nan, np.nan])
    assert pd.isna(graph.labels).tolist() == [False, False, True, True]
    assert "2 ids in the edges only" in " ".join(graph.notes)
    assert "1 id in the node table only" in " ".join(graph.notes)


def test_an_integer_matches_its_text(read):
    graph = read(pd.DataFrame({"id": [8, 7], "x": [1, 2]}), edges="7,8\n")
    assert (graph.ids.tolist(), graph.n_edges) == ([8, 7], 1)


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        (NODES + "ann,1,1,Bonn\n", {}, "line 5, repeats an id: 'ann'"),
        ("id,age\nx,1\ny,2\n", {}, r"share no id.*'x'.*'ann'"),
        (NODES + "dee,old,1,Bonn\n", {}, "line 5, has 'old' among the numbers of 'age'"),
        (NODES + "dee,inf,1,Bonn\n", {}, "line 5, has an infinite value in 'age'"),
        (NODES + "dee,1\n", {}, "line 5, has 2 fields"),
        (NODES, {"label": "segment"}, "no column 'segment'"),
        (None, {"label": "segment"}, "none was given"),
    ],
)
def test_bad_tables_are_named(read, nodes, options, message):
    with pytest.raises(sg.InputError, match=message):
        read(nodes, **options)


def test_published_cora_without_headers(data):
    folder = data / "wild" / "cora-linqs"
    graph = sg.read_graph(folder / "cora.cites", folder / "cora.content", label=-1)
    assert str(graph) == "2,708 nodes, 5,278 undirected edges, 1,433 features"
    assert len(set(graph.labels)) == 7


NUMBERED = "source,target\n1,2\n2,3\n3,4\n"
CUSTOMERS = pd.DataFrame({"customer": [3, 1, 4, 2], "age": [30, 10, 40, 20]})


@pytest.mark.parametrize(
    "nodes",
    [
        CUSTOMERS,
        CUSTOMERS.to_csv(),
        CUSTOMERS.set_axis([1, 2, 3, 4]).to_csv(),
        CUSTOMERS.set_index("customer").rename_axis(None),
        CUSTOMERS.set_index("customer").rename_axis(None).to_csv(),
        "Exported Jan 2, 2027\n" + CUSTOMERS.to_csv(index=False),
    ],
    ids=["frame", "pandas", "R", "index", "saved index", "wide title"],
)
def test_integer_ids_are_told_from_row_numbers(read, nodes):
    graph = read(nodes, NUMBERED)
    assert (graph.ids.tolist(), graph.features.to_numpy().tolist()) == (
        [3, 1, 4, 2],
        [[30], [10], [40], [20]],
    )


def test_positions_do_not_count_an_index(read):
    nodes = CUSTOMERS.assign(y=[0, 1, 0, 1]).set_index("customer")
    assert [list(read(nodes, NUMBERED, label=at).features) for at in (1, -1)] == [["age"]] * 2


@pytest.mark.parametrize("name", ["label", "Class", "ml_target"])
def test_a_column_named_as_a_label_is_one_unless_it_is_kept(read, name):
    nodes = NODES.replace("score", name)
    assert (list(read(nodes).features), read(nodes).labels.tolist()) == (
        ["age"],
        [1.5, 2000.25, -3],
    )
    assert list(read(nodes, keep=name).features) == [name]


def test_kept_text_and_typed_categories_are_features(read, tmp_path):
    assert read(NODES, keep="city").features["city"].cat.categories.tolist() == ["Oslo", "Rome"]
    CUSTOMERS.assign(plan=pd.Categorical(list("abab"))).to_parquet(tmp_path / "nodes.parquet")
    assert read(tmp_path / "nodes.parquet", NUMBERED).features["plan"].tolist() == list("abab")


def test_a_first_node_without_edges_is_not_a_header(read):
    assert read("zed,red\nann,red\nbo,blue\n").ids[0] == "zed"


@pytest.mark.parametrize(("name", "used"), [("shop_id", False), ("shopId", False), ("paid", True)])
def test_other_ids_are_not_features(read, name, used):
    assert (name in read(NODES.replace("score", name)).features) == used
