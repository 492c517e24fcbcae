"""Recommendations from a database go through the rows that lie between two tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shop

import selfgraph as sg
from selfgraph.evaluation.checks.links import LinkSplit
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.relation import Relation

EXAMPLES = Path(__file__).parents[2] / "examples"


def planted_shop(seed=0, n_customers=100, n_products=100, n_orders=400):
    """Four in five of a customer's purchases are from one of five categories."""
    random = np.random.default_rng(seed)
    buyers, orders = random.integers(n_customers, size=n_orders), np.arange(n_orders).repeat(2)
    tastes = np.where(
        random.random(len(orders)) < 0.8, buyers[orders] % 5, random.integers(5, size=len(orders))
    )
    places = (random.random(len(orders)) ** 2 * (n_products // 5)).astype(int)
    columns = {
        "categories": {"id": range(5)},
        "customers": {"id": range(n_customers)},
        "products": {
            "id": range(n_products),
            "category_id": np.arange(n_products) % 5,
            "price": random.uniform(1, 90, n_products),
        },
        "orders": {
            "id": range(n_orders),
            "customer_id": buyers,
            "placed_at": pd.date_range("2024-01-01", "2024-12-31", periods=n_orders).floor("D"),
        },
        "order_lines": {
            "order_id": orders,
            "product_id": 5 * places + tastes,
            "quantity": random.integers(1, 4, len(orders)),
        },
    }
    return {name: pd.DataFrame(each) for name, each in columns.items()}


def purchases(tables):
    rows = tables["order_lines"].merge(tables["orders"], left_on="order_id", right_on="id")
    return rows.assign(
        id="customers:" + rows["customer_id"].astype(str),
        candidate="products:" + rows["product_id"].astype(str),
    )


def pairs_in(rows):
    return {*zip(rows["id"], rows["candidate"], strict=True)}


def later_recalls(tables, top=10):
    """The model's and popularity's recall of the last quarter's new pairs."""
    bought = purchases(tables)
    earlier = bought[bought["placed_at"] < "2024-10"]
    wanted = pairs_in(bought) - pairs_in(earlier)
    model = sg.LinkPredictor(random_state=0).fit(sg.read_database(tables, until="2024-09"))
    ours = model.recommend(top=top)
    assert not pairs_in(ours) & pairs_in(earlier)
    popular = ours[["id"]].drop_duplicates()
    popular = popular.merge(earlier["candidate"].value_counts().reset_index(), how="cross")
    known = pd.MultiIndex.from_frame(popular[["id", "candidate"]]).isin(pairs_in(earlier))
    popular = popular[~known].groupby("id").head(top)
    return [len(pairs_in(each) & wanted) / len(wanted) for each in (ours, popular)]


def chosen(tables, edge_type=None, to=None, **options):
    return Relation.choose(sg.read_database(tables, **options), edge_type, to).edge_type


def links_of(graph, edge_type=None):
    relation = Relation.choose(graph, edge_type, None)
    links = LinkGraph.of(relation.joined(graph), relation)
    ends = links.sources[links.links.sources], links.targets[links.links.targets]
    return links, sorted(zip(*(graph.ids[rows] for rows in ends), strict=True))


def test_later_purchases_are_found_far_better_than_by_popularity():
    ours, popular = later_recalls(planted_shop())
    assert ours > 1.5 * popular


@pytest.mark.parametrize("lines", [["quantity"], []], ids=["as nodes", "as edges"])
def test_each_order_line_is_a_link_at_its_orders_time(lines):
    tables = planted_shop()
    tables["order_lines"] = tables["order_lines"][["product_id", "order_id", *lines]]
    links, found = links_of(sg.read_database(tables))
    bought = purchases(tables)
    assert found == sorted(zip(bought["id"], bought["candidate"], strict=True))
    assert np.corrcoef(links.links.times, bought["placed_at"].astype(int))[0, 1] > 0.9999
    assert links.other_relations == ["products.category_id"]


def test_no_row_in_between_is_left_to_give_a_hidden_link_away():
    graph = sg.read_database(shop.frames())
    links, found = links_of(graph, "order_lines")
    assert len(found) == 120
    kept = {"wishes", "products.category_id", "categories.parent_id", "customers.country"}
    assert {*links.other_relations} == kept
    assert {*links_of(graph)[0].links.relations} == {"order_lines", "wishes"}


def test_a_sign_up_date_is_not_the_time_of_a_rating():
    users = pd.DataFrame({"user_id": range(1, 121), "joined": pd.date_range("2024", periods=120)})
    tables = {name: EXAMPLES / f"{name}.csv" for name in ("films", "ratings")}
    links, found = links_of(sg.read_database(tables | {"users": users}))
    assert ("users:1", "films:67") in found
    assert links.links.times is None


def test_rows_may_join_a_table_to_itself():
    messages = {"sender_id": [1, 2, 3, 3], "recipient_id": [2, 3, 1, 3], "size": [5, 7, 2, 5]}
    tables = {"users": pd.DataFrame({"id": [1, 2, 3]}), "messages": pd.DataFrame(messages)}
    found = links_of(sg.read_database(tables))[1]
    assert found == [("users:1", "users:2"), ("users:2", "users:3"), ("users:3", "users:1")]


def test_the_pair_of_tables_is_a_person_and_the_nearest_thing():
    assert chosen(EXAMPLES / "bookshop") == ("customers", "purchases", "books")
    tables = planted_shop()
    tables["stores"] = pd.DataFrame({"id": [1, 2]})
    tables["orders"]["store_id"] = [1, 2] * 200
    assert chosen(tables) == ("customers", "order_lines", "products")
    assert chosen(tables, to="stores") == ("customers", "orders", "stores")
    assert chosen(tables, to="categories") == ("customers", "order_lines", "categories")
    assert chosen(tables, to="customers") == ("products", "order_lines", "customers")
    assert chosen(tables, "products.category_id")[::2] == ("products", "categories")


def test_chinook_suggests_tracks_to_customers(data):
    pytest.importorskip("sqlalchemy")
    links, found = links_of(sg.read_database(data / "wild/chinook/Chinook_Sqlite.sqlite"))
    assert len(found) == 2240
    assert ("customer:2", "track:2") in found
    assert {"PlaylistTrack", "Track.AlbumId", "Track.GenreId"} < {*links.other_relations}


def test_an_unclear_pair_is_an_error_that_names_the_choices():
    tables = planted_shop()
    tables["orders"]["gift_customer_id"] = tables["orders"]["customer_id"][::-1].to_numpy()
    with pytest.raises(sg.InputError, match=r"orders\.customer_id.*orders\.gift_customer_id"):
        chosen(tables)
    assert chosen(tables, drop="orders.gift_customer_id")[::2] == ("customers", "products")


def test_the_command_takes_the_pair_from_an_id_and_reuses_its_model(run):
    tables = planted_shop(n_orders=60)
    tables["sellers"] = pd.DataFrame({"id": [1, 2]})
    tables["order_lines"]["seller_id"] = [1, 2] * 60
    Path("shop").mkdir()
    for name, frame in tables.items():
        frame.to_csv(f"shop/{name}.csv", index=False)
    status, _, error = run("recommend shop --to products")
    assert status == 2
    assert "products for customers" in error
    assert "products for sellers" in error
    first = run("recommend shop customers:1 --save-model shop.model")[1]
    assert first.count("products:") == 10
    assert run("recommend shop customers:1 --model shop.model")[1] == first


def test_compare_hides_purchases_and_not_the_keys_of_order_lines():
    split = LinkSplit.of(graph := sg.read_database(planted_shop()), seed=0)
    assert {*map(tuple, graph.node_types[split.positives])} == {("customers", "products")}
    ends = np.concatenate(split.train_graph.adjacency.nonzero())
    assert {*graph.node_types[ends]} == {"customers", "products", "categories"}


def test_lines_that_repeat_their_customer_keep_their_orders_time():
    tables = planted_shop()
    tables["order_lines"]["customer_id"] = purchases(tables)["customer_id"]
    relation = Relation.choose(graph := sg.read_database(tables), None, None)
    assert len(np.unique(LinkGraph.of(relation.joined(graph), relation).links.times)) > 300
