"""Large graphs through the command line: time, peak memory and accuracy.

    python benchmarks/scale.py FOLDER [million] [papers] [huge] [ranks] [strategies] [--beside SRC]

FOLDER keeps the generated graphs, which take 0.6 GB and, for `huge`, 8 GB. SRC is the source folder
of another version, which `million` then runs too. It needs Linux and, but for `strategies` and the
peaks of `huge`, an idle machine.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import mean

import psutil
import pyarrow.parquet

import selfgraph as sg
from selfgraph.evaluation import Split, node_scores

SCORED = 1_000_000  # The first nodes, which are split 10/10/80.


def run(*command, **environment):
    """The seconds and the peak gigabytes of a command."""
    # A child's peak starts from its parent's, so a small process stands between.
    report = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start, command = time.perf_counter(), [sys.executable, "-c", report, *map(str, command)]
    peak = int(subprocess.check_output(command, env=os.environ | environment))
    return time.perf_counter() - start, peak * 1024 / 1e9


def selfgraph(*arguments, **environment):
    return run(sys.executable, "-m", "selfgraph", *arguments, "--quiet", **environment)


def planted(folder, nodes):
    """The arguments that name a generated graph."""
    folder = folder / str(nodes)
    if not folder.exists():
        run(sys.executable, Path(__file__).with_name("planted.py"), folder, "--nodes", nodes)
    return folder / "edges.parquet", "--nodes", folder / "nodes.parquet"


def first_rows(file, column):
    batches = pyarrow.parquet.ParquetFile(file).iter_batches(SCORED, columns=[column])
    rows = next(batches)[column]
    if column == "embedding":
        return rows.flatten().to_numpy().reshape(len(rows), -1)
    return rows.to_numpy()


def accuracy(vectors, files, ids=slice(SCORED)):
    """A planted node's id is its row in the node table."""
    labels = pyarrow.parquet.read_table(files[2], columns=["label"])["label"].to_numpy()[ids]
    return node_scores(vectors[:SCORED], labels, Split.random(len(labels), 0))["test"]


def embed(title, files, *options, features=True, **environment):
    output, inputs = files[0].with_name("vectors.parquet"), files if features else files[:1]
    seconds, peak = selfgraph("embed", *inputs, *options, "-o", output, **environment)
    score = accuracy(first_rows(output, "embedding"), files, first_rows(output, "id"))
    output.unlink()
    print(f"| {title} | {seconds:.1f} | {peak:.2f} | {score:.2f} |", flush=True)


def million(folder, beside=None):
    print("| Default model | Seconds | Peak GB | Accuracy |")
    files = planted(folder, 1_000_000)
    for title, features in {"edges alone": False, "with features": True}.items():
        embed(title, files, features=features)
        if beside:
            embed(f"{title}, by {beside}", files, features=features, PYTHONPATH=beside)


def papers(folder):
    print("| Method | Seconds | Peak GB | Accuracy |")
    files = planted(folder, 1_000_000)
    for method in ("dgi", "mvgrl", "gbt"):
        embed(method, files, "--method", method, "--dim", 256)
    graph = sg.read_graph(files[0], files[2])
    step = sg.nn.Adjacency.from_graph(graph).normalized()
    rows = sg.nn.NodeFeatures.from_matrix(graph.features.to_numpy(copy=True)).to_dense()
    for hops in (1, 2):
        rows = step.multiply(rows)
        print(f"| {hops} hops, untrained | | | {accuracy(rows.numpy(), files, graph.ids):.2f} |")


def huge(folder):
    print("| Edges, and the budget | Seconds | Peak GB | Accuracy |")
    for nodes, budget in (4_000_000, "1.5GB"), (10_000_000, "3GB"):
        options = "--dim", 64, "--memory", budget
        embed(f"{10 * nodes:,}, {budget}", planted(folder, nodes), *options, features=False)


def ranks(folder, counts=(1, 2, 1, 2, 1, 2, 4)):
    """The default model on the edges of a million nodes, from a prepared graph to Parquet parts."""
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    ready, output = folder / "prepared", folder / "parts.parquet"
    selfgraph("prepare", planted(folder, 1_000_000)[0], "-o", ready)
    command = ["-m", "selfgraph", "embed", ready, "--parts", "--quiet", "-o", output]
    print("| Ranks | Seconds | Largest peak GB | GB exchanged |")
    for count in counts:
        before = loopback_bytes()
        seconds, peak = run(*torchrun, f"--nproc-per-node={count}", *command, OMP_NUM_THREADS="1")
        exchanged = (loopback_bytes() - before) / 1e9
        print(f"| {count} | {seconds:.1f} | {peak:.2f} | {exchanged:.1f} |", flush=True)
        shutil.rmtree(output)


def loopback_bytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def strategies(folder):
    def score(graph, kind, strategy, seed):
        vectors = kind(dim=256, strategy=strategy, random_state=seed).fit_transform(graph)
        return node_scores(vectors, graph.labels, graph.split(seed))["test"]

    print("| Set | Method | Whole graph | Large-graph strategy |")
    for name in ("pubmed", "physics"):
        graph = sg.datasets.load(name)
        for kind, large in (sg.DGI, "rows"), (sg.MVGRL, "rows"), (sg.GraphBarlowTwins, "sampled"):
            whole, ours = (
                mean(score(graph, kind, s, n) for n in range(3)) for s in ("whole", large)
            )
            print(f"| {name} | {kind.name} | {whole:.2f} | {ours:.2f} ({large}) |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (million, papers, huge, ranks, strategies)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--beside")
    options = parser.parse_args()
    parts["million"] = partial(million, beside=options.beside)
    for part in options.parts:
        parts[part](options.folder)
