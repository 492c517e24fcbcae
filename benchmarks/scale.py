"""Large graphs through the command line: time, peak memory and accuracy.

    python benchmarks/scale.py FOLDER [million] [huge] [ranks] [strategies]

FOLDER keeps the generated graphs, which take 0.6 GB and, for `huge`, 6 GB. It needs Linux and,
but for `strategies`, an idle machine.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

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


def selfgraph(*arguments):
    return run(sys.executable, "-m", "selfgraph", *arguments, "--quiet")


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


def accuracy(vectors, files):
    labels = first_rows(files[2], "label")
    return node_scores(vectors[:SCORED], labels, Split.random(len(labels), 0))["test"]


def embed(title, files, *options):
    output = files[0].with_name("vectors.parquet")
    seconds, peak = selfgraph("embed", *files, *options, "-o", output)
    score = accuracy(first_rows(output, "embedding"), files)
    output.unlink()
    print(f"| {title} | {seconds:.1f} | {peak:.2f} | {score:.2f} |", flush=True)


def million(folder):
    print("| Vectors | Seconds | Peak GB | Accuracy |")
    for nodes in (100_000, 1_000_000):
        files = planted(folder, nodes)
        for method in ("auto", "dgi", "mvgrl", "gbt"):
            embed(f"{method}, {nodes:,} nodes", files, "--method", method, "--dim", 256)
    embed("auto, edges alone", files, "--set", "features=structure")
    graph = sg.read_graph(files[0], files[2])
    step = sg.nn.Adjacency.from_graph(graph).normalized()
    rows = sg.nn.NodeFeatures.from_matrix(graph.features.to_numpy(copy=True)).to_dense()
    for hops in (1, 2):
        rows = step.multiply(rows)
        print(f"| {hops} hops, untrained | | | {accuracy(rows.numpy(), files):.2f} |")


def huge(folder):
    """The command reads the files, prepares them in TMPDIR, and goes on from there."""
    embed("auto, 10,000,000 nodes", planted(folder, 10_000_000), "--dim", 64, "--memory", "8GB")


def ranks(folder):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    print("| Nodes | Method | One rank s | Two ranks s | Gain |")
    for nodes, job in [
        (1_000_000, "auto"),
        (1_000_000, "gbt"),
    ]:
        selfgraph("prepare", *planted(folder, nodes), "-o", ready := folder / "prepared")
        command = ["-m", "selfgraph", "embed", ready, "--method", *job.split(), "--quiet", "-o"]
        command.append(folder / "vectors.parquet")
        one, two = (
            run(*torchrun, f"--nproc-per-node={count}", *command, OMP_NUM_THREADS="1")[0]
            for count in (1, 2)
        )
        print(f"| {nodes:,} | {job} | {one:.1f} | {two:.1f} | {one / two:.2f} |", flush=True)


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
    parts = {part.__name__: part for part in (million, huge, ranks, strategies)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.folder)
