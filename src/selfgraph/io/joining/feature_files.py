"""Features that come as a matrix, or as a JSON map from id to a list."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Matrix
from selfgraph.io.arrays import ARRAYS, as_matrix, read_matrix
from selfgraph.io.files import existing_file
from selfgraph.io.ids import Ids, from_text
from selfgraph.io.joining.network import Network
from selfgraph.io.unpacking import format_of, read_json
from selfgraph.wording import counted, listed

NAME = "features"
"""The column that these features become beside a table's."""


class Rows(NamedTuple):
    """A row of numbers or a list of tags for some nodes."""

    title: str
    values: Matrix | pa.Array
    ids: Ids | None = None


def read_rows(source: Any) -> Rows | None:
    """None if `source` is no such thing, and so may be a table."""
    if isinstance(source, np.ndarray) or sparse.issparse(source):
        return Rows("The matrix of features", as_matrix("The graph", source))
    if not isinstance(source, str | PathLike):
        return None
    if format_of(Path(source)) in ARRAYS:
        return Rows(str(source), read_matrix(existing_file(source)))
    lists = read_json(existing_file(source)) if format_of(Path(source)) == ".json" else None
    if not isinstance(lists, dict):
        return None
    if not lists or not all(cell is None or isinstance(cell, list) for cell in lists.values()):
        raise InputError(f"{source} should map each node's id to a list of numbers or tags.")
    try:
        values = pa.array(list(lists.values()))
    except (pa.ArrowException, OverflowError):
        values = pa.array([cell and list(map(str, cell)) for cell in lists.values()])
    ids = Ids.of(from_text(list(lists)))
    ids.is_text = False  # JSON has no other kind of key.
    return Rows(str(source), _as_vectors(values), ids)


def _as_vectors(lists: pa.Array) -> Matrix | pa.Array:
    """A matrix if they are numbers and all of one length; sets of tags never are."""
    lengths = lists.drop_null().value_lengths().unique() if pa.types.is_list(lists.type) else []
    if len(lengths) != 1 or not (width := lengths[0].as_py()):
        return lists
    try:
        numbers = lists.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        return lists
    matrix = np.full((len(lists), width), np.nan)
    matrix[np.asarray(lists.is_valid())] = numbers.reshape(-1, width)
    return matrix


def ids_for(rows: Rows, network: Network, table: Ids | None) -> tuple[Ids, str]:
    """Whose rows these are, though they have no ids, and the reason."""
    size, ids = rows.values.shape[0], network.ids
    numbers = ids.dtype.kind == "i" and ids.min() == 0 and ids.max() < size
    if table is not None:
        found, reason = table, "follow the node table"
    elif network.lists_nodes and not numbers:
        found, reason = Ids.of(ids), "follow the graph's own list of nodes"
    elif numbers and not (network.lists_nodes and (np.diff(ids) != 1).any()):
        found, reason = Ids.of(np.arange(size)), "belong to the ids 0, 1, 2 and so on"
        found = Ids.of(ids) if network.lists_nodes else found
    else:
        raise InputError(
            f"{rows.title} has {counted(size, 'row')} and no ids, and the nodes ({listed(ids, 3)}) "
            f"are not simply 0 to {size - 1:,}: give a node table in its order as --nodes, "
            "and the matrix as --features."
        )
    if len(found.codes) != size:
        raise InputError(
            f"{rows.title} has {counted(size, 'row')}, but they would have to {reason}, "
            f"which has {len(found.codes):,}."
        )
    return found, f"{rows.title}: its rows {reason}."


def reordered(values: Matrix | pa.Array, rows: Array) -> Matrix | pa.Array:
    """These rows, with gaps where a row is -1."""
    if isinstance(values, pa.Array):
        return values.take(pa.array(rows, mask=rows < 0))
    if np.array_equal(rows, np.arange(values.shape[0])):
        return values
    if isinstance(values, sparse.csr_array):
        blank = sparse.csr_array((1, values.shape[1]), dtype=values.dtype)
        return sparse.csr_array(sparse.vstack([values, blank]))[rows]
    taken = values[rows].astype(np.result_type(values.dtype, np.float32), copy=False)
    taken[rows < 0] = np.nan
    return taken


def as_column(values: Matrix | pa.Array) -> pd.Series:
    """Lists as they are, a dense matrix as vectors, and a sparse one as maps."""
    if isinstance(values, np.ndarray):
        flat = values.astype(np.float32, copy=False).ravel()
        gaps = pa.array(np.isnan(values).all(axis=1))
        values = pa.FixedSizeListArray.from_arrays(flat, values.shape[1], mask=gaps)
    elif isinstance(values, sparse.csr_array):
        places = (part.astype(np.int32, copy=False) for part in (values.indptr, values.indices))
        values = pa.MapArray.from_arrays(*places, values.data.astype(np.float32, copy=False))
    return pd.Series(pd.arrays.ArrowExtensionArray(values))
