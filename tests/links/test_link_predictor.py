"""What `LinkPredictor` promises of its results, on graphs whose right answers are known."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import numbers, planted, purchases
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import selfgraph as sg


def fit(graph, **settings):
    return sg.LinkPredictor(random_state=0, **settings).fit(graph)


def in_group(table, groups=4):
    return (numbers(table["id"]) % groups == numbers(table["candidate"]) % groups).mean()


@pytest.fixture(scope="module")
def shop():
    return sg.read_graph(purchases())


@pytest.fixture(scope="module")
def model(shop):
    return fit(shop)


@pytest.fixture(scope="module")
def club():
    return fit(nx.karate_club_graph())


def test_every_user_is_offered_new_items_of_their_own_kind(shop, model):
    table = model.recommend(top=5)
    assert list(table.columns) == ["id", "rank", "candidate", "score"]
    assert table["id"].unique().tolist() == [*shop.ids[shop.node_types == "user"]]
    assert table["rank"].tolist() == [1, 2, 3, 4, 5] * 150
    assert table["candidate"].str.startswith("item:").all()
    assert not shop.adjacency[*map(shop.index.align, (table["id"], table["candidate"]))].any()
    assert (table.groupby("id")["score"].diff().dropna() <= 0).all()
    assert in_group(table) > 0.99
    assert model.scores_["ndcg"]["model"] > 2 * model.scores_["ndcg"]["popularity"]


def test_an_item_is_offered_users(model):
    table = model.recommend(["item:5", "user:2", "item:6"], top=3)
    assert table["id"].tolist() == ["item:5"] * 3 + ["user:2"] * 3 + ["item:6"] * 3
    assert [each[:4] for each in table["candidate"][::3]] == ["user", "item", "user"]
    assert in_group(table) == 1


def test_suggestions_and_pairs_get_the_same_scores_however_they_are_asked_for(model):
    table = model.recommend(top=5)
    pairs = table[["id", "candidate"]]
    for form in (
        pairs,
        pairs.to_numpy()[:, ::-1],
        zip(*map(numbers, pairs.to_numpy().T), strict=True),
    ):
        assert_allclose(model.score_pairs(form), table["score"], rtol=1e-3)
    assert_frame_equal(model.recommend(0, top=5), table[:5], rtol=1e-3)
    assert model.recommend([]).empty
    assert model.score_pairs([]).shape == (0,)


def test_known_and_impossible_pairs(model):
    known = tuple(purchases().iloc[0])
    assert model.score_pairs([known, ("user:1", "user:5"), ("item:1", "item:5")]).tolist() == [
        1,
        0,
        0,
    ]


def test_a_long_list_holds_every_allowed_node_once(club):
    graph = nx.karate_club_graph()
    for node, offered in club.recommend(top=1000).groupby("id")["candidate"]:
        assert sorted(offered) == sorted(nx.non_neighbors(graph, node))


def test_an_undirected_pair_has_one_score(club):
    pairs = np.transpose(np.triu_indices(34))
    assert_allclose(club.score_pairs(pairs), club.score_pairs(pairs[:, ::-1]), rtol=1e-4)


@pytest.mark.usefixtures("few_holdouts")
def test_communities_are_found_in_a_graph_of_one_type():
    graph = planted()
    table = fit(sg.Graph(graph.adjacency)).recommend(top=3)
    assert (graph.labels[table["id"]] == graph.labels[table["candidate"]]).mean() > 0.85


def test_reasons_are_known_neighbors(shop, model, club):
    table = model.recommend(["user:1", "item:2"], explain=True).explode("because")
    assert table.index.value_counts().between(1, 3).all()
    assert shop.adjacency[*map(shop.index.align, (table["id"], table["because"]))].all()
    graph, best = nx.karate_club_graph(), club.recommend(top=1, explain=True)
    for node, candidate, because in best[["id", "candidate", "because"]].to_numpy():
        common = set(nx.common_neighbors(graph, node, candidate))
        assert set(because[: len(common)]) <= common


@pytest.mark.usefixtures("quick_links")
def test_two_sides_need_no_types():
    table = purchases().astype(str).radd(["ann-", "pen-"]).set_axis(["source", "target"], axis=1)
    items = pd.DataFrame({"id": [f"pen-{n}" for n in range(121)], "price": np.arange(121) % 7})
    offered = fit(sg.read_graph(table, items)).recommend(top=200)
    assert offered["id"].str.startswith("ann-").all()
    assert set(offered["candidate"]) == set(items["id"])


def test_a_seed_gives_one_result_and_the_global_state_is_left_alone(shop, model):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert_frame_equal(clone(model).fit(shop).recommend(), model.recommend())
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_it_is_saved_with_its_graph(model, tmp_path):
    model.save(tmp_path / "links.model")
    for copy in (sg.load(tmp_path / "links.model"), pickle.loads(pickle.dumps(model))):
        assert_frame_equal(copy.recommend(explain=True), model.recommend(explain=True))
        assert_frame_equal(copy.scores_, model.scores_)


@pytest.mark.parametrize(
    "name", [lambda n: (n // 6, n % 6), lambda n: n if n % 2 else f"n{n}", str]
)
@pytest.mark.usefixtures("quick_links")
def test_ids_of_any_kind_are_saved(name, tmp_path):
    model = fit(nx.relabel_nodes(nx.karate_club_graph(), name))
    model.save(tmp_path / "links.model")
    assert_frame_equal(
        sg.load(tmp_path / "links.model").recommend(name(7)), model.recommend(name(7))
    )


def test_next_weeks_graph_needs_no_fit(model):
    before = model.recommend(top=1)
    table = model.with_graph(purchases(200, 150, groups=5, seed=1)).recommend(top=5)
    assert table["id"].nunique() == 200
    assert in_group(table, groups=5) > 0.99
    assert_frame_equal(model.recommend(top=1), before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.recommend("user:1500"), "no node 'user:1500'; the closest ids are"),
        (lambda m: m.score_pairs([(1, 999)]), "no node '999'"),
        (lambda m: m.score_pairs((1, 2)), "rows of two ids"),
        (lambda m: m.score_pairs(np.zeros((2, 3))), "two columns"),
        (lambda m: m.recommend(top=0), "`top=` must be"),
        (lambda m: m.recommend(repeats=True), "in which links repeat"),
        (lambda m: m.with_graph(nx.karate_club_graph()), "No node has the type 'user'"),
        (lambda m: fit(purchases(), to="film"), "No node has the type 'film'"),
        (lambda m: fit(purchases(), edge_type="liked"), "no relation 'liked'"),
        (lambda m: fit(purchases(), edge_type=7), "`edge_type=` must be"),
        (lambda m: fit(nx.cycle_graph(9)), "too small: it has 9 links"),
        (lambda m: fit(nx.complete_graph(12)), "already linked"),
        (lambda m: fit(nx.complete_bipartite_graph(5, 6)), "already linked"),
        (lambda m: fit(nx.empty_graph(12)), "no links|no edges"),
        (lambda m: fit([nx.path_graph(30)] * 2), "this is a collection"),
    ],
)
def test_a_mistake_gets_one_sentence(model, call, message):
    with pytest.raises(sg.InputError, match=message):
        call(model)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        sg.LinkPredictor().recommend()


@pytest.mark.parametrize(
    "graph",
    [
        nx.cycle_graph(11),
        nx.path_graph(12),
        nx.complement(nx.path_graph(9)),
        nx.Graph([(2 * n, 2 * n + 1) for n in range(12)]),
        nx.DiGraph([(n, n + 1) for n in range(14)]),
        nx.union(nx.star_graph(15), nx.empty_graph([20, 21])),
    ],
)
def test_the_smallest_and_oddest_graphs_get_valid_suggestions(graph):
    table = fit(graph).recommend(explain=True)
    assert len(table)
    assert table["score"].between(0, 1).all()
    assert not any(u == v or graph.has_edge(u, v) for u, v in table[["id", "candidate"]].to_numpy())
