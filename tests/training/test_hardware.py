"""What is done with a GPU, as far as a machine without one can tell."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from graphs import random_graph

import selfgraph as sg
from selfgraph.parallel import group
from selfgraph.training import choose_device


@pytest.fixture
def one_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", lambda index: None)


@pytest.mark.parametrize(
    ("capability", "builds", "usable"),
    [
        ((6, 1), ["sm_75", "sm_80", "compute_120"], False),
        ((8, 9), ["sm_75", "sm_86"], True),
        ((9, 0), ["sm_75", "sm_86"], False),
        ((9, 0), ["sm_90a"], True),
        ((13, 0), ["sm_120", "compute_120"], True),
        ((9, 4), ["gfx942"], True),
    ],
)
def test_a_gpu_without_kernels_is_not_chosen(one_gpu, monkeypatch, capability, builds, usable):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: builds)
    assert choose_device("auto").type == ("cuda" if usable else "cpu")
    if not usable:
        with pytest.raises(sg.InputError, match="no kernels for the GPU 'cuda:0'"):
            choose_device("cuda:0")


@pytest.mark.parametrize(
    ("ranks", "nccl", "backend"),
    [(1, True, "cpu:gloo,cuda:nccl"), (2, True, "gloo"), (1, False, "gloo")],
)
def test_nccl_is_used_only_where_it_can_be(one_gpu, monkeypatch, ranks, nccl, backend):
    used = []
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(ranks))
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: nccl)
    monkeypatch.setattr(
        torch.distributed, "init_process_group", lambda name, **_: used.append(name)
    )
    group._init_process_group(0, 1)
    assert used == [backend]


def test_a_full_gpu_is_one_sentence():
    def run_out(epoch, loss):
        raise torch.OutOfMemoryError

    with pytest.raises(sg.InputError, match="The GPU ran out of memory"):
        sg.DGI(dim=4).fit(random_graph(), callback=run_out)


def test_a_pickle_holds_no_tensor_of_the_gpu(device):
    graph = random_graph()
    model = sg.Embedder(dim=4, epochs=1, device=device).fit(graph)
    copy = pickle.loads(pickle.dumps(model))
    assert all(weights.is_cpu for weights in copy.method_.state_dict().values())
    assert copy.transform(graph) == pytest.approx(model.transform(graph), abs=1e-5)


def test_each_method_runs_on_a_second_device(tmp_path):
    script = Path(__file__).with_name("second_device.py")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, script, tmp_path / "results"], env=environment, check=True)
    results = torch.load(tmp_path / "results", weights_only=False)
    for case, (vectors, on_cpu, _) in results.items():
        assert vectors == pytest.approx(on_cpu, abs=1e-3), case
    # The default model's dozens of products, each 600 by 60, copy nothing to the host.
    *_, copied_to_host = results["auto", "{}", "edges"]
    assert copied_to_host < 10 * 600 * 60
