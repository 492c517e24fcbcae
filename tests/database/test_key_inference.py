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
