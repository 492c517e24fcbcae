"""Time `selfgraph embed` on 300 rows of 50,000 numbers, as a matrix and as tables.

python benchmarks/wide_table.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, COLUMNS = 300, 50_000


def main(folder):
    random = np.random.default_rng(0)
    edges = {"from": np.arange(10 * ROWS) % ROWS, "to": random.integers(ROWS, size=10 * ROWS)}
    pd.DataFrame(edges).to_csv(folder / "edges.csv", index=False)
    np.save(folder / "nodes.npy", matrix := random.random((ROWS, COLUMNS)).round(4))
    table = pd.DataFrame(matrix).add_prefix("gene").rename_axis("id")
    table.to_csv(folder / "nodes.csv")
    table.to_parquet(folder / "nodes.parquet")
    for given in ("--features nodes.npy", "--nodes nodes.csv", "--nodes nodes.parquet"):
        command = f"-m selfgraph embed edges.csv {given} -q -o vectors.npz"
        start = time.perf_counter()
        subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
        print(f"{given:24}{time.perf_counter() - start:6.1f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
