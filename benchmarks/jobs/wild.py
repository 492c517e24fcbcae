"""Embed each data set of SELFGRAPH_DATA/wild with one command, and print its rows and time.

python benchmarks/wild.py [NAME ...] [-- OPTIONS FOR embed]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SETS = {
    "facebook": (
        22_470,
        "facebook/facebook_edges.csv --nodes facebook/facebook_target.csv "
        "--features facebook/facebook.json --label page_type",
    ),
    "github": (37_700, "github/git_edges.csv --nodes github/git_target.csv --label ml_target"),
    "arxiv": (169_343, "arxiv-no-features/adj_full.npz"),
    "blogcatalog": (10_312, "blogcatalog/blogcatalog.mat --label group"),
    "email": (
        1005,
        "email-eu-core/email-Eu-core.txt --directed "
        "--nodes email-eu-core/email-Eu-core-department-labels.txt",
    ),
    "airports": (
        1190,
        "usa-airports/usa-airports.edgelist --nodes usa-airports/labels-usa-airports.txt",
    ),
    "actor": (7600, "heterophilous/actor.npz"),
    "squirrel": (2223, "heterophilous/squirrel_filtered.npz"),
    "cora": (2708, "cora-linqs/cora.cites --nodes cora-linqs/cora.content --label -1"),
    "quakers": (96, "quakers/quaker-edges.csv --nodes quakers/quaker-nodes.csv"),
    "quakers-graphml": (96, "quakers/quakers-network.graphml"),
    "miserables": (77, "formats/LesMiserables.gexf"),
    "football": (115, "formats/football.gml"),
    "polblogs": (1490, "formats/polblogs.gml"),
    "dolphins": (62, "formats/dolphins.net"),
    "chesapeake": (39, "formats/chesapeake.mtx"),
    "grqc": (5242, "formats/ca-GrQc.txt"),
    "movielens": (10_352, "movielens/ratings.csv --nodes movielens/movies.csv"),
    "codex": (2034, "codex-s/train.txt"),
    "bitcoin": (5881, "bitcoin-otc/soc-sign-bitcoinotc.csv.gz"),
    "reddit10k": (10_000, "reddit10k/graphs.json --graph-table reddit10k/target.csv"),
    "bbbp": (2050, "molecules/BBBP.csv --label BBBP"),
    "hiv": (41_127, "molecules/HIV.csv --label HIV_active"),
}
"""Each set's number of nodes or graphs, and what follows `selfgraph embed`."""


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    folder, failed = Path(os.environ["SELFGRAPH_DATA"]) / "wild", False
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments[:split] or SETS:
            expected, line = SETS[name]
            command = [sys.executable, "-m", "selfgraph", "embed", *line.split(), "--json", "-q"]
            command += ["-o", f"{scratch}/vectors.parquet", *arguments[split + 1 :]]
            start = time.perf_counter()
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            rows = 0 if run.returncode else json.loads(run.stdout)["rows"]
            fault = "" if rows == expected else f"  expected {expected:,}. {run.stderr.strip()}"
            print(f"{name:16}{rows:8,} rows{time.perf_counter() - start:7.1f} s{fault}", flush=True)
            failed |= bool(fault)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
