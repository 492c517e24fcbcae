"""Direction, weights, times, other relations and columns each decide where nothing else can."""

import numpy as np
import pandas as pd
import pytest
from graphs import numbers, purchases
from pandas.testing import assert_frame_equal

import selfgraph as sg

BOUGHT = "user", "bought", "item"


def fit(edges, nodes=None, edge_type=None, **reading):
    graph = sg.read_graph(edges, nodes, **reading)
    return sg.LinkPredictor(edge_type=edge_type, random_state=0).fit(graph)


def groups_of(table, groups=4):
    return (numbers(table[end]) % groups for end in ("id", "candidate"))


def kinds(count, column="kind"):
    return pd.DataFrame({"id": np.arange(count), column: [f"k{n % 4}" for n in range(count)]})


@pytest.mark.usefixtures("few_holdouts")
def test_direction():
    random = np.random.default_rng(0)
    sources = random.integers(200, size=1500)
    targets = (sources + 1) % 4 + 4 * random.integers(50, size=1500)
    model = fit(pd.DataFrame({"source": sources, "target": targets}), directed=True)
    own, offered = groups_of(model.recommend(top=3))
    assert (offered == (own + 1) % 4).mean() > 0.98


@pytest.mark.usefixtures("few_holdouts")
def test_heavy_links_count_for_more():
    liked, other = purchases().assign(weight=5), purchases(seed=1).assign(weight=1)
    other["item_id"] = 120 + other["item_id"] - other["user_id"] % 4 + other["user_id"] // 4 % 4
    table = fit(pd.concat([liked, other])).recommend(top=3)
    assert (numbers(table["candidate"]) < 120).mean() > 0.8


@pytest.mark.usefixtures("quick_links")
def test_a_negative_edge_is_not_offered():
    table = purchases().assign(weight=lambda rows: np.where(rows.index % 8, 1, -1))
    model, disliked = fit(table), table[table["weight"] < 0].iloc[:, :2]
    assert not model.score_pairs(disliked).any()
    assert len(model.recommend(top=500)) == 150 * (120 - 8)


@pytest.fixture(scope="module")
def changing():
    """Each user's taste moves on by one group, half way through."""
    old, new = purchases(), purchases(seed=1)
    new["user_id"] = (new["user_id"] - 1) % 148
    table = pd.concat([old.sample(frac=1, random_state=0), new.sample(frac=1, random_state=0)])
    return table.assign(time=pd.date_range("2024-01-01", periods=len(table), freq="h"))


@pytest.mark.usefixtures("few_holdouts")
def test_recent_links_count_for_more(changing, tmp_path):
    model = fit(changing)
    own, offered = groups_of(table := model.recommend(range(148), top=3))
    assert (offered == (own + 1) % 4).mean() > 0.85
    assert model.held_out_.by_time
    model.save(tmp_path / "timed.model")
    assert_frame_equal(sg.load(tmp_path / "timed.model").recommend(range(148), top=3), table)
    with pytest.raises(sg.InputError, match="fitted with the edges' times"):
        model.with_graph(changing.drop(columns="time"))


@pytest.mark.usefixtures("few_holdouts")
def test_links_that_repeat_are_offered_only_on_request():
    habits = purchases(each=3)
    table = habits.sample(3000, replace=True, random_state=0).assign(time=np.arange(3000))
    model, known = fit(table), set(map(tuple, table.iloc[:, :2].to_numpy()))

    def share_known(offered):
        pairs = zip(numbers(offered["id"]), numbers(offered["candidate"]), strict=True)
        return np.mean([pair in known for pair in pairs])

    assert share_known(model.recommend(top=2)) == 0
    assert share_known(model.recommend(top=2, repeats=True)) > 0.95


@pytest.mark.usefixtures("few_holdouts")
def test_a_new_node_goes_by_its_columns(tmp_path):
    model = fit({BOUGHT: purchases()}, {"user": kinds(170, "town"), "item": kinds(140)})
    new_users, new_items = (
        [f"user:{n}" for n in range(150, 170)],
        [f"item:{n}" for n in range(120, 140)],
    )
    own, offered = groups_of(table := model.recommend(new_users + new_items, top=3))
    assert (own == offered).mean() > 0.95
    model.save(tmp_path / "columns.model")
    assert_frame_equal(
        sg.load(tmp_path / "columns.model").recommend(table["id"].unique(), 3), table
    )
    with pytest.raises(sg.InputError, match="a node table of 'user', which"):
        model.with_graph({BOUGHT: purchases()})


@pytest.mark.usefixtures("few_holdouts")
def test_a_new_node_without_columns_gets_the_most_popular():
    table = pd.concat(
        [purchases(), pd.DataFrame({"user_id": range(150), "item_id": 500 + np.arange(150) % 3})]
    )
    model = fit({BOUGHT: table}, {"user": pd.DataFrame({"id": range(151)})})
    assert set(model.recommend(150, top=3)["candidate"]) == {"item:500", "item:501", "item:502"}


@pytest.mark.usefixtures("few_holdouts")
def test_a_new_node_goes_by_its_other_relations(tmp_path):
    friends = [(n, (n + step) % 160) for n in range(160) for step in (4, 28, 60)]
    makers = [(n, n % 4) for n in range(130)]
    edges = {
        ("user", "knows", "user"): friends,
        BOUGHT: purchases(),
        ("item", "by", "maker"): makers,
    }
    model = fit(edges)
    new = [f"user:{n}" for n in range(150, 160)] + [f"item:{n}" for n in range(120, 130)]
    own, offered = groups_of(table := model.recommend(new, top=3))
    assert (own == offered).mean() > 0.95
    model.save(tmp_path / "relations.model")
    assert_frame_equal(sg.load(tmp_path / "relations.model").recommend(new, 3), table)
    with pytest.raises(sg.InputError, match="'maker:1' is at neither end"):
        model.recommend("maker:1")
    with pytest.raises(sg.InputError, match="the relation 'knows', which this graph lacks"):
        model.with_graph({BOUGHT: purchases(), ("item", "by", "maker"): makers})
    assert (
        fit(edges, edge_type="KNOWS").recommend("user:1")["candidate"].str.startswith("user").all()
    )


@pytest.mark.usefixtures("few_holdouts")
def test_one_relation_of_triples_offers_only_its_own_kind_of_tail():
    facts = [(f"p{user}", "plays", f"game{item}") for user, item in purchases().to_numpy()]
    facts += [(f"p{user}", "lives_in", f"town{user % 4}") for user in range(20, 150)]
    table = fit(
        pd.DataFrame(facts, columns=["head", "relation", "tail"]), edge_type="lives_in"
    ).recommend([f"p{user}" for user in range(20)], top=1)
    assert table["candidate"].tolist() == [f"town{user % 4}" for user in range(20)]


def test_a_reverse_relation_does_not_give_the_hidden_links_away():
    noise = purchases(groups=1)
    edges = {BOUGHT: noise, ("item", "rev_bought", "user"): noise[["item_id", "user_id"]]}
    for edge_type in (None, "bought"):
        assert fit(edges, edge_type=edge_type).scores_["recall"]["model"] < 35


@pytest.mark.usefixtures("few_holdouts")
def test_relations_that_imply_a_link_do_not_give_it_away():
    table = purchases()
    stars = {("user", f"stars {n}", "item"): table[n::5] for n in range(5)}
    model = fit({BOUGHT: table, **stars}, edge_type="bought")
    own, offered = groups_of(model.recommend(top=3))
    assert (own == offered).mean() > 0.98
    assert model.scores_["ndcg"]["model"] < 60


def test_a_copy_without_times_does_not_give_later_links_away():
    noise = purchases(groups=1).sample(frac=1, random_state=0)
    reverse = {("item", "rev_bought", "user"): noise[["item_id", "user_id"]]}
    for edge_type in (None, "bought"):
        model = fit({BOUGHT: noise.assign(time=range(1200)), **reverse}, edge_type=edge_type)
        assert model.scores_["recall"]["model"] < 35
        assert model.score_pairs(noise[:1]) == 1


@pytest.mark.usefixtures("quick_links")
def test_two_times_are_enough():
    table = purchases().sample(frac=1, random_state=0).assign(time=[2023] * 480 + [2024] * 720)
    assert fit(table).held_out_.by_time


@pytest.mark.usefixtures("quick_links")
def test_next_week_needs_the_weights_but_no_negative_one():
    table = purchases().assign(weight=lambda rows: np.where(rows.index, 1 + rows.index % 3, -1))
    model = fit(table)
    assert len(model.with_graph(table[1:]).recommend(0)) == 10
    with pytest.raises(sg.InputError, match="the edges' weights"):
        model.with_graph(purchases())


@pytest.mark.usefixtures("quick_links")
def test_without_types_a_node_of_another_kind_is_on_neither_side():
    facts = [(f"p{user}", "plays", f"game{item}") for user, item in purchases().to_numpy()]
    facts += [(f"game{item}", "tagged", f"tag{item % 4}") for item in range(124)]
    model = fit(pd.DataFrame(facts, columns=["head", "relation", "tail"]), edge_type="plays")
    table = model.recommend(top=200)
    assert table["id"].str.startswith("p").all()
    assert set(table["candidate"]) == {f"game{item}" for item in range(124)}
