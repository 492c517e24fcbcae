"""Writing vectors and prepared graphs, and reading vectors back."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import selfgraph as sg
from benchmarks.timings.harness import Trial, case
from selfgraph.io import read_vectors, write_vectors

WIDTH = 64


def write_text(frame, path):
    pyarrow.csv.write_csv(pa.table(frame), path)


FORMATS = {
    "parquet": ("parquet", pd.DataFrame.to_parquet, pd.read_parquet),
    "npz": (
        "npz",
        lambda frame, path: np.savez(path, frame.to_numpy(), frame.index.to_numpy(str)),
        lambda path: dict(np.load(path)),
    ),
    "csv": ("csv", write_text, pyarrow.csv.read_csv),
    "word2vec": ("vec", write_text, pyarrow.csv.read_csv),
    "projector": ("tsv", write_text, pyarrow.csv.read_csv),
}


def as_frame(data):
    return pd.DataFrame(data.matrix(WIDTH), data.ids).add_prefix("dim_")


@case("write vectors", 30_000, FORMATS)
def writing(variant, data):
    suffix, write, _ = variant
    untrained = sg.DGI(dim=WIDTH, epochs=0)
    model = data.file("untrained.model", lambda path: untrained.fit(data.graph).save(path))
    python = partial(write_vectors, f"out.{suffix}", data.ids, data.matrix(WIDTH))
    cli = f"apply {model} {data.prepared('graph')} -o out.{suffix}"
    bare = partial(write, as_frame(data), f"bare.{suffix}")
    return Trial(data.count, "vectors", python, cli, "Arrow or NumPy", bare)


@case("read vectors", 30_000, FORMATS)
def reading(variant, data):
    suffix, write, read = variant
    path = data.file(f"vectors.{suffix}", lambda p: write_vectors(p, data.ids, data.matrix(WIDTH)))
    bare = partial(read, data.file(f"bare.{suffix}", partial(write, as_frame(data))))
    python, cli = partial(read_vectors, path), f"similar {path} {data.ids[0]}"
    return Trial(data.count, "vectors", python, cli, "Arrow or NumPy", bare)


@case("prepare", 100_000)
def preparing(data):
    graph, edges = data.graph, data.graph.adjacency
    python, cli = partial(sg.prepare, graph, "out"), f"prepare {data.prepared('graph')} -o out"
    bare = partial(np.savez, "bare.npz", edges.data, edges.indices, graph.features)
    return Trial(data.count, "nodes", python, cli, "NumPy, not synced", bare)
