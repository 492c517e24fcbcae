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
    peaks, last_columns = {}, None
    for part in options.parts:
        method, sets = TABLES[part]
        columns, first, decimals = ("Method", *COLUMNS), [title(method)], 2
        if part == "graphs":
            columns, first, decimals = COLUMNS, [], 1
        for name in [name for name in sets if name in options.sets]:
            if columns != last_columns:
                header(*columns, left=1 + len(first))
                last_columns = columns
            cells, peak = bench(method, name, options.seeds or sets[name], decimals)
            row(*first, *cells)
            peaks[f"{title(method)} on {title(name)}"] = peak
    print("\nPeak GB:", ", ".join(f"{name} {peak:.1f}" for name, peak in peaks.items()))
