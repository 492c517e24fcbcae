"""Embed each data set of SELFGRAPH_DATA/wild with one command, and print its rows and time.

Whatever follows `--` is passed on to `selfgraph embed`.
"""

import json
import subprocess
import sys
import tempfile

from benchmarks.common import SELFGRAPH, header, parse, row, timed, wild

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


def main():
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    sys.argv, passed_on = sys.argv[:split], sys.argv[split + 1 :]
    names, failed = parse(__doc__, parts=SETS).parts, False
    header("Set", "Fault", "Rows", "Seconds", left=2)
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            expected, line = SETS[name]
            command = [*SELFGRAPH, "embed", *line.split(), "--json", "-q"]
            command += ["-o", f"{scratch}/vectors.parquet", *passed_on]
            done, seconds = timed(
                subprocess.run, command, cwd=wild(), capture_output=True, text=True
            )
            rows = 0 if done.returncode else json.loads(done.stdout)["rows"]
            fault = "" if rows == expected else f"Expected {expected:,}. {done.stderr.strip()}"
            row(name, fault, f"{rows:,}", f"{seconds:.1f}")
            failed |= bool(fault)
    return failed
