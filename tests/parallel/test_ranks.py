"""Two processes, started once for all these tests, against one."""

import os
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import ranks
import torch
from graphs import accuracy, planted

import selfgraph as sg
from selfgraph.io import read_vectors
from selfgraph.methods.estimator import base
from selfgraph.methods.registry import ESTIMATORS
from selfgraph.sparse import BlockStore
from selfgraph.training import inference

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    file = tmp_path_factory.mktemp("ranks") / "results"
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = dict(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(free.getsockname()[1]))
    shared = os.environ | meeting | dict(WORLD_SIZE="2", OMP_NUM_THREADS="1")
    shared["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, ranks.__file__, file]
    with subprocess.Popen(command, env=shared | {"RANK": "1"}):
        first = subprocess.run(command, env=shared | {"RANK": "0"}, capture_output=True, text=True)
    assert file.exists(), first.stderr
    return SimpleNamespace(results=torch.load(file, weights_only=False), last_words=first.stderr)


@pytest.mark.parametrize("case", ranks.GRADIENTS)
def test_two_ranks_give_the_gradient_of_one(two, case):
    expected = ranks.gradient(case)
    assert expected.abs().max() > 0.003
    torch.testing.assert_close(two.results[case], expected, atol=1e-5, rtol=1e-3)


def test_a_backward_pass_on_another_thread_spans_the_ranks(two):
    for case in ranks.THREADED:
        torch.testing.assert_close(two.results[case, "thread"], two.results[case])


def test_two_ranks_give_the_default_models_gradient(two):
    torch.testing.assert_close(two.results["pairs"], ranks.pair_gradient())


@pytest.mark.parametrize("method", ESTIMATORS)
@pytest.mark.parametrize("collection", [False, True])
def test_divided_inference_gives_each_row_once(two, method, collection, monkeypatch):
    monkeypatch.setattr(inference, "_PART_VALUES", 800)
    ours, alone = two.results[method, collection], ranks.vectors(method, collection, epochs=0)
    # Principal axes may come with either sign, so rows are compared by their products.
    np.testing.assert_allclose(ours @ ours.T, alone @ alone.T, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("method", ESTIMATORS)
def test_two_ranks_learn(two, method):
    assert accuracy(two.results[method, "trained"], planted().labels) > 0.85
    assert two.results[method, "trained graphs"].shape == (33, 16)


@pytest.mark.parametrize("case", ranks.DEFAULT)
def test_the_default_models_vectors_do_not_depend_on_the_ranks(two, case, monkeypatch):
    monkeypatch.setattr(base, "BlockStore", partial(BlockStore, block_rows=130))
    np.testing.assert_allclose(two.results["default", case], ranks.default_vectors(case), atol=2e-3)


def test_attention_reads_the_neighbors_that_another_rank_owns(two):
    alone = ranks.vectors("gbt", False, encoder="gat", epochs=0)
    np.testing.assert_allclose(two.results["attention"], alone, atol=1e-4)


def test_two_ranks_resume(two):
    np.testing.assert_array_equal(*two.results["resumed"])


def test_ranks_agree_on_a_users_encoder(two):
    np.testing.assert_allclose(*two.results["own"], atol=1e-6)


def test_ranks_agree_on_the_loss_and_so_on_the_best_epoch(two):
    assert two.results["losses"] == [[0.5, 0.5]] * 2


def test_ranks_with_different_data_are_refused(two):
    assert "different data" in two.results["refusal"]


def test_a_dead_rank_ends_the_job(two):
    assert "TeamError: Rank 0 lost touch" in two.last_words


@pytest.mark.parametrize("output", [["out.csv"], ["out.parquet", "--parts"]])
def test_torchrun_writes_each_id_once(output, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    embed = [
        "-m",
        "selfgraph",
        "embed",
        EXAMPLES / "edges.csv",
        "--dim=8",
        "--set=epochs=2",
        "-o",
        *output,
    ]
    printed = subprocess.run(
        [*torchrun, *meeting, *embed],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    ).stderr
    assert printed.count("Wrote 150 vectors") == 1, printed
    assert [*read_vectors(tmp_path / output[0]).ids] == [*sg.read_graph(EXAMPLES / "edges.csv").ids]
    assert len([*tmp_path.glob("out.parquet/*")]) == 2 * ("--parts" in output)


def test_a_torch_without_distributed_fits_alone_and_refuses_several_ranks():
    script = """
import os, sys

class WithoutDistributed:
    "Removes the functions by which torch.distributed, as it loads, knows that it was built."
    def find_spec(name, *_):
        if name == "torch.distributed":
            for part in ("c10d", "rpc", "dist_autograd", "faulty_agent"):
                vars(sys.modules["torch._C"]).pop(f"_{part}_init", None)

sys.meta_path.insert(0, WithoutDistributed)
import selfgraph as sg

with sg.together() as rank:
    for kind in (sg.Embedder, sg.DGI, sg.MVGRL, sg.GraphBarlowTwins):
        print(rank, len(kind(dim=8, epochs=2).fit_transform(sg.Graph([[0, 1], [1, 0]]))))
os.environ.update(WORLD_SIZE="2", RANK="0", MASTER_ADDR="127.0.0.1")
sg.together().__enter__()
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout == "0 2\n" * 4, printed.stderr
    assert "built without torch.distributed: start one process" in printed.stderr
