"""`selfgraph cluster`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from selfgraph.io import write_vectors

GRAPH = "--graph edges.csv --nodes nodes.csv --label segment"


@pytest.fixture
def nodes(run):
    """The example's nodes, with a vector for each segment in v.npz."""
    nodes = pd.read_csv("nodes.csv")
    vectors = pd.get_dummies(nodes["segment"]).to_numpy(np.float32)
    write_vectors("v.npz", nodes["id"].to_numpy(), vectors)
    return nodes


def test_it_prints_the_groups_and_writes_them(run, nodes):
    status, out, err = run(f"cluster v.npz {GRAPH} -o ids.csv --descriptions groups.parquet")
    ids, groups = pd.read_csv("ids.csv"), pd.read_parquet("groups.parquet")
    assert status == 0
    assert "  segment: outdoor (100%, against 0%)\n" in out
    assert "Wrote 150 rows to ids.csv." in err
    assert ids["id"].equals(nodes["id"])
    assert groups["size"].tolist() == nodes["segment"].value_counts().tolist()
    assert [*groups] == ["cluster", "size", "members", "names", "traits", "summary"]


def test_json_has_the_ids_and_the_descriptions(run, nodes):
    result = json.loads(run("cluster v.npz --clusters 2 --json")[1])
    assert [*result["assignments"][0]] == ["id", "cluster"]
    assert sum(group["size"] for group in result["clusters"]) == len(nodes)


def test_users_text_stays_text(run, nodes):
    nodes.assign(name="=1+1\x1b[2J" + nodes["id"]).to_csv("nodes.csv", index=False)
    out = run(f"cluster v.npz {GRAPH} --descriptions groups.csv")[1]
    assert "Typical: =1+1\\x1b[2Jshopper" in out
    assert "\x1b" not in out
    assert pd.read_csv("groups.csv")["names"].str.startswith("'=1+1").all()


def test_a_collection_names_its_column_with_another_flag(run):
    Path("many.csv").write_text("net,source,target\na,1,2\nb,1,2\nc,1,2\n")
    write_vectors("v.npz", np.array([*"abc"]), np.eye(3, dtype=np.float32))
    assert run("cluster v.npz --graph many.csv --graph-column net")[0] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--nodes nodes.csv", "add --graph INPUT"),
        ("--clusters 151", "Cannot make 151 groups of 150 vectors"),
        ("--seed -1", "--seed must be"),
        ("-o ids.txt", "end it in .parquet or .csv"),
        (f"{GRAPH} --descriptions nodes.csv", "would overwrite"),
        ("-o a.csv --descriptions a.csv", "would overwrite"),
        ("--graph ratings.csv", "shares no id"),
    ],
)
def test_mistakes_get_one_line(run, nodes, options, message):
    status, out, err = run(f"cluster v.npz {options}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_label_that_was_a_feature_is_no_evidence(run):
    run("embed edges.csv --nodes nodes.csv --dim 4 --set epochs=0 -o leak.parquet")
    summary = run("cluster leak.parquet --graph edges.csv --nodes nodes.csv --label segment")[2]
    assert "made with 'segment' as a feature" in summary
