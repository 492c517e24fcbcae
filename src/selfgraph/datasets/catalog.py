"""Every published set: its address, its reader and its size."""

import pickle
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files as package_files

from selfgraph.collection import Collection
from selfgraph.datasets.archives import read_ogb, read_ppi, read_reddit
from selfgraph.datasets.dataset import Dataset
from selfgraph.datasets.download import Published
from selfgraph.datasets.gnn_benchmark import read_gnn_benchmark
from selfgraph.datasets.planetoid import read_planetoid
from selfgraph.datasets.wikics import read_wikics
from selfgraph.errors import InputError
from selfgraph.io import read_graphs
from selfgraph.wording import listed

_PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data/"
_GNN_BENCHMARK = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz/"
_TU = "https://www.chrsmrrs.com/graphkerneldatasets/"
_WIKICS = "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/"
_DGL = "https://data.dgl.ai/dataset/"
_OGB = "https://snap.stanford.edu/ogb/data/nodeproppred/"


@dataclass(frozen=True)
class _Entry:
    read: Callable[[Published], Dataset | Collection]
    address: str
    size: str = ""
    """How the set's description starts when it is whole, where that has been checked."""


def _read_tu(files: Published) -> Collection:
    graphs = read_graphs(files.fetch(*files.checksums))
    graphs.nodes.edge_features = None  # The papers do not use the edges' labels.
    return graphs


def _graph(nodes: int, edges: int, features: int) -> str:
    return f"{nodes:,} nodes, {edges:,} undirected edges, {features:,} features"


_CATALOG = {
    "cora": _Entry(read_planetoid, _PLANETOID, _graph(2708, 5278, 1433)),
    "citeseer": _Entry(read_planetoid, _PLANETOID, _graph(3327, 4552, 3703)),
    "pubmed": _Entry(read_planetoid, _PLANETOID, _graph(19717, 44324, 500)),
    "amazon-photo": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph(7650, 119081, 745)),
    "amazon-computers": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph(13752, 245861, 767)),
    "coauthor-cs": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph(18333, 81894, 6805)),
    "coauthor-physics": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _graph(34493, 247962, 8415)),
    "mutag": _Entry(_read_tu, _TU, "188 graphs, 3,371 nodes"),
    "ptc-mr": _Entry(_read_tu, _TU, "344 graphs, 4,915 nodes"),
    "imdb-binary": _Entry(_read_tu, _TU, "1,000 graphs, 19,773 nodes"),
    "imdb-multi": _Entry(_read_tu, _TU, "1,500 graphs, 19,502 nodes"),
    "reddit-binary": _Entry(_read_tu, _TU, "2,000 graphs, 859,254 nodes"),
    "wikics": _Entry(read_wikics, _WIKICS),
    "ppi": _Entry(read_ppi, _DGL),
    "reddit": _Entry(read_reddit, _DGL),
    "ogbn-arxiv": _Entry(read_ogb, _OGB),
    "ogbn-products": _Entry(read_ogb, _OGB),
}
NAMES = tuple(_CATALOG)

_SHORT = {
    "imdb-b": "imdb-binary",
    "imdb-m": "imdb-multi",
    "reddit-b": "reddit-binary",
    "wiki-cs": "wikics",
}


def canonical_name(name: str) -> str:
    """The catalogue's name for a set. "Photo" and "amazon_photo" are both "amazon-photo"."""
    wanted = name.lower().replace("_", "-")
    for known in NAMES:
        if known in (
            wanted,
            _SHORT.get(wanted),
            *(f"{f}-{wanted}" for f in ("amazon", "coauthor", "ogbn")),
        ):
            return known
    raise InputError(f"There is no data set {name!r}; choose from {listed(NAMES, len(NAMES))}.")


def load(name: str) -> Dataset | Collection:
    """A published set, from the folder `SELFGRAPH_DATA` if that is set, or else downloaded once."""
    name = canonical_name(name)
    entry = _CATALOG[name]
    try:
        dataset = entry.read(Published(name, entry.address, _checksums(name)))
    except InputError:
        raise
    except (pickle.UnpicklingError, zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"A file of {name} is damaged ({error}).") from error
    if not str(dataset).startswith(entry.size):
        raise InputError(f"This copy of {name} has {dataset}, but it should have {entry.size}.")
    return dataset


def _checksums(name: str) -> dict[str, str | None]:
    lines = (package_files(__package__) / "checksums.txt").read_text().splitlines()
    rows = (line.split() for line in lines if line.startswith(f"{name} "))
    return {file: None if checksum == "-" else checksum for _, file, checksum in rows}
