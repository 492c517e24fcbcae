"""Which columns are taken for keys, and which get a question."""

import numpy as np
import pandas as pd
import pytest
import shop

import selfgraph as sg

USERS = pd.DataFrame({"id": range(1, 41), "age": np.arange(40) % 9})
SOME = np.arange(90) % 37 + 1


def read(columns, keywords=None, **others):
    posts = pd.DataFrame({"id": range(1, 91), "user_id": SOME, **columns})
    return sg.read_database({"users": USERS, "posts": posts, **others}, **keywords or {})


@pytest.mark.parametrize(
    ("name", "values", "parent"),
    [
        ("lastEditorUserId", SOME, "users"),
        ("author_id", SOME, "users"),
        ("created_by", SOME, "users"),
        ("parent_id", SOME, "posts"),
        ("reply_to_post_id", SOME, "posts"),
        ("USER", SOME, "users"),
        ("users", SOME, None),
        ("likes", SOME, None),
        ("num_users", SOME, None),
        ("user_age", SOME, None),
        ("type_id", SOME % 3 + 1, None),
        ("old_user_id", SOME + 1000, None),
        ("user", SOME / 7, None),
    ],
)
def test_a_column_of_small_integers_needs_a_name_that_points_to_the_table(name, values, parent):
    assert shop.keys_of(read({name: values})).get(f"posts.{name}") == parent


def test_codes_need_no_such_name():
    airports = pd.DataFrame(
        {"iata": ["OSL", "LIM", "WDH", "NRT", "CPT", "AKL"], "gates": [5, 2] * 3}
    )
    graph = read({"origin": [*airports["iata"]] * 15}, airports=airports)
    assert shop.keys_of(graph)["posts.origin"] == "airports"
    assert "airports:OSL" in graph.ids


def test_a_table_that_shares_its_key_refers_to_the_one_it_is_named_after():
    profiles = pd.DataFrame({"user_id": range(1, 41), "height": np.arange(40) / 3})
    graph = read({}, profiles=profiles)
    assert shop.keys_of(graph) == {"posts.user_id": "users", "profiles.user_id": "users"}


def test_the_longest_name_wins():
    items = pd.DataFrame({"id": range(1, 41), "size": np.arange(40) % 3})
    graph = read({"order_item_id": SOME}, items=items, order_items=items)
    assert shop.keys_of(graph)["posts.order_item_id"] == "order_items"


@pytest.mark.parametrize("columns", [{"checker_id": SOME}, {"old_user_id": SOME + 30}])
def test_doubt_is_a_question_and_either_answer_settles_it(columns):
    column = f"posts.{next(iter(columns))}"
    with pytest.raises(sg.InputError, match=f"{column} may be a key of users.*keys=.*types="):
        read(columns)
    assert shop.keys_of(read(columns, {"keys": {column: "Users"}}))[column] == "users"
    assert column not in shop.keys_of(read(columns, {"types": {column: "category"}}))


def test_two_likely_times_are_a_question_only_for_until():
    dates = dict.fromkeys(["drafted", "published"], pd.date_range("2024-01-01", periods=90))
    assert read(dates).schema.tables[0].time is None
    with pytest.raises(sg.InputError, match="may date from any of 'drafted', 'published'"):
        read(dates, {"until": "2024-01"})
    assert read(dates, {"until": "2024-01", "time": "posts.published"}).n_nodes == 40 + 31


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: read({}, users=USERS.replace({"id": {40: 39}})),
            "row 40, repeats '39' in its key",
        ),
        (lambda: read({}, {"label": "posts.topic"}), "has no column 'topic'"),
        (
            lambda: read({}, {"label": "topics.name"}),
            "has no table 'topics', only 'posts', 'users'",
        ),
        (lambda: read({}, {"label": "topic"}), "no column 'topic' in any table"),
        (lambda: read({}, {"until": 2020}), "has no column of dates"),
        (lambda: read({}, {"source": "id"}), "`source=` does not apply to a database"),
        (lambda: read({"id": [None, *range(89)]}), "row 1, has no value in its key 'id'"),
        (lambda: read({"fee": ["unknown", *map(str, range(89))]}), "'unknown' among the numbers"),
        (lambda: read({}, Users=USERS), "two tables named"),
        (
            lambda: sg.read_database({"users": USERS, "staff": USERS}),
            "no key that joins its tables",
        ),
        (lambda: sg.read_database({"users": USERS[:0]}), "no table with any rows"),
        (lambda: sg.read_database(USERS), "Expected a database"),
        (lambda: sg.read_database("nowhere.sqlite"), "There is no file"),
    ],
)
def test_a_mistake_gets_one_sentence(call, message):
    with pytest.raises(sg.InputError, match=message):
        call()


def test_a_folder_of_edge_lists_stays_a_collection(write, tmp_path):
    write("source,target\n1,2\n", "a.csv"), write("from,to,weight\n1,2,5\n", "b.csv")
    assert len(sg.read_graphs(tmp_path)) == 2


def test_so_does_one_with_unusual_names(write, tmp_path):
    write("gene,drug\na,b\n", "a.csv"), write("cell,tissue\nc,d\n", "b.csv")
    assert len(sg.read_graphs(tmp_path)) == 2


def test_tables_that_start_alike_are_a_database(tmp_path):
    for name, more in {
        "artists": {},
        "albums": {"artist_id": SOME},
        "tracks": {"album_id": SOME},
    }.items():
        pd.DataFrame({"id": range(1, 91), "name": "x", **more}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    assert len(shop.keys_of(sg.read_graph(tmp_path))) == 2


@pytest.mark.parametrize(
    ("parent", "key", "child", "own", "column"),
    [
        ("customer", "c_custkey", "orders", "o_orderkey", "o_custkey"),
        ("item", "i_item_sk", "store_sales", "ss_ticket_number", "ss_item_sk"),
        ("auth_user", "id", "shop_order", "id", "user_id"),
        ("CUSTOMERS", "CUSTOMERID", "ORDERS", "ORDERID", "CUSTOMERID"),
        ("dim_customer", "customer_key", "fact_sales", "sale_id", "customer_key"),
        ("employees", "id", "departments", "id", "manager_id"),
        *[
            (plural, "id", "t", "id", f"{one}_id")
            for plural, one in [
                ("movies", "movie"),
                ("addresses", "address"),
                ("houses", "house"),
                ("cities", "city"),
                ("days", "day"),
            ]
        ],
    ],
)
def test_ways_of_naming(parent, key, child, own, column):
    frames = {
        parent: USERS.rename(columns={"id": key}),
        child: pd.DataFrame({own: range(2, 92), column: SOME}),
    }
    graph = sg.read_database(frames)
    assert shop.keys_of(graph) == {f"{child}.{column}": parent}
    assert f"{child.lower()}:91" in graph.ids


def test_ids_of_an_absent_table_are_no_keys(data):
    keys = shop.keys_of(sg.read_graph(data / "wild/movielens"))
    assert keys == {f"{name}.movieId": "movies" for name in ("links", "ratings", "tags")}


def test_which_date_is_a_rows_own():
    days = pd.Series(pd.date_range("2024-01-01", periods=90))
    deliveries = pd.DataFrame({"user_id": SOME, "delivery_date": days})
    graph = read(
        {"verified_at": days.where(days.index < 9)}, {"until": "2024-01"}, deliveries=deliveries
    )
    assert pd.Series(graph.node_types).value_counts().to_dict() == dict(
        posts=90, users=40, deliveries=31
    )
    with pytest.raises(sg.InputError, match="year may say when"):
        read({"year": 2000 + SOME}, {"until": 2010}, deliveries=deliveries)


def test_replies_to_a_later_post_are_left_out_however_long_the_chain():
    users = USERS.assign(created_at=["2020-01-01"] * 39 + ["2030-01-01"])
    posts = pd.DataFrame(
        {"id": range(90), "parent_id": [None, *range(89)], "user_id": [1] * 5 + [40] + [1] * 84}
    )
    graph = sg.read_database({"users": users, "posts": posts}, until=2025)
    assert (graph.node_types == "posts").sum() == 5


def test_a_table_may_be_empty_next_time():
    tables = shop.frames()
    schema, tables["wishes"] = sg.read_database(tables).schema, tables["wishes"][:0]
    assert "wishes" not in set(sg.read_database(tables, schema=schema).edges.relations)


@pytest.mark.parametrize("address", ["jdbc:postgresql://ann:hush@/x", "host=db password=hush"])
def test_an_address_of_another_form_keeps_its_password(address):
    with pytest.raises(sg.InputError, match="There is no file") as error:
        sg.read_database(address)
    assert "hush" not in str(error.value)
