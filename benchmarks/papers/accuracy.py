"""The papers' recipes beside their published accuracy: `selfgraph bench` for each row.

`--sets` keeps only those sets' rows, and `--seeds` replaces each row's own number of seeds.
"""

import json
import sys

from benchmarks.common import header, parse, row, selfgraph, title

CITATIONS = {"cora": 10, "citeseer": 10, "pubmed": 3}
TABLES = {
    "dgi": ("dgi", CITATIONS),
    "mvgrl": ("mvgrl", CITATIONS),
    "gbt": ("gbt", {"photo": 3, "computers": 3, "cs": 1, "physics": 1}),
    "graphs": ("mvgrl", {"mutag": 5, "ptc-mr": 5, "imdb-b": 5, "imdb-m": 5, "reddit-b": 3}),
}
COLUMNS = "Set", "Seeds", "Raw features", "Untrained", "Trained", "Paper"


def bench(method, name, seeds, decimals):
    """A row's cells, and its process's peak gigabytes."""
    done = selfgraph("bench", name, "--method", method, "--seeds", seeds, "--json")
    result = json.loads(done.output)
    baselines = (f"{result[each]['mean']:.1f}" for each in ("raw_features", "untrained"))
    trained = f"{result['mean']:.{decimals}f}" + (f" ± {result['std']:.1f}" if seeds > 1 else "")
    return (
        title(name),
        seeds,
        *baselines,
        trained,
        str(result["published"] or "*"),
    ), done.gigabytes


def main():
    every = [*{name: None for _, sets in TABLES.values() for name in sets}]
    options = parse(__doc__, parts=TABLES, sets=every, seeds=int)
    if unknown := set(options.sets) - set(every):
        sys.exit(f"There is no row for {', '.join(unknown)}; choose from {', '.join(every)}.")
    peaks = {}
    if set(options.parts) != {"graphs"}:
        header("Method", *COLUMNS, left=2)
    for part, (method, sets) in TABLES.items():
        names = [name for name in sets if part in options.parts and name in options.sets]
        if names and part == "graphs":
            header(*COLUMNS)
        first, decimals = ([], 1) if part == "graphs" else ([title(method)], 2)
        for name in names:
            cells, peak = bench(method, name, options.seeds or sets[name], decimals)
            row(*first, *cells)
            peaks[f"{title(method)} on {title(name)}"] = peak
    print("\nPeak GB:", ", ".join(f"{name} {peak:.1f}" for name, peak in peaks.items()))
