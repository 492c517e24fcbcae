"""Large graphs through the command line: time, peak memory and accuracy.

The folder keeps the generated graphs, which take 0.6 GB and, for `huge`, 8 GB. `--beside` is the
source folder of another version, which `million` then runs too. It needs Linux and, but for
`strategies` and the peaks of `huge`, an idle machine.
"""

import shutil
import sys
from functools import partial
from statistics import mean

import numpy as np
import psutil
import pyarrow.parquet

import selfgraph as sg
from benchmarks.common import apart, header, parse, row, run, selfgraph, title, usage
from benchmarks.data.planted import write
from selfgraph.evaluation import Split, node_scores

SCORED = 1_000_000  # The first nodes, which are split 10/10/80.
COLUMNS = "Seconds", "GB", "Accuracy"


def planted(folder, nodes):
    """The arguments that name a generated graph."""
    folder = folder / str(nodes)
    if not folder.exists():
        apart(write, folder, nodes)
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


def embed(files, *options, features=True, **environment):
    """The cells for the seconds, the peak and the accuracy."""
    output, inputs = files[0].with_name("vectors.parquet"), files if features else files[:1]
    done = selfgraph("embed", *inputs, *options, "-o", output, **environment)
    score = accuracy(first_rows(output, "embedding"), files, first_rows(output, "id"))
    output.unlink()
    return *usage(done), score


def million(folder, beside=None):
    header("Method", *COLUMNS, *(("Beside: seconds", *COLUMNS[1:]) if beside else ()))
    files = planted(folder, 1_000_000)
    for name, features in {"edges alone": False, "with features": True}.items():
        cells = embed(files, features=features)
        if beside:
            cells += embed(files, features=features, PYTHONPATH=beside)
        row(f"Default, {name}", *cells)


def papers(folder):
    header("Method", *COLUMNS)
    files = planted(folder, 1_000_000)
    for method in ("dgi", "mvgrl", "gbt"):
        row(title(method), *embed(files, "--method", method, "--dim", 256))
    graph = sg.read_graph(files[0], files[2])
    step = sg.nn.Adjacency.from_graph(graph).normalized()
    rows = sg.nn.NodeFeatures.from_matrix(graph.features.to_numpy(copy=True)).to_dense()
    for hops in (1, 2):
        rows = step.multiply(rows)
        row(f"{hops} hops, untrained", "", "", accuracy(rows.numpy(), files, graph.ids))


def huge(folder):
    header("Edges", "`--memory`", "Seconds", "Peak GB", "Accuracy", left=0)
    for nodes, budget in (4_000_000, 1.5), (10_000_000, 3):
        options = "--dim", 64, "--memory", f"{budget}GB"
        cells = embed(planted(folder, nodes), *options, features=False)
        row(f"{nodes // 100_000} million", f"{budget} GB", *cells)


def ranks(folder, counts=(1, 2, 1, 2, 1, 2, 4)):
    """The default model on the edges of a million nodes, from a prepared graph to Parquet parts."""
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    ready, output = folder / "prepared", folder / "parts.parquet"
    selfgraph("prepare", planted(folder, 1_000_000)[0], "-o", ready)
    command = ["-m", "selfgraph", "embed", ready, "--parts", "--quiet", "-o", output]
    runs = {count: [] for count in counts}
    for count in counts:
        before = loopback_bytes()
        done = run(*torchrun, f"--nproc-per-node={count}", *command, OMP_NUM_THREADS="1")
        runs[count].append((done.seconds, done.gigabytes, (loopback_bytes() - before) / 1e9))
        shutil.rmtree(output)
    header("Ranks", "Seconds", "Largest peak GB", "GB exchanged", left=0)
    for count, figures in runs.items():
        seconds, peak, exchanged = np.median(figures, axis=0)
        row(count, f"{seconds:.1f}", peak, f"{exchanged:.1f}")


def loopback_bytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def strategies(folder):
    def score(graph, kind, strategy, seed):
        vectors = kind(dim=256, strategy=strategy, random_state=seed).fit_transform(graph)
        return node_scores(vectors, graph.labels, graph.split(seed))["test"]

    header("Three seeds, 256 wide", "Pubmed: whole", "In batches", "Physics: whole", "In batches")
    graphs = [sg.datasets.load(name) for name in ("pubmed", "physics")]
    for kind, large in (sg.DGI, "rows"), (sg.MVGRL, "rows"), (sg.GraphBarlowTwins, "sampled"):
        means = (
            mean(score(graph, kind, strategy, seed) for seed in range(3))
            for graph in graphs
            for strategy in ("whole", large)
        )
        row(f"{title(kind.name)}, `{large}`", *means)


def main():
    parts = {part.__name__: part for part in (million, papers, huge, ranks, strategies)}
    options = parse(__doc__, "folder", parts=parts, beside=str)
    parts["million"] = partial(million, beside=options.beside)
    for part in options.parts:
        parts[part](options.folder)
