"""The Amazon and Coauthor graphs of Shchur et al. (2018)."""

import numpy as np
from scipy import sparse

from selfgraph.datasets.dataset import Dataset
from selfgraph.datasets.download import DatasetFiles


def read_gnn_benchmark(files: DatasetFiles) -> Dataset:
    (name,) = files.checksums
    with np.load(files.fetch(name), allow_pickle=False) as arrays:

        def binary(prefix: str) -> sparse.csr_array:
            data, indices, indptr, shape = (
                arrays[f"{prefix}_{part}"] for part in ("data", "indices", "indptr", "shape")
            )
            return sparse.csr_array((data > 0, indices, indptr), tuple(shape), np.float32)

        return Dataset(binary("adj"), binary("attr"), arrays["labels"].astype(np.int64))
