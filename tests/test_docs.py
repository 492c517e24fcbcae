"""The manual's examples run, and its reference is complete."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from selfgraph.cli import main
from selfgraph.methods.registry import ESTIMATORS

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = {
    page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


@pytest.mark.parametrize("page", sorted(name for name in PAGES if EXAMPLE.search(PAGES[name])))
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in EXAMPLE.findall(PAGES[page]):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^selfgraph (.*)", code, re.MULTILINE):
            assert main(shlex.split(line)) == 0


@pytest.mark.parametrize("method", ESTIMATORS)
def test_every_setting_is_in_the_reference(method):
    assert [
        name
        for name in ESTIMATORS[method]().get_params()
        if f"`{name}`" not in PAGES["reference.md"]
    ] == []
