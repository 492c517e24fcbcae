"""Node types, relations and times, from every input that has them and through every output."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import pairs
from scipy import sparse

import selfgraph as sg
from selfgraph.io import read_vectors, write_embeddings
from selfgraph.methods.registry import ESTIMATORS

RATED, DIRECTED_BY = ("user", "rated", "film"), ("film", "by", "director")
RATINGS = pd.DataFrame(
    {
        "user": [0, 0, 1, 2],
        "film": [1, 2, 1, 3],
        "date": ["2024-01-05", "2024-01-31 18:00", "2024-02-01", "2024-03-09"],
    }
)
CREDITS = pd.DataFrame({"director": [1, 1, 2], "film": [1, 2, 3]})
FILMS = pd.DataFrame({"id": [1, 2, 3], "size": [90, 120, 95], "label": ["a", "b", "a"]})
DIRECTORS = pd.DataFrame({"id": [1, 2], "size": ["tall", "short"]})
EDGES = {
    *[(f"film:{film}", f"user:{user}") for user, film in ("01", "02", "11", "23")],
    *[(f"director:{director}", f"film:{film}") for director, film in ("11", "12", "23")],
}


@pytest.fixture
def graph():
    return sg.read_graph(
        {RATED: RATINGS, DIRECTED_BY: CREDITS},
        nodes={"film": FILMS, "director": DIRECTORS},
        features={"user": np.arange(6.0).reshape(3, 2)},
    )


def test_each_type_has_its_own_ids_and_columns(graph):
    assert pairs(graph) == EDGES
    assert list(graph.node_types) == [name.split(":")[0] for name in graph.ids]
    assert list(graph.edges.relations) == ["rated"] * 4 + ["by"] * 3
    assert graph.schema.node_features("film") == {"size": "number"}
    assert graph.schema.node_features("director") == {"size": "category"}
    assert graph.features_by_type["user"].tolist() == [[0, 1], [2, 3], [4, 5]]
    assert pd.Series(graph.labels, graph.ids).dropna().to_dict() == {
        f"film:{film}": label for film, label in ("1a", "2b", "3a")
    }


def test_a_relation_may_be_a_file_or_a_matrix(write):
    seen = sparse.coo_array((np.ones(4), (RATINGS["user"], RATINGS["film"])))
    graph = sg.read_graph({RATED: seen, DIRECTED_BY: write(CREDITS.to_csv(index=False))})
    assert pairs(graph) == EDGES


def test_a_matrix_follows_its_types_table_if_the_ids_do_not_count_from_0():
    graph = sg.read_graph(
        {DIRECTED_BY: CREDITS}, {"film": FILMS[::-1][["id"]]}, features={"film": np.c_[[3.0, 2, 1]]}
    )
    films = graph.ids[graph.node_types == "film"]
    assert [f"film:{value:g}" for (value,) in graph.features_by_type["film"]] == films.tolist()


def test_no_bipartite_overrules_a_schemas_types():
    schema = sg.read_graph(RATINGS).schema
    assert sg.read_graph(RATINGS, schema=schema, bipartite=False).ids.tolist() == [0, 1, 2, 3]


def test_one_table_may_hold_the_types_and_relations(graph):
    edges, types = graph.edges, graph.node_types
    ids = np.array([name.split(":")[1] for name in graph.ids])
    table = {"source": ids[edges.sources], "source_type": types[edges.sources]}
    table |= {"target": ids[edges.targets], "target_type": types[edges.targets]}
    again = sg.read_graph(pd.DataFrame(table).assign(how=edges.relations), relation="how")
    assert (pairs(again), list(again.edges.relations)) == (EDGES, list(edges.relations))


def test_hetero_data():
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    data = pyg.HeteroData()
    data["user"].x, data["film"].num_nodes = torch.eye(2), 3
    data[RATED].edge_index = torch.tensor([[0, 1], [2, 0]])
    data[RATED].edge_time = torch.tensor([2001, 2009])
    graph = sg.read_graph(data)
    assert graph.ids.tolist() == ["user:0", "user:1", "film:0", "film:1", "film:2"]
    assert pairs(graph) == {("film:2", "user:0"), ("film:0", "user:1")}
    assert graph.features_by_type["user"].tolist() == [[1, 0], [0, 1]]
    assert pairs(sg.read_graph(data, until=2005)) == {("film:2", "user:0")}


@pytest.mark.parametrize(
    ("until", "count"),
    [("2024-01-30", 1), ("2024-01-31", 2), ("2024-01-31 12:00", 1), ("2024-02", 3), (2024, 4)],
)
def test_until_includes_the_whole_of_its_day_month_or_year(until, count):
    graph = sg.read_graph({RATED: RATINGS, DIRECTED_BY: CREDITS}, until=until)
    assert list(graph.edges.relations) == ["rated"] * count + ["by"] * 3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"nodes": {"films": FILMS}}, "'films'"),
        ({"nodes": FILMS.head(1)}, "may describe any of the types"),
        ({"features": {"user": np.eye(2)}}, "2 rows and no ids"),
        ({"until": "2020"}, "No edge is as early"),
        ({"until": "soon"}, "'soon'"),
        ({"time": "date", "edge_features": "date"}, "both the time and a feature"),
        ({"time": "when"}, "no column 'when'"),
    ],
)
def test_what_does_not_fit_the_types_is_refused(keywords, message):
    with pytest.raises(sg.InputError, match=message):
        sg.read_graph({RATED: RATINGS}, **keywords)


def test_a_prepared_graph_keeps_everything(graph, tmp_path):
    sg.prepare(graph, tmp_path / "graph")
    again = sg.read_graph(tmp_path / "graph")
    assert (str(again), again.schema, pairs(again)) == (str(graph), graph.schema, EDGES)
    assert list(again.edges.relations) == list(graph.edges.relations)
    np.testing.assert_array_equal(again.edges.times, graph.edges.times)
    vectors = [sg.Embedder(dim=8, random_state=0).fit_transform(each) for each in (graph, again)]
    np.testing.assert_array_equal(*vectors)


@pytest.mark.parametrize("method", ESTIMATORS.values())
def test_every_method_saves_and_reuses_the_types(graph, method, tmp_path):
    model = method(dim=8, epochs=2, random_state=0)
    vectors = model.fit_transform(graph)
    model.save(tmp_path / "model")
    loaded = sg.load(tmp_path / "model")
    assert loaded.schema_.node_features("director") == {"size": "category"}
    np.testing.assert_allclose(loaded.transform(graph), vectors, atol=1e-5)
    with pytest.raises(sg.InputError, match="needs the features of"):
        loaded.transform(sg.read_graph({RATED: RATINGS, DIRECTED_BY: CREDITS}, {"film": FILMS}))


@pytest.mark.parametrize("suffix", ["parquet", "npz", "csv", "txt"])
def test_vector_files_keep_the_types(graph, suffix, tmp_path):
    model = sg.Embedder(dim=8, random_state=0)
    embeddings = model.as_embeddings(graph, model.fit_transform(graph))
    write_embeddings(path := tmp_path / f"v.{suffix}", embeddings)
    assert list(read_vectors(path).index.types) == list(graph.node_types)
    found = sg.similar(path, ["user:0"], top=9, to="film")
    assert sorted(found["neighbor"]) == ["film:1", "film:2", "film:3"]


def test_a_partial_schema_applies_to_a_typed_table():
    schema = sg.Schema.from_dict({"nodes": [{"columns": {"size": "label"}}]})
    graph = sg.read_graph({RATED: RATINGS}, {"film": FILMS[["id", "size"]]}, schema=schema)
    assert (graph.label_names, graph.features) == (["size"], None)


@pytest.mark.parametrize(
    "entry", [{"columns": {"sise": "label"}}, {"node_type": "flim", "columns": {"size": "label"}}]
)
def test_a_slip_in_a_schema_does_not_leak_the_label(entry):
    with pytest.raises(sg.InputError, match=r"The schema has '(sise|flim)'"):
        sg.read_graph(
            {RATED: RATINGS}, {"film": FILMS}, schema=sg.Schema.from_dict({"nodes": [entry]})
        )


def test_tables_with_the_same_columns_follow_their_own_types_schema(write):
    text = "id,group\n1,a\n2,b\n"
    files = [write(text, "users.csv"), write(text, "films.csv")]
    first = sg.read_graph(RATINGS, files, label="Film.group")
    again = sg.read_graph(RATINGS, files[::-1], schema=first.schema)
    for graph in first, again:
        assert (graph.label_names, [*graph.features_by_type]) == (["group"], ["user"])


@pytest.mark.parametrize(
    ("key", "columns"),
    [
        (("film", "rated by", "customer"), {"userId": [1], "movieId": [7]}),
        (("work", "by", "writer"), {"paper": [7], "author": [1]}),
    ],
)
def test_each_end_gets_its_own_type(key, columns):
    assert sg.read_graph({key: pd.DataFrame(columns)}).ids.tolist() == [
        f"{key[0]}:7",
        f"{key[2]}:1",
    ]


def test_naming_one_relations_ends_does_not_turn_another_around():
    graph = sg.read_graph({RATED: RATINGS, DIRECTED_BY: CREDITS}, source="user", target="film")
    assert pairs(graph) == EDGES
    with pytest.raises(sg.InputError, match="cannot lead from 'film' to 'user'"):
        sg.read_graph({RATED: RATINGS}, source="film", target="user")


@pytest.mark.parametrize("last", ["2024-03-09T10:00:00.25", "2024-03-09 12:00:00.25+02:00"])
def test_iso_times_are_read_with_or_without_a_zone(last):
    graph = sg.read_graph(
        {RATED: RATINGS.assign(date=["2024-01-05", None, "2024-02-01 18:00", last])}
    )
    expected = ["2024-01-05", "NaT", "2024-02-01T18:00", "2024-03-09T10:00:00.25"]
    np.testing.assert_array_equal(graph.edges.times, np.array(expected, "datetime64[ms]"))


def test_a_date_is_found_beside_a_time_of_day():
    graph = sg.read_graph({RATED: RATINGS.assign(time="noon")}, until="2024-01")
    assert graph.n_edges == 2


def test_until_names_a_time_that_cannot_be_read():
    liked = RATINGS.assign(date=[*RATINGS["date"][:3], "soon"])
    with pytest.raises(sg.InputError, match=r"row 4.*'soon'"):
        sg.read_graph({RATED: RATINGS, ("user", "liked", "film"): liked}, until=2024)


def test_a_label_that_is_also_a_relation_is_refused():
    relations = {RATED: RATINGS, ("film", "is", "genre"): FILMS[["id", "label"]]}
    with pytest.raises(sg.InputError, match="'label' is also in the edges"):
        sg.read_graph(relations, {"film": FILMS})


def test_each_type_keeps_its_own_labels():
    users = pd.DataFrame({"id": [0, 1, 2], "label": [0.5, 0.25, 2.5]})
    graph = sg.read_graph({RATED: RATINGS}, {"film": FILMS, "user": users})
    assert graph.label_names == ["film.label", "user.label"]


def test_networkx_graphs_as_relations_keep_their_attributes_and_directions():
    rated = nx.DiGraph([(0, "x")])
    rated.add_nodes_from([(0, {"age": 30}), ("x", {"year": 1999})])
    graph = sg.read_graph(
        {("user", "knows", "user"): nx.path_graph(2), RATED: rated}, directed=True
    )
    assert pairs(graph) == {("user:0", "user:1"), ("user:1", "user:0"), ("user:0", "film:x")}
    assert {name: [*frame] for name, frame in graph.features_by_type.items()} == {
        "user": ["age"],
        "film": ["year"],
    }


@pytest.mark.parametrize("second", [(0, 1, 3), (1, 0, 3)])
def test_the_weights_of_two_relations_add(second):
    graph = sg.read_graph({("a", "r", "a"): [(0, 1, 2), (1, 0, 1)], ("a", "s", "a"): [second]})
    assert graph.adjacency.data.tolist() == [5, 5]


@pytest.mark.parametrize(
    "keywords",
    [{"nodes": pd.DataFrame({"id": range(4), "x": range(10, 14)})}, {"features": np.c_[10.0:14]}],
)
def test_one_table_may_describe_types_whose_ids_are_apart(keywords):
    graph = sg.read_graph(pd.DataFrame({"user": [1, 0], "item": [2, 3]}), **keywords)
    assert graph.ids.tolist() == ["user:0", "user:1", "item:2", "item:3"]
    assert np.nansum(np.asarray(graph.features, float), axis=1).tolist() == [10, 11, 12, 13]
