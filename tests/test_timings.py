"""The table of timings runs. Its figures are no test's concern."""

import subprocess
import sys
from pathlib import Path

import pytest


def test_each_chosen_feature_gets_a_full_row():
    pytest.importorskip("rdkit")
    command = [sys.executable, "-m", "benchmarks", "timings"]
    options = ["--only", "^(read csv|encode tags|fit dgi)$", "--size", "small"]
    table = subprocess.check_output([*command, *options], cwd=Path(__file__).parents[1], text=True)
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    assert [row[0] for row in rows] == ["read csv", "encode tags", "fit dgi"]
    assert all(len(row) == 8 and all(row) for row in rows)
