"""What the user gives as `nodes` and `features`: tables, matrices, and JSON maps of lists."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from selfgraph.cells.ids import from_text
from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.graph.features import MATRIX_COLUMN
from selfgraph.io.files import existing_file
from selfgraph.io.formats.arrays import ARRAYS, as_matrix, read_matrix
from selfgraph.io.formats.tables import open_table
from selfgraph.io.unpacking import format_of, read_json
from selfgraph.schema import Options, Table, TableSchema
from selfgraph.schema.grid import Grid
from selfgraph.schema.model import checked_type


def open_node_tables(options: Options) -> list[Table | Grid]:
    tables: list[Table | Grid] = []
    with_matrix = set()
    for keyword in ("nodes", "features"):
        for node_type, given in _listed(getattr(options, keyword)):
            if (table := _feature_table(given, options.encoding)) is not None:
                if node_type in with_matrix:
                    raise InputError("Beside `features=`, `nodes=` must be a table.")
                with_matrix.add(node_type)
            elif keyword == "features":
                raise InputError(
                    "`features=` takes npy, npz or a JSON map: give a table as `nodes=`."
                )
            title = f"The {node_type or 'node'} table"
            tables.append(open_table(given, title, options.encoding) if table is None else table)
            tables[-1].schema.node_type = node_type
    return tables


def _listed(given: Any) -> Iterator[tuple[str | None, Any]]:
    """Each source in a list or dict of them, with its node type if that is given."""
    if isinstance(given, Mapping):
        yield from ((checked_type(k), each) for k in given for _, each in _listed(given[k]))
    elif isinstance(given, list | tuple):
        yield from (pair for each in given for pair in _listed(each))
    elif given is not None:
        yield None, given


def _feature_table(given: Any, encoding: str | None) -> Table | None:
    """None if it is neither a matrix nor a JSON map, and so may be a table."""
    kind = format_of(Path(given)) if isinstance(given, str | PathLike) else None
    if isinstance(given, np.ndarray) or sparse.issparse(given):
        return _matrix_table("The matrix of features", as_matrix("The graph", given))
    if kind in ARRAYS:
        return _matrix_table(str(given), read_matrix(existing_file(given)))
    lists = read_json(existing_file(given), encoding) if kind == ".json" else None
    if not isinstance(lists, dict):
        return None
    if not lists or not all(cell is None or isinstance(cell, list) for cell in lists.values()):
        raise InputError(f"{given} should map each node's id to a list of numbers or tags.")
    try:
        values = pa.array(list(lists.values()))
    except pa.ArrowException, OverflowError:
        values = pa.array([cell and list(map(str, cell)) for cell in lists.values()])
    if (vectors := _as_vectors(values)) is not None:
        table = _matrix_table(str(given), vectors)
    else:
        table = Table.of(
            str(given),
            pd.DataFrame({MATRIX_COLUMN: pd.arrays.ArrowExtensionArray(values)}),
            index=False,
        )
        table.schema.assign(MATRIX_COLUMN, "feature")
    table.frame["id"] = from_text(list(lists))
    table.schema.assign("id", "id")
    return table


def _matrix_table(title: str, matrix: Any) -> Table:
    rows, schema = (
        pd.DataFrame(index=range(1, matrix.shape[0] + 1)),
        TableSchema(columns={MATRIX_COLUMN: "vector"}),
    )
    return Table(title, rows, schema, matrices={MATRIX_COLUMN: matrix})


def _as_vectors(lists: pa.Array) -> Array | None:
    """A matrix if they are numbers and all of one length; sets of tags never are."""
    lengths = lists.drop_null().value_lengths().unique() if pa.types.is_list(lists.type) else []
    if len(lengths) != 1 or not (width := lengths[0].as_py()):
        return None
    try:
        numbers = lists.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        return None
    matrix = np.full((len(lists), width), np.nan)
    matrix[np.asarray(lists.is_valid())] = numbers.reshape(-1, width)
    return matrix
