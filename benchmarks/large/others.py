"""Time and accuracy beside two tools that embed graphs without features.

    python benchmarks/others.py FOLDER PYTHON [small] [arxiv] [million]

PYTHON is an interpreter with pycleora, PecanPy and the NumPy 1 that PecanPy needs. Both run with
their defaults: node2vec is 128 wide, and pycleora 256. Every time is that of a whole process,
from a file of edges to a file of vectors. It needs an idle machine.
"""

import argparse
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
import scale
import tasks
from scipy import sparse

import selfgraph as sg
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

    def row(tool, measured, vectors):
        score = mean(node_scores(vectors, labels, split(seed))["test"] for seed in range(5))
        print(
            f"| {name} | {tool} | {measured[0]:.1f} | {measured[1]:.2f} | {score:.1f} |", flush=True
        )

    measured = scale.selfgraph("embed", edges, "-o", output)
    ours = sg.io.read_vectors(output)
    row("selfgraph", measured, in_order(ours.ids, ours.vectors, graph.n_nodes))
    measured = scale.run(python, "-m", "pecanpy.cli", "--input", edges, "--output", output)
    row("node2vec", measured, theirs(output, graph.n_nodes))


def small(folder, python):
    for name in ("email-eu-core", "usa-airports", "cora's edges"):
        beside_node2vec(folder, python, name)


def arxiv(folder, python):
    beside_node2vec(folder, python, "arxiv")


def million(folder, python):
    files, edges, output = (
        scale.planted(folder, 1_000_000),
        folder / "edges.txt",
        folder / "vectors.npz",
    )
    scale.embed("million | selfgraph", files, features=False)
    pd.read_parquet(files[0]).to_csv(edges, sep=" ", header=False, index=False)
    seconds, peak = scale.run(python, "-c", CLEORA, edges, output)
    score = scale.accuracy(theirs(output, 1_000_000), files)
    print(f"| million | pycleora | {seconds:.1f} | {peak:.2f} | {score:.1f} |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, arxiv, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    options = parser.parse_args()
    print("| Graph | Tool | Seconds | Peak GB | Accuracy |")
    for part in options.parts:
        parts[part](options.folder, options.python)
