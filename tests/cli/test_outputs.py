"""A command destroys nothing that it reads or writes, and finds that out before it trains."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import selfgraph as sg

SMALL = "--dim 8 --set epochs=2"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "edges.csv --nodes shop.metadata.tsv -o shop.tsv",
        "edges.csv -o v.tsv --save-model v.metadata.tsv",
        "folder -o folder/g1.csv",
        "edges.csv -o dangling.csv --save-model old.model",
    ],
)
def test_an_output_that_would_destroy_something_is_refused_first(run, line):
    shutil.copy("nodes.csv", "shop.metadata.tsv")
    Path("old.model").write_text("precious")
    Path("dangling.csv").symlink_to("gone/v.csv")
    Path("folder").mkdir()
    for name in ("g1.csv", "g2.csv"):
        Path("folder", name).write_text("from,to\na,b\nb,c\n")
    before = contents()
    status, _, message = run(f"embed {line} {SMALL}")
    assert (status, "Trained" in message, contents()) == (2, False, before)


def test_a_prepared_folder_that_was_cut_is_prepared_again(run):
    run("prepare edges.csv -o graph")
    Path("graph/selfgraph.json").write_text('{"form')
    assert run("embed graph -o v.csv")[0] == 2
    assert run("prepare edges.csv -o graph")[0] == 0
    assert str(sg.read_graph("graph")) == str(sg.read_graph("edges.csv"))


def test_one_very_long_id_is_refused_for_npz(run):
    rows = [f"n{row},n{row + 1}" for row in range(20_000)]
    Path("long.csv").write_text("\n".join(["from,to", f"n0,{'x' * 20_000}", *rows]))
    status, _, message = run("embed long.csv -o v.npz")
    assert (status, "parquet" in message.lower(), "Trained" in message) == (2, True, False)


def test_any_id_can_be_printed_on_any_terminal(run):
    Path("v.csv").write_text("id,0,1\n東京,1,0\nOslo,1,1\n", "utf-8")
    command = [sys.executable, "-m", "selfgraph", "similar", "v.csv", "Oslo"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert rb"\u6771\u4eac" in done.stdout


def test_moved_lists_only_the_type_that_was_asked_for(run):
    embed = "embed bookshop --to customers --dim 4 --set epochs=1 -o v.parquet"
    assert run(f"{embed} --save-model m")[0] == run(f"{embed} --previous m --moved m.csv")[0] == 0
    assert {*pd.read_csv("m.csv")["id"]} == {*pd.read_parquet("v.parquet")["id"]}
