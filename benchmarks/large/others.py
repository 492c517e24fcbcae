"""Time and accuracy beside two tools that embed graphs without features.

`python` is an interpreter with pycleora, PecanPy and the NumPy 1 that PecanPy needs. Both run with
their defaults: node2vec is 128 wide, and pycleora 256. Every time is that of a whole process,
from a file of edges to a file of vectors. It needs an idle machine.
"""

from statistics import mean

import numpy as np
import pandas as pd
from scipy import sparse

import selfgraph as sg
from benchmarks.common import header, parse, row, run, selfgraph, title, usage
from benchmarks.data import tasks
from benchmarks.large import scale
from selfgraph.evaluation import node_scores

CLEORA = """
import sys, numpy, pycleora
lines = map(str.strip, open(sys.argv[1]))
graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
numpy.savez(sys.argv[2], IDs=graph.entity_ids, data=pycleora.embed(graph))
"""


def in_order(ids, vectors, count):
    """A node without edges has no vector, and gets zeros."""
    rows = np.zeros((count, vectors.shape[1]), np.float32)
    rows[ids.astype(int)] = vectors
    return rows


def theirs(file, count):
    with np.load(file) as arrays:
        return in_order(arrays["IDs"], arrays["data"], count)


def beside_node2vec(folder, python, name):
    graph, labels, split = tasks.WITHOUT_FEATURES[name]()
    edges, output = folder / "edges.tsv", folder / "vectors.npz"
    np.savetxt(edges, np.transpose(sparse.triu(graph.adjacency).nonzero()), "%d", "\t")

    def cells(done, vectors):
        score = mean(node_scores(vectors, labels, split(seed))["test"] for seed in range(5))
        return *usage(done), f"{score:.1f}"

    done = selfgraph("embed", edges, "-o", output)
    written = sg.io.read_vectors(output)
    ours = cells(done, in_order(written.ids, written.vectors, graph.n_nodes))
    done = run(python, "-m", "pecanpy.cli", "--input", edges, "--output", output)
    row(title(name), *ours, *cells(done, theirs(output, graph.n_nodes)))


def columns(tool):
    return "Graph", "selfgraph s", "GB", "Accuracy", f"{tool} s", "GB", "Accuracy"


def small(folder, python):
    header(*columns("node2vec"))
    for name in ("email-eu-core", "usa-airports", "cora's edges"):
        beside_node2vec(folder, python, name)


def arxiv(folder, python):
    header(*columns("node2vec"))
    beside_node2vec(folder, python, "arxiv")


def million(folder, python):
    header(*columns("pycleora"))
    files = scale.planted(folder, 1_000_000)
    edges, output = folder / "edges.txt", folder / "vectors.npz"
    ours = scale.embed(files, features=False)
    pd.read_parquet(files[0]).to_csv(edges, sep=" ", header=False, index=False)
    done = run(python, "-c", CLEORA, edges, output)
    row("A million nodes", *ours, *usage(done), scale.accuracy(theirs(output, 1_000_000), files))


def main():
    parts = {part.__name__: part for part in (small, arxiv, million)}
    options = parse(__doc__, "folder", "python", parts=parts)
    for part in options.parts:
        parts[part](options.folder, options.python)
