"""Strategies, memory budgets, matrices in files, prepared graphs and checkpoints."""

import errno
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from graphs import accuracy, from_edges, molecules, planted, random_graph
from numpy.testing import assert_allclose, assert_array_equal

import selfgraph as sg
from selfgraph import memory
from selfgraph.cli import main
from selfgraph.features import feature_set
from selfgraph.io.tables import typed
from selfgraph.methods.registry import ESTIMATORS
from selfgraph.sparse import Adjacency, pattern, store
from selfgraph.training import checkpoint, inference, strategy

EXAMPLES = Path(__file__).parents[1] / "examples"
close = partial(assert_allclose, atol=1e-5, rtol=0)


@pytest.fixture(params=ESTIMATORS)
def model(request):
    return ESTIMATORS[request.param](dim=16, epochs=6, random_state=0, device="cpu")


def said(model, data, capsys):
    model.set_params(epochs=1, dim=8, verbose=True).fit(data)
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "large"),
    [
        (sg.DGI(), "propagated beforehand"),
        (sg.MVGRL(), "propagated beforehand"),
        (sg.GraphBarlowTwins(), "sampled neighbours"),
        (sg.DGI(layers=2), "sampled neighbours"),
        (sg.MVGRL(layers=2), "sampled neighbours"),
        (sg.DGI(corruption="edges"), "the whole graph"),
    ],
    ids=str,
)
def test_the_strategy_follows_the_size_and_is_said(model, large, monkeypatch, capsys):
    assert "the whole graph" in said(model, random_graph(), capsys)
    monkeypatch.setattr(strategy, "_MOST_WHOLE", 20)
    assert large in said(model, random_graph(), capsys)


def test_a_strategy_that_does_not_fit_is_refused_with_one_that_does(capsys):
    graph, model = from_edges(30_000, [], np.arange(30_000.0)[:, None]), sg.DGI(epochs=0)
    model.set_params(memory="0.85GB", precision="fp32", verbose=True)
    with pytest.raises(sg.InputError, match=r"about 1\.\d GB.*take 0\.8 GB.*`strategy='rows'`"):
        model.fit(graph)
    model.set_params(strategy="rows").fit(graph)
    assert "propagated beforehand" in capsys.readouterr().err


def test_the_budget_does_not_change_the_batch_norms():
    graph = from_edges(20_000, [], np.random.default_rng(0).normal(size=(20_000, 2)))
    model = sg.GraphBarlowTwins(epochs=0, strategy="sampled", batch_size=8, random_state=0)
    one_pass = model.set_params(memory="8GB").fit_transform(graph)
    close(model.set_params(memory="0.64GB").fit_transform(graph), one_pass)


def test_positional_features_depend_on_neither_ids_nor_the_budget():
    bare, model = random_graph(), sg.Embedder(dim=8, epochs=2, random_state=0)
    named = sg.Graph(bare.adjacency, bare.features, ids=[f"n{row}" for row in range(30)])
    assert_array_equal(model.fit_transform(bare), model.fit_transform(named))
    with pytest.raises(sg.InputError, match="`features='given'`"):
        model.set_params(memory="0.62GB").fit(from_edges(30_000, [], np.arange(30_000.0)[:, None]))


def test_neighbors_reaches_sampling_without_a_batch_size():
    model = sg.GraphBarlowTwins(dim=8, epochs=2, strategy="sampled", random_state=0)
    usual = model.fit_transform(random_graph())
    assert not np.allclose(model.set_params(neighbors=1).fit_transform(random_graph()), usual)


def test_a_strategy_that_the_settings_rule_out_is_refused():
    with pytest.raises(sg.InputError, match="strategy='rows'"):
        sg.GraphBarlowTwins(strategy="rows").fit(random_graph())


@pytest.mark.parametrize("kind", [sg.DGI, sg.MVGRL])
@pytest.mark.parametrize("widest", [512, 100])
def test_training_on_rows_is_as_good_as_on_the_whole(kind, widest, monkeypatch):
    monkeypatch.setattr("selfgraph.training.rows._WIDEST", widest)
    graph, model = planted(), kind(dim=16, random_state=0)
    whole = accuracy(model.fit_transform(graph), graph.labels)
    rows = model.set_params(strategy="rows", batch_size=512).fit_transform(graph)
    assert accuracy(rows, graph.labels) > max(whole - 0.05, 0.85)


@pytest.mark.parametrize("table", [False, True])
def test_blocks_and_files_change_no_vector(model, table, monkeypatch):
    graph = random_graph(200, weighted=True, directed=True)
    if table:
        frame = pd.DataFrame(graph.features).assign(kind=list("abcd") * 50)
        graph = sg.Graph(graph.adjacency, frame, ids=np.arange(200), directed=True)
    vectors, files = model.fit_transform(graph), []
    monkeypatch.setattr(
        store, "mapped_array", lambda *a: files.append(a) or memory.mapped_array(*a)
    )
    for module, name, value in [
        (store, "_BLOCK_ROWS", 64),
        (store, "_WIDEST_PANEL", 8),
        (store, "_MOST_IN_MEMORY", 2000),
        (inference, "_WHOLE_VALUES", 100),
        (feature_set, "_BLOCK_CELLS", 300),
        (pattern, "_STRETCH", 50),
    ]:
        monkeypatch.setattr(module, name, value)
    close(model.transform(graph), vectors)
    assert files


def test_loops_are_found_stretch_by_stretch(monkeypatch):
    monkeypatch.setattr(pattern, "_STRETCH", 7)
    found = Adjacency.from_graph(random_graph()).weights.pattern
    assert torch.equal(found.loops, found.diagonal.nonzero()[:, 0])


def test_a_containers_limit_is_found_in_either_version(tmp_path):
    files = {
        "proc/self/cgroup": "4:memory:/old\n1:cpu:/\n0::/pod/job\n",
        "sys/fs/cgroup/memory/old/memory.limit_in_bytes": "3000\n",
        "sys/fs/cgroup/pod/job/memory.max": "max\n",
        "sys/fs/cgroup/pod/memory.max": "2000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(memory._container_limits(tmp_path / "proc", tmp_path / "sys")) == [3000, 2000]


def test_releasing_pages_loses_no_value(tmp_path):
    np.save(tmp_path / "theirs.npy", np.zeros(5))
    ours, theirs = memory.mapped_array((5,), float), np.load(tmp_path / "theirs.npy", "c")
    ours[:] = theirs[:] = 7
    memory.release(ours[1:], theirs)
    assert ours.tolist() == theirs.tolist() == [7] * 5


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
            lambda content: content.replace(b'format": 1', b'format": 9'),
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
    monkeypatch.setattr(typed, "_MANY_CELLS", 1)
    monkeypatch.setattr(memory, "budget_of", lambda size: 1)
    assert main([*line, "b.npz"]) == 0
    assert_array_equal(np.load("a.npz")["vectors"], np.load("b.npz")["vectors"])


def test_a_graph_read_within_a_small_budget_is_moved_to_files():
    whole, moved = (sg.read_graph(EXAMPLES / "edges.csv", memory=size) for size in ("1GB", "1kB"))
    assert memory.mapping_of(whole.adjacency.data) is None
    assert memory.mapping_of(moved.adjacency.data) is not None
    assert_array_equal(moved.adjacency.toarray(), whole.adjacency.toarray())
    with pytest.raises(sg.InputError, match="a size such as '8GB'"):
        sg.read_graph(EXAMPLES / "edges.csv", memory=8)


def test_a_prepared_graph_cannot_be_changed(tmp_path):
    sg.prepare(random_graph(), tmp_path / "ready")
    with pytest.raises(ValueError, match="read-only"):
        sg.read_graph(tmp_path / "ready").features[0] = 7


def interrupt(epoch, loss):
    if epoch == 4:
        raise KeyboardInterrupt


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(checkpoint, "_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)


@pytest.mark.parametrize("case", ["graph", "batches", "collection"])
def test_a_resumed_run_gives_the_result_of_an_unbroken_one(model, case, eager, tmp_path):
    data, epochs = molecules() if case == "collection" else random_graph(), []
    model.set_params(**{} if case == "graph" else {"batch_size": 5})
    vectors, losses = model.fit_transform(data), model.losses_
    with pytest.raises(KeyboardInterrupt):
        model.fit(data, callback=interrupt, checkpoint=tmp_path / "run")
    resumed = model.fit_transform(
        data, checkpoint=tmp_path / "run", resume=True, callback=lambda n, _: epochs.append(n)
    )
    assert (epochs, model.losses_) == ([4, 5, 6], losses)
    assert_array_equal(resumed, vectors)


def test_another_runs_checkpoint_is_refused(model, eager, tmp_path):
    resume = dict(checkpoint=tmp_path / "run", resume=True)
    model.fit(random_graph(), **resume)
    with pytest.raises(sg.InputError, match="other data, settings"):
        model.fit(random_graph(seed=1), **resume)
    with pytest.raises(sg.InputError, match="other data, settings"):
        model.set_params(learning_rate=0.01).fit(random_graph(), **resume)


def test_a_run_is_not_resumed_by_another_strategy(eager, tmp_path, monkeypatch):
    model, resume = sg.DGI(dim=8, random_state=0), dict(checkpoint=tmp_path / "run", resume=True)
    model.fit(random_graph(), **resume)
    monkeypatch.setattr(strategy, "_MOST_WHOLE", 20)
    with pytest.raises(sg.InputError, match="is from training on the whole graph"):
        model.fit(random_graph(), **resume)


def test_a_terminated_command_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = f"embed {EXAMPLES}/edges.csv --method gbt --dim 8 --set epochs=400 --set device=cpu -o"
    script = "import selfgraph.training.checkpoint as c; c._SECONDS = 0; import selfgraph.__main__"
    command = [sys.executable, "-c", script, *line.split(), "a.npz"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not Path("a.npz.checkpoint").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGTERM)
        assert "--resume" in process.stderr.read()
    assert (process.returncode, os.listdir()) == (130, ["a.npz.checkpoint"])  # noqa: PTH208
    assert main([*line.split(), "a.npz", "--resume"]) == main([*line.split(), "b.npz"]) == 0
    assert_array_equal(np.load("a.npz")["vectors"], np.load("b.npz")["vectors"])
    assert not Path("a.npz.checkpoint").exists()
