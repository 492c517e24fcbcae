"""Whether commands keep to `--memory`: each job's peak, or the estimate that refused it.

    python -m benchmarks budgets FOLDER [JOB ...]

FOLDER keeps the generated inputs, which take 10 GB. It needs Linux, but no idle machine.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from benchmarks.data.planted import write
from selfgraph.io import write_vectors


def with_nodes(count):
    return f"{count}/edges.parquet --nodes {count}/nodes.parquet"


JOBS = {
    "40M": (1.5, "prepare 4000000/edges.parquet"),
    "40M-nodes": (1.5, "prepare 4000000/edges.parquet --nodes 4000000/nodes.parquet"),
    "40M-csv": (1.5, "prepare 4000000/edges.csv"),
    "40M-named": (1.5, "prepare 4000000/named.parquet --directed"),
    "100M": (3, "prepare 10000000/edges.parquet"),
    "100M-nodes": (3, "prepare 10000000/edges.parquet --nodes 10000000/nodes.parquet"),
    "text": (1.5, "embed 200000/edges.parquet --nodes 200000/text.parquet"),
    "wide": (1.7, "embed 20000/edges.parquet --nodes 20000/wide.parquet"),
    "dgi": (1.5, f"embed {with_nodes(1_000_000)} --dim 64 --method dgi"),
    "mvgrl": (2, f"embed {with_nodes(1_000_000)} --dim 64 --method mvgrl"),
    "gbt": (1.8, f"embed {with_nodes(1_000_000)} --dim 64 --method gbt"),
    "relations": (1.5, "embed 1000000/triples.parquet --dim 64"),
    "collection": (1.5, "embed 1000000/graphs.parquet"),
    "report": (1.2, "embed 100000/edges.parquet --nodes 100000/nodes.parquet --report out.html"),
    "similar-one": (None, "similar 1000000/vectors.parquet 5"),
    "similar-csv": (None, "similar 100000/vectors.csv 5"),
    "similar-20k": (None, "similar 20000/vectors.parquet --top 100"),
    "similar-100k": (None, "similar 100000/vectors.parquet --exclude 100000/edges.parquet"),
    "evaluate-20k": (None, "evaluate 20000/vectors.parquet --labels 20000/nodes.parquet"),
    "evaluate-1M": (None, "evaluate 1000000/vectors.parquet --labels 1000000/nodes.parquet"),
    "cluster-100k": (None, f"cluster 100000/vectors.parquet --graph {with_nodes(100_000)}"),
    "cluster-1M": (None, f"cluster 1000000/vectors.parquet --graph {with_nodes(1_000_000)}"),
    "recommend-20k": (None, f"recommend {with_nodes(20_000)} --explain"),
    "recommend-200k": (None, "recommend 200000/edges.parquet 5"),
    "compare-20k": (1.5, "compare 20000/edges.parquet --task links --method auto --seeds 1"),
    "compare-100k": (2, f"compare {with_nodes(100_000)} --method auto --seeds 1"),
}
"""The budget in GB, and the command. An input's folder is named after its number of nodes.

Without a budget, a job gets the least that it accepts, which puts its estimates to the test.
"""

LEAST_BUDGET, STEP = 0.3, 0.05

# A child's peak starts from its parent's, so a small process stands between.
MEASURE = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:], stdout=2); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def edges(folder, nodes, random):
    return pyarrow.parquet.read_table(folder / "edges.parquet")


def named(folder, nodes, random):
    """The edges with text ids and weights."""
    ends = edges(folder, nodes, random)
    text = [pc.utf8_replace_slice(end.cast(pa.string()), 0, 0, "user-") for end in ends]
    return pa.table([*text, random.random(len(ends))], ["source", "target", "weight"])


def triples(folder, nodes, random):
    """The edges, each with one of three relations."""
    ends = edges(folder, nodes, random)
    relations = pa.array(["calls", "pays", "visits"]).take(random.integers(3, size=len(ends)))
    return ends.append_column("relation", relations.dictionary_encode())


def text(folder, nodes, random, length=100):
    """A hundred words for each node, drawn by Zipf's law."""
    letters = random.integers(ord("a"), ord("z") + 1, (50_000, 6), np.uint8)
    words = pa.array(letters.view("S6").ravel().astype(str))
    drawn = words.take(random.zipf(1.1, nodes * length) % len(words))
    cells = pc.binary_join(pa.ListArray.from_arrays(np.arange(nodes + 1) * length, drawn), " ")
    return pa.table({"id": np.arange(nodes), "abstract": cells})


def wide(folder, nodes, random, width=5000):
    columns = random.standard_normal((width, nodes))
    return pa.table({"id": np.arange(nodes)} | {f"x{i}": each for i, each in enumerate(columns)})


def graphs(folder, nodes, random, size=25):
    """Random trees."""
    targets = np.tile(np.arange(1, size), nodes // size)
    owners = np.arange(nodes // size).repeat(size - 1)
    return pa.table({"graph": owners, "source": random.integers(targets), "target": targets})


def vectors(folder, nodes, random, width=256):
    """Noise around a centre for each class."""
    labels = pyarrow.parquet.read_table(folder / "nodes.parquet", columns=["label"])[0].to_numpy()
    centres = random.standard_normal((labels.max() + 1, width), np.float32)
    return centres[labels] + random.standard_normal((nodes, width), np.float32)


def generate(path):
    folder, nodes = path.parent, int(path.parent.name)
    if not folder.exists():
        write(folder, nodes)
    if not path.exists() and path.stem == "vectors":
        write_vectors(path, np.arange(nodes), vectors(folder, nodes, np.random.default_rng(0)))
    if not path.exists():
        make = {each.__name__: each for each in (edges, named, triples, text, wide, graphs)}[
            path.stem
        ]
        save = pyarrow.csv.write_csv if path.suffix == ".csv" else pyarrow.parquet.write_table
        save(make(folder, nodes, np.random.default_rng(0)), path)


def measure(folder, budget, command):
    """The peak, and the estimate if the job was refused, both in GB."""
    words = command.split()
    for word in words:
        if "/" in word:
            generate(folder / word)
    words += ["--memory", f"{budget}GB", "--quiet"]
    words += [] if words[0] == "evaluate" else ["-o", "out.parquet"]
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, sys.executable, "-m", "selfgraph", *words],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    for path in folder.glob("out.*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    refusal = re.search(r"needs about (\S+) GB", done.stderr)
    if done.returncode and not refusal:
        raise RuntimeError(done.stderr)
    return int(done.stdout) * 1024 / 1e9, float(refusal[1]) if done.returncode else None


def run(folder, given, command):
    """The budget, the peak and the result."""
    budget = given or LEAST_BUDGET
    while True:
        peak, needed = measure(folder, budget, command)
        if given or not needed:
            return budget, peak, f"Refused: needs about {needed} GB" if needed else "Done"
        budget = max(needed, round(budget + STEP, 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("jobs", nargs="*", default=JOBS, help=", ".join(JOBS))
    options = parser.parse_args()
    print("| Job | Budget GB | Peak GB | Result |")
    for name in options.jobs:
        budget, peak, result = run(options.folder.resolve(), *JOBS[name])
        print(f"| {name} | {budget} | {peak:.2f} | {result} |", flush=True)
