"""DGL's copies of PPI and Reddit (Hamilton et al., 2017), and the OGB sets (Hu et al., 2020)."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.datasets.dataset import Dataset
from selfgraph.datasets.download import DatasetFiles
from selfgraph.graph import Array, Collection, adjacency_of
from selfgraph.split import Split

_PARTS = ("train", "valid", "test")


def read_ppi(files: DatasetFiles) -> Collection:
    """PPI's graphs. The labels and the split are on their `nodes`, which is a `Dataset`."""
    blocks, features, labels, sizes = [], [], [], []
    with _open_archive(files) as member:
        for part in _PARTS:
            owners = np.load(member(f"{part}_graph_id.npy"))
            order = owners.argsort(kind="stable")
            graph = json.load(member(f"{part}_graph.json"))
            edges = np.array([(link["source"], link["target"]) for link in graph["links"]])
            blocks.append(adjacency_of(edges[:, 0], edges[:, 1], len(order))[order][:, order])
            features.append(np.load(member(f"{part}_feats.npy"))[order])
            labels.append(np.load(member(f"{part}_labels.npy"))[order].astype(np.int8))
            sizes.append(np.unique(owners, return_counts=True)[1])
    ends_of_parts = np.cumsum([len(rows) for rows in features])
    split = Split(*np.split(np.arange(ends_of_parts[-1]), ends_of_parts[:-1]))
    nodes = Dataset(sparse.block_diag(blocks), np.vstack(features), np.vstack(labels), [split])
    return Collection(nodes, np.concatenate(sizes))


def read_reddit(files: DatasetFiles) -> Dataset:
    with _open_archive(files) as member:
        data, graph = (
            np.load(io.BytesIO(member(f"reddit_{n}.npz").read())) for n in ("data", "graph")
        )
    split = Split(*(np.flatnonzero(data["node_types"] == kind) for kind in (1, 2, 3)))
    adjacency = adjacency_of(graph["row"], graph["col"], len(data["label"]))
    return Dataset(adjacency, data["feature"], data["label"].astype(np.int64), [split])


def read_ogb(files: DatasetFiles) -> Dataset:
    with _open_archive(files) as member:

        def table(name: str, kind: Any = np.int64) -> Array:
            file = member(f"/{name}.csv.gz")
            return pd.read_csv(file, header=None, dtype=kind, compression="gzip").to_numpy()

        edges, labels = table("raw/edge"), table("raw/node-label")[:, 0]
        split = Split(*(table(part)[:, 0] for part in _PARTS))
        adjacency = adjacency_of(edges[:, 0], edges[:, 1], len(labels))
        return Dataset(adjacency, table("raw/node-feat", np.float32), labels, [split])


@contextmanager
def _open_archive(files: DatasetFiles) -> Iterator[Callable[[str], IO[bytes]]]:
    """Open a set's zip file, and yield a function that opens a member by the end of its name."""
    (name,) = files.checksums
    with ZipFile(files.fetch(name)) as archive:

        def member(ending: str) -> IO[bytes]:
            found = [n for n in archive.namelist() if n.endswith(ending) and "/._" not in n]
            return archive.open(found[0] if found else ending)

        yield member
