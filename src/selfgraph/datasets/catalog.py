"""The catalogue of data sets, with the URL, reader and expected size of each."""

import pickle
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files as package_files

from selfgraph.datasets.archives import read_ogb, read_ppi, read_reddit
from selfgraph.datasets.dataset import Dataset
from selfgraph.datasets.download import DatasetFiles
from selfgraph.datasets.gnn_benchmark import read_gnn_benchmark
from selfgraph.datasets.planetoid import read_planetoid
from selfgraph.datasets.wikics import read_wikics
from selfgraph.errors import InputError
from selfgraph.graph import Collection
from selfgraph.io import read_graphs
from selfgraph.wording import listed

_PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data/"
_GNN_BENCHMARK = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz/"
_TU = "https://www.chrsmrrs.com/graphkerneldatasets/"
_WIKICS = "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/"
_DGL = "https://data.dgl.ai/dataset/"
_OGB = "https://snap.stanford.edu/ogb/data/nodeproppred/"


@dataclass(frozen=True)
class Entry:
    """Where a data set is published, and how to read it."""

    read: Callable[[DatasetFiles], Dataset | Collection]
    url: str
    expected_size: str = ""
    """How `str(dataset)` starts for a complete copy. Empty if that has not been checked."""


def _read_tu(files: DatasetFiles) -> Collection:
    graphs = read_graphs(files.fetch(*files.checksums))
    graphs.graph.edges = None  # The papers do not use the edges' labels.
    return graphs


def _graph_size(nodes: int, edges: int, features: int) -> str:
    return f"{nodes:,} nodes, {edges:,} undirected edges, {features:,} features"


CATALOG = {
    "cora": Entry(read_planetoid, _PLANETOID, _graph_size(2708, 5278, 1433)),
    "citeseer": Entry(read_planetoid, _PLANETOID, _graph_size(3327, 4552, 3703)),
    "pubmed": Entry(read_planetoid, _PLANETOID, _graph_size(19717, 44324, 500)),
    "amazon-photo": Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph_size(7650, 119081, 745)),
    "amazon-computers": Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph_size(13752, 245861, 767)),
    "coauthor-cs": Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph_size(18333, 81894, 6805)),
    "coauthor-physics": Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph_size(34493, 247962, 8415)),
    "mutag": Entry(_read_tu, _TU, "188 graphs, 3,371 nodes"),
    "ptc-mr": Entry(_read_tu, _TU, "344 graphs, 4,915 nodes"),
    "imdb-binary": Entry(_read_tu, _TU, "1,000 graphs, 19,773 nodes"),
    "imdb-multi": Entry(_read_tu, _TU, "1,500 graphs, 19,502 nodes"),
    "reddit-binary": Entry(_read_tu, _TU, "2,000 graphs, 859,254 nodes"),
    "wikics": Entry(read_wikics, _WIKICS),
    "ppi": Entry(read_ppi, _DGL),
    "reddit": Entry(read_reddit, _DGL),
    "ogbn-arxiv": Entry(read_ogb, _OGB),
    "ogbn-products": Entry(read_ogb, _OGB),
}
NAMES = tuple(CATALOG)

_ALIASES = {
    "imdb-b": "imdb-binary",
    "imdb-m": "imdb-multi",
    "reddit-b": "reddit-binary",
    "wiki-cs": "wikics",
}


def canonical_name(name: str) -> str:
    """The catalogue's name for a set. "Photo" and "amazon_photo" are both "amazon-photo"."""
    wanted = name.lower().replace("_", "-")
    wanted = _ALIASES.get(wanted, wanted)
    for prefix in ("", "amazon-", "coauthor-", "ogbn-"):
        if prefix + wanted in NAMES:
            return prefix + wanted
    raise InputError(f"There is no data set {name!r}; choose from {listed(NAMES, len(NAMES))}.")


def load(name: str) -> Dataset | Collection:
    """A published set, from the folder `SELFGRAPH_DATA` if that is set, or else downloaded once."""
    name = canonical_name(name)
    return load_entry(name, CATALOG[name])


def load_entry(name: str, entry: Entry) -> Dataset | Collection:
    """Fetch and read the files of one entry, and check that the result is complete."""
    try:
        dataset = entry.read(DatasetFiles(name, entry.url, _checksums(name)))
    except InputError:
        raise
    except (pickle.UnpicklingError, zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"A file of {name} is damaged ({error}).") from error
    if not str(dataset).startswith(entry.expected_size):
        raise InputError(
            f"This copy of {name} has {dataset}, but it should have {entry.expected_size}."
        )
    return dataset


def _checksums(name: str) -> dict[str, str | None]:
    lines = (package_files(__package__) / "checksums.txt").read_text().splitlines()
    rows = (line.split() for line in lines if line.startswith(f"{name} "))
    return {file: None if checksum == "-" else checksum for _, file, checksum in rows}
