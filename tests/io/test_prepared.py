"""Prepared graphs, and reading within a memory budget."""

import errno
import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import from_edges, molecules, random_graph
from numpy.testing import assert_allclose, assert_array_equal

import selfgraph as sg
from selfgraph import spill
from selfgraph.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
close = partial(assert_allclose, atol=1e-5, rtol=0)


MESSY = pd.DataFrame(
    {
        "age": [31, None, 58, 20, 44],
        "plan": pd.Categorical(["free", "pro", None, "pro", "free"]),
        "city": ["Oslo", "Rome", "Oslo", None, "Rome"],
        "since": pd.to_datetime(["2020-01-02", None, "2021-05-06", "2019-01-01", "2022-02-02"]),
        "tags": [["a", "b"], ["a"], [], None, ["b"]],
    }
)
DATA = {
    "bare": lambda: sg.Graph(random_graph().adjacency),
    "matrix": lambda: random_graph(weighted=True, directed=True),
    "sparse": lambda: sg.Graph(random_graph().adjacency, random_graph(seed=1).adjacency),
    "table": lambda: from_edges(
        5, [(0, 1), (1, 2)], MESSY, ids=list("abcd7"), labels=[*"xyxy", None]
    ),
    "collection": lambda: sg.Collection.of(molecules(), labels=np.arange(12) % 2),
    "molecules": lambda: sg.read_graphs(EXAMPLES / "molecules.csv"),
}


@pytest.mark.parametrize("kind", DATA)
def test_a_prepared_graph_is_the_graph(kind, tmp_path):
    data, model = DATA[kind](), sg.Embedder(dim=8, epochs=2, random_state=0)
    sg.prepare(random_graph(), tmp_path / "ready")
    sg.prepare(data, tmp_path / "ready")
    opened = sg.io.read(tmp_path / "ready")
    assert (str(opened), opened.ids.tolist()) == (str(data), data.ids.tolist())
    assert pd.Series(opened.labels).equals(pd.Series(data.labels))
    assert_array_equal(model.fit_transform(opened), model.fit_transform(data))
    assert [each.name for each in tmp_path.iterdir()] == ["ready"]


def test_every_command_takes_a_prepared_graph(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = f"{EXAMPLES}/edges.csv --nodes {EXAMPLES}/nodes.csv --label segment"
    for line in [
        f"prepare {files} -o ready",
        f"embed {files} --dim 8 -o a.parquet",
        "embed ready --dim 8 --save-model m -o b.parquet",
        "apply m ready -o c.parquet",
        "evaluate c.parquet --labels ready",
        "compare ready --method auto --seeds 1 --dim 8",
    ]:
        assert main(line.split()) == 0, capsys.readouterr().err
    first, *others = (sg.io.read_vectors(f"{name}.parquet") for name in "abc")
    for other in others:
        close(other.vectors, first.vectors)
    assert main(["embed", "ready", "--label", "age", "-o", "d.csv"]) == 2
    assert "selfgraph prepare" in capsys.readouterr().err


def test_prepare_replaces_nothing_else_and_leaves_nothing_half_written(tmp_path, monkeypatch):
    sg.prepare(random_graph(), ready := tmp_path / "ready")
    with pytest.raises(sg.InputError, match="holds more than a prepared graph"):
        sg.prepare(random_graph(), tmp_path)

    def fail(_):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        sg.prepare(random_graph(5), ready)
    assert (list(tmp_path.iterdir()), sg.read_graph(ready).n_nodes) == ([ready], 30)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("features.npy", lambda content: content[:-8], "damaged"),
        ("selfgraph.json", lambda content: content[:-8], "damaged"),
        (
            "selfgraph.json",
            lambda content: content.replace(b'format": 4', b'format": 9'),
            "upgrade",
        ),
    ],
)
def test_a_damaged_or_newer_prepared_graph_is_refused(file, change, message, tmp_path):
    sg.prepare(random_graph(), ready := tmp_path / "ready")
    (ready / file).write_bytes(change((ready / file).read_bytes()))
    with pytest.raises(sg.InputError, match=message):
        sg.read_graph(ready)


def test_one_of_a_prepared_graphs_labels_can_be_chosen(tmp_path):
    graph = sg.read_graph(EXAMPLES / "edges.csv", EXAMPLES / "nodes.csv", label=["age", "segment"])
    sg.prepare(graph, tmp_path / "ready")
    chosen = sg.read_graph(tmp_path / "ready", label="Segment")
    assert chosen.labels.tolist() == pd.read_csv(EXAMPLES / "nodes.csv")["segment"].tolist()


def test_a_large_table_is_read_through_files_to_the_same_vectors(tmp_path, monkeypatch):
    nodes = pd.read_csv(EXAMPLES / "nodes.csv").set_index("id")
    nodes.assign(gaps=nodes["basket"].where(nodes["age"] > 40)).to_parquet(tmp_path / "n.parquet")
    monkeypatch.chdir(tmp_path)
    line = f"embed {EXAMPLES}/edges.csv --nodes n.parquet --label segment --dim 8 -o".split()
    assert main([*line, "a.npz"]) == 0
    monkeypatch.setattr(spill, "current_limit", lambda: 10_000)
    assert main([*line, "b.npz"]) == 0
    assert_array_equal(np.load("a.npz")["vectors"], np.load("b.npz")["vectors"])


def test_a_prepared_graph_cannot_be_changed(tmp_path):
    sg.prepare(random_graph(), tmp_path / "ready")
    with pytest.raises(ValueError, match="read-only"):
        sg.read_graph(tmp_path / "ready").features[0] = 7
