import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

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
    assert_array_equal(graph.features.iloc[:, :2], FEATURES)


def test_parquet_and_frames(read, write, tmp_path):
    frame = pd.read_csv(write(NODES, "nodes.csv"))
    frame.set_index("id").to_parquet(tmp_path / "nodes.parquet")
    indexed = frame.set_index("id").rename_axis(None)
    for nodes in (tmp_path / "nodes.parquet", frame, frame.convert_dtypes(), indexed):
        graph = read(nodes)
        assert graph.ids.tolist() == ["cy", "ann", "bo"]
        assert_array_equal(graph.features.iloc[:, :2], FEATURES)


def test_labels_are_never_features_and_the_rest_is_reported(read):
    graph = read(NODES, label="score")
    assert (list(graph.features), graph.labels.tolist()) == (["age", "city"], [1.5, 2000.25, -3])
    assert "'city' left out" in " ".join(read(NODES, drop="city").notes)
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
        ["age", "city"],
        [1.5, 2000.25, -3],
    )
    assert list(read(nodes, label="city").features) == ["age"]
    assert list(read(nodes, keep=name).features) == [name]


def test_typed_categories_stay_so(read, tmp_path):
    CUSTOMERS.assign(plan=pd.Categorical(list("abab"))).to_parquet(tmp_path / "nodes.parquet")
    assert read(tmp_path / "nodes.parquet", NUMBERED).features["plan"].cat.codes.tolist() == [
        0,
        1,
        0,
        1,
    ]


def test_a_first_node_without_edges_is_not_a_header(read):
    assert read("zed,red\nann,red\nbo,blue\n").ids[0] == "zed"


@pytest.mark.parametrize(("name", "used"), [("shop_id", False), ("shopId", False), ("paid", True)])
def test_other_ids_are_not_features(read, name, used):
    assert (name in read(NODES.replace("score", name)).features) == used


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("Oslo|NA|n/a", ["Oslo", "NA", None]),
        ("2024-01-02|NA|", ["2024-01-02", None, None]),
        ("01067|10115|", ["01067", "10115", None]),
        ("12|12A|7", ["12", "12A", "7"]),
        ("10115|10115-2201|80331", ["10115", "10115-2201", "80331"]),
        ("0|0.5|10", [0, 0.5, 10]),
        ("||", [None] * 3),
    ],
)
def test_a_column_is_numbers_or_else_text(read, cells, values):
    rows = zip(["ann", "bo", "cy"], cells.split("|"), strict=True)
    column = read("id,x,z\n" + "".join(f"{node},{cell},1\n" for node, cell in rows)).features["x"]
    assert [None if pd.isna(cell) else cell for cell in column] == values


def test_typed_columns_are_handed_over_as_they_are(read, tmp_path):
    nodes = pd.DataFrame({"id": ["bo", "ann"], "small": np.float32([1, 2])})
    nodes = nodes.assign(day=pd.to_datetime(["2024-01-02", None]), tags=[["a", "b"], []])
    nodes.to_parquet(tmp_path / "nodes.parquet")
    for source in (nodes, tmp_path / "nodes.parquet"):
        features = read(source).features
        assert (features["small"].dtype, features["day"].dtype.kind) == (np.float32, "M")
        assert list(features["tags"][0]) == ["a", "b"]
        assert features.iloc[2].isna().all()


def test_gephis_label_is_neither_a_label_nor_a_feature(read):
    graph = read("Id,Label,age\nann,ann,1\nbo,bo,2\ncy,cy,3\n")
    assert (list(graph.features), graph.labels) == (["age"], None)


RATINGS = "userId,item_id\n1,1\n1,2\n2,3\n"


@pytest.mark.parametrize(
    ("nodes", "described"),
    [
        ("user,age\n2,20\n1,10\n", ["user:2", "user:1"]),
        ("age,Item ID\n20,2\n10,1\n", ["item:2", "item:1"]),
        ("id,age\nitem:2,20\nuser:1,10\n", ["item:2", "user:1"]),
        ("id,age\n3,20\n4,10\n", ["item:3", "item:4"]),
    ],
)
def test_a_bipartite_graphs_table_says_which_side_it_describes(read, nodes, described):
    graph = read(nodes, RATINGS, bipartite=True)
    assert graph.ids[:2].tolist() == described
    assert (graph.features["age"].dropna().tolist(), graph.n_edges) == ([20, 10], 3)


def test_two_sides_with_equal_ids(read):
    ids = ["user:1", "item:1", "item:2", "user:2", "item:3"]
    assert read(None, RATINGS, bipartite=True).ids.tolist() == ids
    with pytest.raises(sg.InputError, match=r"any of the types 'user', 'item'"):
        read("id,age\n1,10\n2,20\n", RATINGS, bipartite=True)


MATRIX = np.array([[0, 1.5], [2, 0], [0, 0], [3, 4]], np.float32)


@pytest.fixture
def matrices(tmp_path):
    np.save(tmp_path / "x.npy", MATRIX)
    np.savez(tmp_path / "dense.npz", features=MATRIX, labels=np.arange(4))
    sparse.save_npz(tmp_path / "sparse.npz", sparse.coo_array(MATRIX))
    return tmp_path


@pytest.mark.parametrize("name", ["x.npy", "dense.npz", "sparse.npz"])
def test_a_matrix_alone_follows_ids_from_zero_and_stays_a_matrix(read, matrices, name):
    graph = read(matrices / name, "3,0\n0,1\n")
    assert (graph.ids.tolist(), graph.adjacency[3, 0]) == ([0, 1, 2, 3], 1)
    assert sparse.issparse(graph.features) == (name == "sparse.npz")
    assert_array_equal(sparse.csr_array(graph.features).toarray(), MATRIX)


@pytest.mark.parametrize(
    ("nodes", "edges"),
    [(None, "1,2\n3,4\n"), (None, "1,2\n2,3\n"), (None, "a,b\nc,d\n"), (NODES, "ann,bo\n")],
)
def test_a_matrix_is_never_misaligned(read, matrices, nodes, edges):
    with pytest.raises(sg.InputError, match="has 4 rows"):
        read(nodes, edges, features=matrices / "x.npy")


def test_a_matrix_follows_the_node_table_as_one_more_column(read, matrices):
    edges = NUMBERED + "4,9\n"
    dense = read(CUSTOMERS, edges, features=matrices / "x.npy").features["features"]
    assert dense.dtype.pyarrow_dtype == pa.list_(pa.float32(), 2)
    assert pa.array(dense).to_pylist() == [*MATRIX.tolist(), None]
    maps = read(CUSTOMERS, edges, features=matrices / "sparse.npz").features["features"]
    assert maps.dtype.pyarrow_dtype == pa.map_(pa.int32(), pa.float32())
    assert maps.tolist() == [[(1, 1.5)], [(0, 2)], [], [(0, 3), (1, 4)], []]
    alone = read(CUSTOMERS, edges, features=MATRIX, label="age")
    assert_array_equal(alone.features, [*MATRIX, [np.nan] * 2])


def test_a_json_map_holds_vectors_or_tags(read, write):
    graph = read(write(json.dumps({"4": [1, 2.5], "2": [0, 1]}), "x.json"), NUMBERED)
    assert graph.ids.tolist() == [4, 2, 1, 3]
    assert_array_equal(graph.features[:3], [[1, 2.5], [0, 1], [np.nan] * 2])
    tags = write(json.dumps({"4": [7], "3": [9, 7], "1": []}), "x.json")
    features = read(CUSTOMERS, NUMBERED, features=tags).features
    assert pa.array(features["features"]).to_pylist() == [[9, 7], [], [7], None]
    with pytest.raises(sg.InputError, match="repeats the key '1'"):
        read(write('{"1": [1], "1": [2]}', "x.json"), NUMBERED)


def test_labels_keep_their_names(tmp_path):
    edges = pd.DataFrame({"source": [0, 1], "target": [1, 2]})
    nodes = pd.DataFrame({"id": [0, 1, 2], "Churn": [0, 1, 0], "plan": list("aab")})
    graph = sg.read_graph(edges, nodes, label=["churn", 2])
    assert graph.label_names == graph.subgraph([0, 1]).label_names == ["Churn", "plan"]
    many = sg.read_graphs(
        edges.assign(graph=[7, 8], kind=["x", "y"]), nodes, label=["kind", "plan"]
    )
    sg.prepare(many, tmp_path / "many")
    graph = sg.read_graphs(tmp_path / "many").graph
    assert (graph.label_names, graph.graphs.label_names) == (["plan"], ["kind"])


@pytest.mark.parametrize("respell", [lambda name: name.lstrip("0"), str.upper])
def test_ids_that_one_file_spells_otherwise_are_not_split_in_silence(respell):
    ids = [f"0{number}a" for number in range(10, 40)]
    edges = pd.DataFrame({"source": ids[:-1], "target": ids[1:]})

    def read(count):
        return sg.read_graph(
            edges, pd.DataFrame({"id": [*map(respell, ids[:count]), *ids[count:]]})
        )

    with pytest.raises(sg.InputError, match=r"spell 15 ids .* such as '010a' and"):
        read(15)
    with pytest.warns(sg.SelfgraphWarning, match="kept as separate nodes"):
        assert read(1).n_nodes == 31


def test_a_word_for_a_missing_id_is_named(write):
    with pytest.warns(sg.SelfgraphWarning, match="'n/a' in 'target' is taken for one node's id"):
        sg.read_graph(write("source,target\nann,bo\nbo,n/a\n"))
