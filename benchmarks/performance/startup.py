"""How long the program takes to start, and to embed a file of a hundred nodes.

Each figure is the median time of a whole process, its exit included. It needs an idle machine.
"""

import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import header, parse, row, timed

COMMANDS = ["", "embed", "apply", "evaluate", "compare", "similar", "prepare", "bench"]
LIBRARIES = "python -c 'import torch, sklearn'"
EMBEDDING = [
    "selfgraph embed edges.csv -o vectors.parquet",
    "selfgraph embed edges.csv --nodes nodes.csv --label group -o vectors.parquet",
]
OTHERS = [
    "selfgraph evaluate vectors.parquet --labels nodes.csv --label group",
    "selfgraph similar vectors.parquet node-0",
    "python -c 'import selfgraph'",
    *(f"selfgraph {command} --help".replace("  ", " ") for command in COMMANDS),
]


def write_files(folder, count=100):
    random = np.random.default_rng(0)
    ids = np.array([f"node-{number}" for number in range(count)])
    ends = {"source": ids.repeat(4), "target": random.choice(ids, 4 * count)}
    columns = {
        "id": ids,
        "group": random.choice(["a", "b", "c"], count),
        "age": random.integers(18, 80, count),
        "city": random.choice(["Lima", "Oslo", "Pune"], count),
    }
    pd.DataFrame(ends).to_csv(folder / "edges.csv", index=False)
    pd.DataFrame(columns).to_csv(folder / "nodes.csv", index=False)


def seconds(command, folder):
    program, *arguments = shlex.split(command)
    module = ["-m", program] if program == "selfgraph" else []
    command = [sys.executable, *module, *arguments]
    return timed(subprocess.run, command, cwd=folder, check=True, capture_output=True)[1]


def main():
    runs, commands = parse(__doc__, runs=5).runs, [LIBRARIES, *EMBEDDING, *OTHERS]
    with TemporaryDirectory() as folder:
        write_files(Path(folder))
        # In rounds, so that a slow spell of the machine falls on every command alike.
        rounds = [[seconds(command, folder) for command in commands] for _ in range(runs)]
    header("Command", "Seconds")
    for command, *times in zip(commands, *rounds, strict=True):
        row(f"`{command}`", median(times))
