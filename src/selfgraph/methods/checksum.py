"""Whether two runs, or two ranks, were given the same data."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.graph import Array, Graph
from selfgraph.memory import row_chunks


def checksum(data: Graph | Collection) -> int:
    """Of the data as given, since what is computed from it differs between processors."""
    graphs, total = Collection.around(data), 0
    edges = graphs.nodes.edge_features
    parts = [graphs.sizes, graphs.nodes.adjacency, graphs.nodes.features, edges and edges.values]
    for array in (array for part in parts for array in _arrays(part)):
        for rows in row_chunks(array):
            total = zlib.crc32(np.ascontiguousarray(rows).data, total)
    return total


def _arrays(part: Any) -> Iterator[Array]:
    if isinstance(part, np.ndarray):
        yield part
    elif isinstance(part, sparse.csr_array):
        yield from (part.indptr, part.indices, part.data)
    elif isinstance(part, pd.DataFrame):
        for _, column in part.items():
            if column.dtype.kind in "biuf" and (numbers := column.to_numpy()).dtype != object:
                yield numbers
            else:  # Printing cells is slow, so only some are.
                some = column.iloc[:: 1 + len(column) // 1000]
                yield np.frombuffer(repr(some.tolist()).encode(), np.uint8)
