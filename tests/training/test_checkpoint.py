"""Stopping and resuming."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from graphs import molecules, planted, random_graph
from numpy.testing import assert_array_equal

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.methods.embedder.nodes import Diffused
from selfgraph.methods.registry import ESTIMATORS
from selfgraph.training import checkpoint, finished

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(params=ESTIMATORS)
def model(request):
    return ESTIMATORS[request.param](dim=16, epochs=6, random_state=0, device="cpu")


def interrupt(epoch, loss):
    if epoch == 4:
        raise KeyboardInterrupt


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(checkpoint, "_MIN_INTERVAL", 0)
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


def test_a_terminated_command_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = f"embed {EXAMPLES}/edges.csv --method gbt --dim 8 --set epochs=30 --set device=cpu -o"
    script = """
import time
from selfgraph.training import checkpoint

checkpoint._MIN_INTERVAL = 0
save = checkpoint.Checkpoint.save_if_due
checkpoint.Checkpoint.save_if_due = lambda *a: save(*a) or time.sleep(1)  # Time for the signal.
import selfgraph.__main__
"""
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


def test_a_run_is_not_resumed_in_another_precision(eager, tmp_path, monkeypatch):
    model = sg.DGI(dim=8, epochs=2, random_state=0, device="cpu")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    model.fit(random_graph(), checkpoint=tmp_path / "run")
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    with pytest.raises(sg.InputError, match=r"is from training on .*bfloat16.*`precision=`"):
        model.fit(random_graph(), checkpoint=tmp_path / "run", resume=True)


def test_finished_stages_are_not_computed_again(eager, tmp_path, monkeypatch):
    graph = planted()
    model = sg.Embedder(dim=16, epochs=6, features="given+structure", random_state=0)
    vectors, worth = model.fit_transform(graph), model.worth_
    monkeypatch.setattr(finished, "_MIN_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        model.fit(graph, callback=interrupt, checkpoint=tmp_path / "run")
    diffused, diffuse = [], Diffused.transform
    monkeypatch.setattr(sg.Embedder, "inspect", None)
    monkeypatch.setattr(
        Diffused, "transform", lambda self, data: diffused.append(self.name) or diffuse(self, data)
    )
    assert_array_equal(
        model.fit_transform(graph, checkpoint=tmp_path / "run", resume=True), vectors
    )
    assert diffused == ["near"]
    assert model.worth_.equals(worth)


def test_a_stage_is_computed_again_if_what_it_read_was_fitted_otherwise(tmp_path, monkeypatch):
    model, graph = sg.Embedder(dim=16, epochs=20, random_state=0), planted()
    vectors = model.fit_transform(graph)
    monkeypatch.setattr(finished, "_MIN_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_MIN_INTERVAL", 1e9)
    model.fit(graph, callback=lambda epoch, loss: epoch == 2, checkpoint=tmp_path / "run")
    assert_array_equal(
        model.fit_transform(graph, checkpoint=tmp_path / "run", resume=True), vectors
    )


def test_the_command_removes_its_stages_when_it_is_done(run, monkeypatch, tmp_path):
    monkeypatch.setattr(finished, "_MIN_SECONDS", 0)
    assert run("embed edges.csv --dim 4 -o out.csv")[0] == 0
    assert [each.name for each in tmp_path.glob("out*")] == ["out.csv"]


def test_another_runs_finished_stages_are_not_used(tmp_path, monkeypatch):
    model = sg.Embedder(dim=16, epochs=6, features="structure", random_state=0)
    vectors = model.fit_transform(planted(seed=1))
    monkeypatch.setattr(finished, "_MIN_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_MIN_INTERVAL", 1e9)
    with pytest.raises(KeyboardInterrupt):
        model.fit(planted(), callback=interrupt, checkpoint=tmp_path / "run")
    assert (tmp_path / "run.stages").is_dir()
    resumed = model.fit_transform(planted(seed=1), checkpoint=tmp_path / "run", resume=True)
    assert_array_equal(resumed, vectors)
