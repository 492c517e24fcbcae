"""A hash of a graph, to tell whether two runs, or two ranks, were given the same data."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from selfgraph.features.edges import edge_values
from selfgraph.features.matrices import column_blocks, frame_matrix
from selfgraph.graph import Array, Graph
from selfgraph.memory import release, row_chunks

_CELLS_AT_ONCE = 2**14  # Hashing text takes several copies of it.


def checksum(graph: Graph) -> str:
    """It covers all but the labels. It hashes the input, as features differ between processors."""
    graphs, digest = graph.graphs, hashlib.sha256()
    parts = [graphs.sizes, graphs.index.ids, graph.ids, graph.directed, graph.adjacency]
    types = [*map(graph.schema.node_features, graph.features_by_type), graph.schema.edge_features()]
    parts += [*graph.features_by_type.values(), np.array([*map(str, types)], object)]
    if graph.edges is not None:
        parts += [graph.edges.sources, graph.edges.targets, edge_values(graph)]
    for array in (array for part in parts for array in _arrays(part)):
        digest.update(str(array.shape).encode())
        for rows in row_chunks(array):
            digest.update(np.ascontiguousarray(rows).data)
    return digest.hexdigest()


def _arrays(part: Any) -> Iterator[Array]:
    """Arrays of numbers that together determine the part."""
    if isinstance(part, sparse.csr_array):
        yield from (np.array(part.shape), part.indptr, part.indices, part.data)
    elif isinstance(part, pd.DataFrame):
        dtypes = part.dtypes.tolist()
        yield from _arrays(np.array([*part.columns, *(dtype.kind for dtype in dtypes)], object))
        numeric = np.array([dtype.kind in "biuf" for dtype in dtypes], bool)
        for block in column_blocks(part.loc[:, numeric]):
            yield frame_matrix(block).T
            release()
        for _, column in part.loc[:, ~numeric].items():
            for start in range(0, len(column), _CELLS_AT_ONCE):
                yield from _arrow_arrays(_as_arrow(column.iloc[start : start + _CELLS_AT_ONCE]))
                release()
    elif part is not None:
        values = np.atleast_1d(part)
        yield values if values.dtype.kind in "biuf" else pd.util.hash_array(values.astype(object))


def _as_arrow(column: pd.Series) -> pa.Array:
    if column.dtype == object:  # A set's order differs between processes.
        column = column.map(lambda x: sorted(map(str, x)) if isinstance(x, set | frozenset) else x)
    try:
        array = pa.array(column, from_pandas=True)
    except pa.ArrowException, TypeError, OverflowError:  # Cells of several types.
        array = pa.array(map(repr, column))
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _arrow_arrays(array: pa.Array) -> Iterator[Array]:
    yield np.asarray(array.is_valid())
    array = array.drop_null()
    if pa.types.is_map(array.type):
        array = array.cast(pa.list_(array.type.field(0).type))
    if pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _arrow_arrays(child)
    elif pa.types.is_nested(array.type):
        yield np.asarray(array.value_lengths())
        yield from _arrow_arrays(array.flatten())
    else:
        values = array.to_numpy(zero_copy_only=False)
        yield from _arrays(values.view(np.int64) if values.dtype.kind in "mM" else values)
