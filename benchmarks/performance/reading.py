"""Time reading a large CSV of string ids, against pandas.read_csv, factorize and a CSR build.

    python benchmarks/reading.py [--edges 10000000] [--weights]

Each reader runs in a process of its own, so that the peak memory is its own.
"""

import argparse
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy import sparse

from selfgraph.io import read_graph


def write_files(folder, n_edges, weights):
    random, n_nodes = np.random.default_rng(0), n_edges // 10
    ids = pa.array([f"user_{node}" for node in random.permutation(n_nodes)])
    edges = {end: ids.take(random.integers(n_nodes, size=n_edges)) for end in ("source", "target")}
    if weights:
        edges["weight"] = random.integers(1, 100, n_edges) / 10
    plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(pa.table(edges), folder / "edges.csv", plain)
    pyarrow.parquet.write_table(pa.table(edges), folder / "edges.parquet")
    features = {f"f{column}": random.random(n_nodes, np.float32) for column in range(100)}
    pyarrow.parquet.write_table(pa.table({"id": ids, **features}), folder / "nodes.parquet")


def with_pandas(folder):
    frame = pd.read_csv(folder / "edges.csv")
    codes, ids = pd.factorize(pd.concat([frame["source"], frame["target"]]))
    weights = frame.get("weight", np.ones(len(frame)))
    return sparse.csr_array((weights, codes.reshape(2, -1)), (len(ids), len(ids)))


def from_csv(folder):
    return read_graph(folder / "edges.csv")


def from_parquet(folder):
    return read_graph(folder / "edges.parquet", folder / "nodes.parquet")


def measured(read, folder):
    start, work = time.perf_counter(), os.times().user
    _ = read(folder)
    seconds, work = time.perf_counter() - start, os.times().user - work
    return seconds, work, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--weights", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    readers = {
        "pandas, factorize and SciPy (one direction only)": with_pandas,
        "selfgraph": from_csv,
        "selfgraph, from Parquet with 100 features": from_parquet,
    }
    with tempfile.TemporaryDirectory() as name:
        apart(write_files, Path(name), arguments.edges, arguments.weights)
        runs = [
            [apart(measured, read, Path(name)) for read in readers.values()]
            for _ in range(arguments.repeats)
        ]
    seconds, work, peaks = np.median(runs, axis=0).T
    for title, taken, cpu, peak in zip(readers, seconds, work, peaks, strict=True):
        print(f"{title:50}{taken:6.2f} s ({cpu:.2f} s of user CPU){peak:6.2f} GB")
    print(f"selfgraph takes {seconds[1] / seconds[0]:.2f} of pandas' time.")


if __name__ == "__main__":
    main()
