"""Time reading a large CSV of string ids, against pandas.read_csv, factorize and a CSR build.

Each reader runs in a process of its own, so that the peak memory is its own.
"""

import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import sparse

from benchmarks.common import apart, header, parse, row, timed
from selfgraph.io import read_graph


def write_files(folder, n_edges, weights):
    random, n_nodes = np.random.default_rng(0), n_edges // 10
    ids = pa.array([f"user_{node}" for node in random.permutation(n_nodes)])
    edges = {end: ids.take(random.integers(n_nodes, size=n_edges)) for end in ("source", "target")}
    if weights:
        edges["weight"] = random.integers(1, 100, n_edges) / 10
    plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(pa.table(edges), folder / "edges.csv", plain)


def with_pandas(folder):
    frame = pd.read_csv(folder / "edges.csv")
    codes, ids = pd.factorize(pd.concat([frame["source"], frame["target"]]))
    weights = frame.get("weight", np.ones(len(frame)))
    return sparse.csr_array((weights, codes.reshape(2, -1)), (len(ids), len(ids)))


def from_csv(folder):
    return read_graph(folder / "edges.csv")


def measured(read, folder):
    _, seconds = timed(read, folder)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    options = parse(__doc__, edges=10_000_000, weights=False, repeats=3)
    readers = {
        "pandas, factorize and SciPy (one direction only)": with_pandas,
        "selfgraph": from_csv,
    }
    with tempfile.TemporaryDirectory() as folder:
        apart(write_files, Path(folder), options.edges, options.weights)
        runs = [
            [apart(measured, read, Path(folder)) for read in readers.values()]
            for _ in range(options.repeats)
        ]
    header("Reader", "Seconds", "GB")
    for name, figures in zip(readers, np.median(runs, axis=0), strict=True):
        row(name, *figures)
