"""The accuracy tables of docs/results.md: `selfgraph bench` for each method and set.

python benchmarks/accuracy.py [dgi] [mvgrl] [gbt] [graphs]
"""

import json
import os
import subprocess
import sys

CITATIONS = {"cora": 10, "citeseer": 10, "pubmed": 3}
TABLES = {
    "dgi": ("dgi", CITATIONS),
    "mvgrl": ("mvgrl", CITATIONS),
    "gbt": ("gbt", {"photo": 3, "computers": 3, "cs": 1, "physics": 1}),
    "graphs": ("mvgrl", {"mutag": 5, "ptc-mr": 5, "imdb-b": 5, "imdb-m": 5, "reddit-b": 3}),
}


def bench(method, dataset, seeds):
    """The command's result, and its process's peak gigabytes."""
    command = ["bench", dataset, "--method", method, "--seeds", str(seeds), "--json", "--quiet"]
    process = subprocess.Popen(
        [sys.executable, "-m", "selfgraph", *command], stdout=subprocess.PIPE
    )
    return json.load(process.stdout), os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    print("| Method | Set | Seeds | Raw features | Untrained | Trained | Paper | s a fit | GB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for method, sets in map(TABLES.get, sys.argv[1:] or TABLES):
        for dataset, seeds in sets.items():
            row, memory = bench(method, dataset, seeds)
            print(
                f"| {method} | {dataset} | {seeds} | {row['raw_features']['mean']:.1f} "
                f"| {row['untrained']['mean']:.1f} | {row['mean']:.2f} ± {row['std']:.1f} "
                f"| {row['published'] or ''} | {row['seconds']:.1f} | {memory:.1f} |",
                flush=True,
            )
