"""`until` on plain tables: no later node and no later date is in the graph."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import pairs
from numpy.testing import assert_array_equal

import selfgraph as sg

PAST, FUTURE = "2022-03-01", "2024-06-01"
EDGES = pd.DataFrame(
    {"source": [*"abc"], "target": [*"bcd"], "date": ["2023-01-01", "2023-02-01", FUTURE]}
)


def read(edges=EDGES, until="2023", types=None, **columns):
    """Nodes a, b and c have edges by 2023, while d and e have none."""
    return sg.read_graph(
        edges, pd.DataFrame({"id": [*"abcde"], **columns}), until=until, types=types
    )


def ids(graph):
    return "".join(graph.ids)


@pytest.mark.parametrize(
    "spell",
    [
        lambda dates: dates,
        lambda dates: dates.dt.date,
        lambda dates: dates.dt.strftime("%d %b %Y"),
        lambda dates: (dates - pd.Timestamp(0)).dt.total_seconds(),
    ],
)
@pytest.mark.parametrize("as_file", [False, True])
def test_later_nodes_are_left_out_and_later_dates_are_blank(tmp_path, spell, as_file):
    dates = {
        "created_at": [PAST, PAST, PAST, FUTURE, PAST],
        "cancelled_at": ["2023-12-31", FUTURE, None, None, FUTURE],
    }
    nodes = pd.DataFrame(dates, [*"abcde"], dtype="datetime64[s]").apply(spell).rename_axis("id")
    nodes.to_csv(tmp_path / "nodes.csv")
    graph = sg.read_graph(EDGES, tmp_path / "nodes.csv" if as_file else nodes, until="2023")
    assert (ids(graph), pairs(graph)) == ("abce", {("a", "b"), ("b", "c")})
    assert graph.features["cancelled_at"].notna().tolist() == [True, False, False, False]
    assert "Nodes: 1 id in the node table only, kept without edges ('e')." in graph.notes


@pytest.mark.parametrize(
    ("columns", "kept"),
    [
        ({"released": [PAST, PAST, PAST, FUTURE, None]}, "abce"),
        ({"year": [2020, 2021, 2023, 2024, 2023]}, "abce"),
        ({"created_at": [FUTURE, PAST, PAST, FUTURE, PAST]}, "abce"),
        ({"opened": [PAST] * 3 + [FUTURE] * 2, "listed": [PAST] * 3 + [FUTURE, PAST]}, "abce"),
        ({"listed": [PAST] * 3 + [FUTURE, PAST], "year": [1999] * 5}, "abce"),
        ({"updated_at": [PAST] * 3 + [FUTURE] * 2}, "abcde"),
        ({"graduation": [FUTURE, PAST, PAST, FUTURE, FUTURE]}, "abcde"),
        ({"year": [2026, 2025, 2024, 2026, 2025]}, "abcde"),
        ({"verified": [None, None, None, FUTURE, None]}, "abcde"),
    ],
)
def test_only_a_time_of_creation_leaves_a_node_out(columns, kept):
    assert ids(read(until="2023-06", **columns)) == kept


def test_a_time_that_is_named_or_not_a_feature_still_counts():
    dates = [PAST] * 4 + [FUTURE]
    assert ids(read(types={"updated_at": "time"}, updated_at=dates)) == "abcd"
    assert ids(read(types={"created_at": "ignore"}, created_at=dates)) == "abcd"


def test_planned_dates_and_labels_are_kept():
    graph = read(due_date=[FUTURE] * 5, next_due_date=[FUTURE] * 5, label=[PAST] * 4 + [FUTURE])
    assert graph.features.count().to_dict() == {"due_date": 5, "next_due_date": 0}
    assert graph.labels[4] == FUTURE


def test_later_years_are_blank_in_a_table_and_in_a_database():
    years = [2023, 2024, None, 2022, 2025]
    users = pd.DataFrame({"id": [*"abcde"], "churn_year": years})
    orders = pd.DataFrame({"user_id": [*"abb"], "date": PAST})
    database = sg.read_database({"users": users, "orders": orders}, until="2023-06")
    for features in read(churn_year=years).features, database.features_by_type["users"]:
        assert features["churn_year"].fillna(0).tolist() == [2023, 0, 0, 2022, 0]


def test_dates_keep_the_order_of_day_and_month_that_later_ones_showed():
    dates = read(cancelled_at=["01/02/2023", "25/06/2024", None, None, None]).features
    assert pd.to_datetime(dates["cancelled_at"]).dropna().tolist() == [pd.Timestamp("2023-02-01")]


def test_later_dates_of_edges_are_blank():
    edges = EDGES.assign(repaid=["2023-05-01", FUTURE, FUTURE])
    graph = sg.read_graph(edges, until="2023", edge_features="repaid")
    assert graph.edges.features["repaid"].notna().tolist() == [True, False]


def test_the_future_changes_no_vector():
    ratings = pd.DataFrame({"user": [1, 2, 2], "film": [1, 3, 2], "date": EDGES["date"]})
    credits = pd.DataFrame({"film": [1, 2, 3], "director": ["Ozu", "Varda", "Ozu"]})
    films = pd.DataFrame({"id": [1, 2, 3], "release_date": [PAST, FUTURE, "2021-01-01"]})
    posters = np.arange(6.0).reshape(3, 2)

    def read_films(rated, rows, **keywords):
        edges = {("user", "rated", "film"): rated, ("film", "by", "director"): credits.loc[rows]}
        nodes = {"film": films.loc[rows]}
        return sg.read_graph(edges, nodes, features={"film": posters[rows]}, **keywords)

    graphs = read_films(ratings, [0, 1, 2], until=2023), read_films(ratings[:2], [0, 2])
    assert_array_equal(*(graph.ids for graph in graphs))
    assert_array_equal(*(sg.Embedder(dim=8, random_state=0).fit_transform(g) for g in graphs))


def test_a_type_whose_nodes_are_all_later_is_left_out():
    edges = {("user", "knows", "user"): EDGES, ("user", "in", "club"): [("a", "chess")]}
    clubs = pd.DataFrame({"id": ["chess"], "created_at": [FUTURE]})
    graph = sg.read_graph(edges, {"club": clubs}, until=2023)
    assert graph.index.type_names == ["user"]
    assert sg.Embedder(dim=8, epochs=0).fit_transform(graph).shape == (3, 8)


def test_years_are_compared_with_dates_but_steps_are_not():
    edges, joined = EDGES.drop(columns="date"), [PAST] * 3 + [FUTURE, PAST]
    assert ids(read(edges.assign(time=[2020, 2021, 2024]), 2023, joined=joined)) == "abce"
    with pytest.warns(sg.SelfgraphWarning, match="'joined' may reveal later events"):
        graph = read(edges.assign(time=[1, 2, 9]), 5, joined=joined, time=[0, 0, 1, 2, 8])
    assert (ids(graph), graph.features["joined"].count()) == ("abcd", 4)


def test_a_node_table_without_edges_is_cut():
    assert ids(read(None, created_at=[PAST, FUTURE] * 2 + [PAST])) == "ace"
    with pytest.raises(sg.InputError, match="No node is as early"):
        read(None, created_at=[FUTURE] * 5)


def test_graphs_lose_their_later_nodes():
    def path(*dates):
        graph = nx.Graph()
        graph.add_nodes_from((node, {"created": date}) for node, date in enumerate(dates))
        graph.add_edges_from((n, n + 1, {"date": date}) for n, date in enumerate(dates[1:]))
        return graph

    given = [path(FUTURE, FUTURE), path(PAST, PAST, FUTURE), path(PAST, PAST)]
    labels = pd.DataFrame({"graph": [0, 1, 2], "label": [*"xyz"]})
    assert sg.read_graph(given[1], until=2023).ids.tolist() == [0, 1]
    graphs = sg.read_graphs(given, graph_table=labels, until=2023)
    assert (graphs.labels.tolist(), graphs.graph.graphs.sizes.tolist()) == (["y", "z"], [2, 2])


def test_an_id_may_be_later_in_one_graph_only():
    edges = pd.DataFrame({"graph": [*"xy"], "source": [0, 0], "target": [2, 1], "date": PAST})
    nodes = pd.DataFrame({"graph": [*"xxxyy"], "id": [0, 1, 2, 0, 1], "created": PAST})
    nodes.loc[1, "created"] = FUTURE
    graph = sg.read_graphs(edges, nodes, until=2023).graph
    assert pairs(graph) == {("x:0", "x:2"), ("y:0", "y:1")}
    assert graph.n_nodes == 4


@pytest.mark.parametrize("word", ["never", "0000-00-00"])
@pytest.mark.parametrize("dates", [[FUTURE], [FUTURE, "2024-07-01", "2024-08-01"]])
def test_a_later_date_cannot_be_told_from_a_word_for_none(word, dates):
    graph = read(cancelled_at=[*dates, *[word] * 4][:5], size=[3, 1, 4, 1, 5])
    assert graph.features["cancelled_at"].isna().all()
    assert sg.Embedder(dim=4, epochs=0).fit(graph).features_.columns == ["size"]


def test_a_quantity_per_year_is_no_year():
    hours = [1900, 2080, 2000, 2080, 1900]
    assert [*read(hours_per_year=hours).features["hours_per_year"]] == hours


def test_a_year_may_be_a_float():
    graph = read(
        EDGES.assign(date=[2021, 2022, 2023]), 2022.0, churn_year=[2022, 2023] + [None] * 3
    )
    assert (graph.n_edges, graph.features["churn_year"].count()) == (2, 1)


def test_steps_are_not_compared_with_a_databases_years():
    customers = pd.DataFrame({"customer_id": range(4), "birth_year": range(1950, 1954)})
    sales = pd.DataFrame({"sale_id": range(8), "customer_id": [*range(4)] * 2, "step": range(8)})
    with pytest.warns(sg.SelfgraphWarning, match="'step' holds no dates"):
        graph = sg.read_database(dict(customers=customers, sales=sales), time="sales.step", until=4)
    assert graph.n_edges == 5
