"""Files as people publish them read with the command lines of the benchmark `wild`."""

from pathlib import Path

import pytest
import typer

from benchmarks.jobs.wild import SETS
from selfgraph.cli.reading import read_input, reads_input


@pytest.mark.parametrize("name", SETS)
def test_each_has_its_published_size(data, monkeypatch, name):
    app, found = typer.Typer(), []

    @app.command()
    @reads_input
    def command(path: Path, reading: dict):
        found.append(read_input(path, reading))

    monkeypatch.chdir(data / "wild")
    size, line = SETS[name]
    app(line.split(), standalone_mode=False)
    assert len(found[0].items().index) == size
