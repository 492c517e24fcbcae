"""Cora, Citeseer and Pubmed, in the form and split of Yang et al. (2016)."""

import pickle
from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse

from selfgraph.datasets.dataset import Dataset
from selfgraph.datasets.download import DatasetFiles
from selfgraph.graph import adjacency_of
from selfgraph.split import Split

_VALIDATION_NODES = 500


class _DataUnpickler(pickle.Unpickler):
    """Loads the Python 2 pickles safely: it builds only arrays and containers."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "numpy.ndarray": np.ndarray,
            "numpy.dtype": np.dtype,
            "numpy.core.multiarray._reconstruct": np.empty(0).__reduce__()[0],
            "scipy.sparse.csr.csr_matrix": sparse.csr_matrix,
            "collections.defaultdict": defaultdict,
            "__builtin__.list": list,
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not data")
        return allowed[f"{module}.{name}"]


def read_planetoid(files: DatasetFiles) -> Dataset:
    def part(name: str) -> Any:
        with files.fetch(f"ind.{files.folder}.{name}").open("rb") as file:
            return _DataUnpickler(file, encoding="latin1").load()

    neighbours = part("graph")
    size = len(neighbours)
    edges = np.array([(node, other) for node in neighbours for other in neighbours[node]])
    adjacency = adjacency_of(edges[:, 0], edges[:, 1], size)

    # Test rows are stored apart, in the order of an index that skips Citeseer's blank nodes.
    test = np.loadtxt(files.fetch(f"ind.{files.folder}.test.index"), dtype=np.int64)
    rows = sparse.coo_array(sparse.vstack([part("allx"), part("tx")]))
    nodes = np.concatenate([np.arange(rows.shape[0] - len(test)), test])
    features = sparse.csr_array((rows.data, (nodes[rows.row], rows.col)), (size, rows.shape[1]))
    labels = np.full(size, -1)
    labels[nodes] = np.vstack([part("ally"), part("ty")]).argmax(axis=1)

    train = np.arange(len(part("y")))
    split = Split(train, len(train) + np.arange(_VALIDATION_NODES), np.sort(test))
    return Dataset(adjacency, features, labels, [split])
