"""The accuracy tables of docs/results.md: `selfgraph bench` for each method and set.

python benchmarks/accuracy.py [METHOD ...]
"""

import json
import subprocess
import sys

CITATIONS = {"cora": 10, "citeseer": 10, "pubmed": 3}
SEEDS = {
    "dgi": CITATIONS,
    "mvgrl": CITATIONS,
    "gbt": {"photo": 3, "computers": 3, "cs": 1, "physics": 1},
}


def bench(method, dataset, seeds):
    command = ["bench", dataset, "--method", method, "--seeds", str(seeds), "--json", "--quiet"]
    return json.loads(subprocess.check_output([sys.executable, "-m", "selfgraph", *command]))


if __name__ == "__main__":
    print("| Method | Set | Seeds | Raw features | Untrained | Trained | Paper | s a fit |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for method in sys.argv[1:] or SEEDS:
        for dataset, seeds in SEEDS[method].items():
            row = bench(method, dataset, seeds)
            print(
                f"| {method} | {dataset} | {seeds} | {row['raw_features']['mean']:.1f} "
                f"| {row['untrained']['mean']:.1f} | {row['mean']:.2f} ± {row['std']:.1f} "
                f"| {row['published'] or ''} | {row['seconds']:.1f} |",
                flush=True,
            )
