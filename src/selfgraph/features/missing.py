"""Find the nodes that lack features, and give them the mean of the nearest that have some."""

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from selfgraph.graph import Array, Graph, Matrix
from selfgraph.memory import row_chunks
from selfgraph.sparse import Polynomial, RowIndex, RowSource, StoredAdjacency

_NEARBY = Polynomial.from_series((0, 1, 0.1, 0.01))
MANY_COLUMNS = 32
"""With fewer, a row of zeros may be numbers that equal their means."""


def nonzero_rows(matrix: Matrix) -> Array:
    if not isinstance(matrix, np.ndarray):
        return np.asarray(matrix.count_nonzero(axis=1) > 0)
    return np.concatenate([np.zeros(0, bool), *(rows.any(axis=1) for rows in row_chunks(matrix))])


def missing_rows(graph: Graph, encoded: Matrix) -> Array:
    """A mask of the nodes that have no features. All their `encoded` values are zeros."""
    missing = ~nonzero_rows(encoded)
    if not missing.any() or not 0 < encoded.shape[1] < MANY_COLUMNS:
        return missing
    for name, values in graph.features_by_type.items():
        rows = graph.index.rows_of_type(name)
        values = getattr(values, "iloc", values)[np.flatnonzero(missing[rows])]
        gaps = pd.isna(values.toarray() if sparse.issparse(values) else values)
        missing[rows[missing[rows]]] = np.asarray(gaps).all(axis=1)
    return missing


def fill_from_neighbors(block: RowSource, missing: Array, edges: StoredAdjacency) -> RowSource:
    """The block with its missing rows filled. A row with no value within three hops is zero."""
    store = edges.store.in_float32()  # The weights of far nodes are too small for float16.
    present = torch.from_numpy(~missing[:, None]).to(store.device)
    known = store.materialize(lambda rows: block(rows) * present[rows])
    sums, totals = (
        edges.normalized.propagate(matrix, _NEARBY)
        for matrix in (known, store.materialize(lambda rows: present[rows].float()))
    )

    def filled(rows: RowIndex) -> Tensor:
        return torch.where(present[rows], known(rows), sums(rows) / totals(rows).clamp(min=1e-30))

    return filled
