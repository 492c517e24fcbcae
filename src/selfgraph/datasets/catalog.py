"""Every published set: its address, its reader and its size."""

import pickle
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files as package_files

from selfgraph.datasets.dataset import Dataset
from selfgraph.datasets.download import Published
from selfgraph.datasets.gnn_benchmark import read_gnn_benchmark
from selfgraph.datasets.planetoid import read_planetoid
from selfgraph.errors import InputError
from selfgraph.wording import listed

_PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data/"
_GNN_BENCHMARK = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz/"


@dataclass(frozen=True)
class _Entry:
    read: Callable[[Published], Dataset]
    address: str
    summary: str
    """How the set describes itself when it is whole."""


def _size(nodes: int, edges: int, features: int) -> str:
    return f"{nodes:,} nodes, {edges:,} undirected edges, {features:,} features"


_CATALOG = {
    "cora": _Entry(read_planetoid, _PLANETOID, _size(2708, 5278, 1433)),
    "citeseer": _Entry(read_planetoid, _PLANETOID, _size(3327, 4552, 3703)),
    "pubmed": _Entry(read_planetoid, _PLANETOID, _size(19717, 44324, 500)),
    "amazon-photo": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _size(7650, 119081, 745)),
    "amazon-computers": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _size(13752, 245861, 767)),
    "coauthor-cs": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _size(18333, 81894, 6805)),
    "coauthor-physics": _Entry(read_gnn_benchmark, _GNN_BENCHMARK, _size(34493, 247962, 8415)),
}
NAMES = tuple(_CATALOG)


def canonical_name(name: str) -> str:
    """The catalogue's name for a set. "Photo" and "amazon_photo" are both "amazon-photo"."""
    wanted = name.lower().replace("_", "-")
    for known in NAMES:
        if known in (wanted, f"amazon-{wanted}", f"coauthor-{wanted}"):
            return known
    raise InputError(f"There is no data set {name!r}; choose from {listed(NAMES, len(NAMES))}.")


def load(name: str) -> Dataset:
    """A published set, from the folder `SELFGRAPH_DATA` if that is set, or else downloaded once."""
    name = canonical_name(name)
    entry = _CATALOG[name]
    try:
        dataset = entry.read(Published(name, entry.address, _checksums(name)))
    except InputError:
        raise
    except (pickle.UnpicklingError, zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"A file of {name} is damaged ({error}).") from error
    if str(dataset) != entry.summary:
        raise InputError(f"This copy of {name} has {dataset}, but it should have {entry.summary}.")
    return dataset


def _checksums(name: str) -> dict[str, str | None]:
    lines = (package_files(__package__) / "checksums.txt").read_text().splitlines()
    rows = (line.split() for line in lines if line.startswith(f"{name} "))
    return {file: None if checksum == "-" else checksum for _, file, checksum in rows}
