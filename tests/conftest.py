import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from selfgraph.cli import main
from selfgraph.methods.links import fitting, ranker

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=CUDA)])
def device(request):
    return request.param


@pytest.fixture
def data():
    """The folder of real data sets."""
    folder = os.environ.get("SELFGRAPH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("it needs real data, and SELFGRAPH_DATA does not name a folder of it")
    return Path(folder).resolve()


@pytest.fixture
def write(tmp_path):
    """Put text or bytes in a file, and give its path."""

    def write(content, name="edges.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(params=["private", "public"])
def either_kernel(request, monkeypatch):
    """Run a test with torch's private operators, and again with their public fallbacks."""
    if request.param == "public":
        monkeypatch.setattr("selfgraph.sparse.kernels.OPERATORS", {})


def keep_holdouts(monkeypatch, count):
    holdouts = fitting._holdouts
    monkeypatch.setattr(fitting, "_holdouts", lambda *arguments: holdouts(*arguments)[:count])


@pytest.fixture
def few_holdouts(monkeypatch):
    """Link predictors learn from three holdouts instead of ten, which suffices for a plain rule."""
    keep_holdouts(monkeypatch, 3)


@pytest.fixture
def quick_links(monkeypatch):
    """Link predictors hardly learn, for tests to which their accuracy does not matter."""
    keep_holdouts(monkeypatch, 1)
    monkeypatch.setattr(ranker, "_PLAN", replace(ranker._PLAN, epochs=1))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds the example, and give its status and output."""
    shutil.copytree(Path(__file__).parents[1] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())
