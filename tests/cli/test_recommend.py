import json

import pandas as pd
import pytest
from graphs import purchases


@pytest.fixture
def shop(run):
    purchases().to_csv("bought.csv", index=False)
    titles = ["=1+1", *(f"Thing {n} of line {n % 4}" for n in range(1, 120))]
    pd.DataFrame({"item_id": range(120), "title": titles}).to_csv("items.csv", index=False)
    return run


def test_suggestions_are_shown_by_title_with_their_reasons(shop):
    status, out, err = shop(
        "recommend bought.csv 5 --nodes items.csv --show TITLE --explain --top 2"
    )
    header, *rows = out.splitlines()
    assert (status, header.split()) == (0, ["id", "rank", "candidate", "title", "score", "because"])
    assert [(row.split()[0], row.count("of line 1")) for row in rows] == [("user:5", 4)] * 2
    assert "NDCG@20" in err.splitlines()[-1]
    assert "popularity" in err.splitlines()[-1]


@pytest.mark.usefixtures("few_holdouts")
def test_a_saved_model_ranks_the_next_file(shop):
    line = "recommend bought.csv --nodes items.csv --show title --top 200"
    assert shop(f"{line} --save-model links.model -o first.csv")[0] == 0
    assert shop(f"{line} --model links.model -o again.csv")[0] == 0
    first = pd.read_csv("first.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), first)
    assert "'=1+1" in set(first["title"])
    purchases(160, seed=1).to_csv("next.csv", index=False)
    result = json.loads(
        shop("recommend next.csv 159 --nodes items.csv --model links.model --json")[1]
    )
    assert [row["id"] for row in result["recommendations"]] == ["user:159"] * 10
    assert result["held_out"]["model"]["ndcg"] > result["held_out"]["popularity"]["ndcg"]
    assert "recommend --model" in shop("apply links.model next.csv -o vectors.csv")[2]
    assert "leave out --model" in shop("recommend next.csv --model links.model --to shop")[2]


@pytest.mark.usefixtures("quick_links")
def test_to_turns_the_links_round(shop):
    assert shop("recommend bought.csv --to user --top 1 -o buyers.parquet")[0] == 0
    table = pd.read_parquet("buyers.parquet")
    assert len(table) == 120
    assert table["candidate"].str.startswith("user:").all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("user:999", "There is no node 'user:999'"),
        ("--to film", "No node has the type 'film'"),
        ("user:1 --to user", "No edge links nodes of 'user' and 'user'"),
        ("--edge-type liked", "There is no relation 'liked'"),
        ("--show title", "add --nodes"),
        ("-o bought.csv", "would overwrite"),
        ("-o out.txt", "end it in .parquet or .csv"),
    ],
)
def test_a_mistake_is_refused_before_the_fit(shop, monkeypatch, options, message):
    monkeypatch.delattr("selfgraph.LinkPredictor.fit")
    status, _, err = shop(f"recommend bought.csv {options}")
    assert status == 2
    assert message in err.splitlines()[-1]
