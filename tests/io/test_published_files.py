"""Files as people publish them read with the command lines of the benchmark `wild`."""

import re
from pathlib import Path

import pytest
import typer

from benchmarks.jobs.wild import SETS
from selfgraph.cli.reading import read_input, reads_input


def size_of(line):
    app, found = typer.Typer(), []

    @app.command()
    @reads_input
    def command(path: Path, reading: dict):
        found.append(read_input(path, reading))

    app(line.split(), standalone_mode=False)
    return len(found[0].items().index)


@pytest.mark.parametrize("name", [name for name in SETS if name != "hiv"])
def test_each_has_its_published_size(data, monkeypatch, name):
    monkeypatch.chdir(data / "wild")
    size, line = SETS[name]
    assert size_of(line) == size


def test_no_odd_molecule_of_hiv_is_lost(data, write):
    """The whole set is slow to read, so it takes those with metals and other rare atoms."""
    size, line = SETS["hiv"]
    file, options = line.split(maxsplit=1)
    header, *rows = (data / "wild" / file).read_text("utf-8").split()
    odd = [row for row in rows if re.search(r"\[(?![CNOPSnos][H+\-\]\d])", row)]
    assert len(rows) == size
    path = write("\n".join([header, *odd]), "odd.csv")
    assert size_of(f"{path} {options}") == len(odd) > 1000
