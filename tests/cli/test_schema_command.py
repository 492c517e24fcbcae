"""Seeing, correcting and keeping a schema, and typed graphs, on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import selfgraph as sg

SMALL = "--dim 8 --set epochs=2"
ROWS = np.arange(40)


@pytest.fixture(autouse=True)
def tables(run):
    ratings = {"userId": ROWS % 8, "movieId": ROWS % 11, "stars": ROWS % 5 + 1}
    pd.DataFrame(ratings).assign(year=2000 + ROWS // 2).to_csv("ratings.csv", index=False)
    users = {"userId": range(8), "zip": [11, 12] * 4}
    pd.DataFrame(users).to_csv("users.csv", index=False)
    films = {"movieId": range(11), "minutes": np.arange(11) * 1.5 + 80}
    pd.DataFrame(films).to_csv("films.csv", index=False)


def test_a_schema_is_printed_corrected_and_followed(run):
    status, printed, _ = run("schema ratings.csv --nodes users.csv --nodes films.csv")
    assert status == 0
    assert 'source_type = "user"' in printed
    Path("s.toml").write_text(printed.replace('stars = "ignore"', 'stars = "weight"'), "utf-8")
    line = "embed ratings.csv --nodes users.csv --nodes films.csv --schema s.toml"
    assert run(f"{line} --type zip=category {SMALL} --save-model m -o v.csv")[0] == 0
    schema = sg.load("m").schema_
    assert schema.edges[0].column("weight") == "stars"
    assert schema.node_features("user") == {"zip": "category"}
    assert schema.node_features("movie") == {"minutes": "number"}


def test_apply_follows_the_saved_schema(run):
    ends = "--source movieId --target userId --no-bipartite --weight stars"
    run(f"embed ratings.csv {ends} {SMALL} --save-model m -o first.csv")
    table = pd.read_csv("ratings.csv").assign(weight=ROWS)
    table.iloc[:, ::-1].to_csv("later.csv", index=False)
    status, _, summary = run("apply m later.csv -o second.csv")
    assert (status, "ignored 'weight'" in summary) == (0, True)
    first, second = (pd.read_csv(name, index_col=0) for name in ("first.csv", "second.csv"))
    pd.testing.assert_frame_equal(first, second, atol=1e-4)


def test_until_and_similar_to_a_type(run):
    assert run(f"embed ratings.csv --time year --until 2001 {SMALL} -o v.parquet")[0] == 0
    assert pd.read_parquet("v.parquet")["type"].value_counts().to_dict() == {"user": 4, "movie": 4}
    assert run("similar v.parquet user:0 --to movie -o near.csv")[0] == 0
    assert sorted(pd.read_csv("near.csv")["neighbor"]) == [f"movie:{n}" for n in range(4)]
    assert "'movie'" in run("similar v.parquet user:0 --to film")[2]


def test_two_node_tables_of_one_type_are_both_used(run):
    pd.DataFrame({"userId": range(8), "age": ROWS[:8] % 3}).to_csv("ages.csv", index=False)
    run("schema ratings.csv --nodes user=users.csv --nodes ages.csv -o s.toml")
    assert set(sg.Schema.read("s.toml").node_features("user")) == {"zip", "age"}


def test_a_question_names_flags_and_exits_with_2(run):
    Path("sales.csv").write_text("buyer_id,seller_id\n1,2\n2,3\n")
    status, _, message = run("embed sales.csv -o v.csv")
    assert (status, "--no-bipartite" in message, Path("v.csv").exists()) == (2, True, False)


def test_a_repeated_option_is_not_ignored(run):
    status, _, message = run("schema ratings.csv --weight stars --weight year")
    assert (status, "--weight" in message) == (2, True)
