"""Time `selfgraph embed` on 300 rows of 50,000 numbers, as a matrix and as tables."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import SELFGRAPH, header, parse, row, timed

ROWS, COLUMNS = 300, 50_000


def write_files(folder):
    random = np.random.default_rng(0)
    edges = {"from": np.arange(10 * ROWS) % ROWS, "to": random.integers(ROWS, size=10 * ROWS)}
    pd.DataFrame(edges).to_csv(folder / "edges.csv", index=False)
    np.save(folder / "nodes.npy", matrix := random.random((ROWS, COLUMNS)).round(4))
    table = pd.DataFrame(matrix).add_prefix("gene").rename_axis("id")
    table.to_csv(folder / "nodes.csv")
    table.to_parquet(folder / "nodes.parquet")


def main():
    parse(__doc__)
    header("Input", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for given in ("--features nodes.npy", "--nodes nodes.csv", "--nodes nodes.parquet"):
            command = [*SELFGRAPH, *f"embed edges.csv {given} -q -o vectors.npz".split()]
            _, seconds = timed(subprocess.run, command, cwd=folder, check=True)
            row(f"`{given}`", f"{seconds:.1f}")
