"""Tables whose columns have types already: Parquet, JSON, and other libraries' frames."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from selfgraph.cells.ids import as_integers
from selfgraph.errors import InputError
from selfgraph.io.limits import check_size, check_unpacked
from selfgraph.io.unpacking import parsing, read_bytes, read_text
from selfgraph.memory import mapped_array, mapped_input, release, return_freed_memory

PARQUET = (".parquet", ".pq", ".parq")

_MANY_CELLS = 2**28


def is_frame(data: Any) -> bool:
    """Whether it is a table of pandas, polars, Arrow or any library that speaks Arrow."""
    streams = hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect_schema")
    return streams and not hasattr(type(data), "dtype")  # A single column has one.


def as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    data = data.collect() if hasattr(data, "collect") else data
    table = data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)
    for place, kind in enumerate(table.schema.types):
        if (plain := _for_pandas(table[place], kind)) is not None:
            table = table.set_column(place, table.field(place).name, plain)

    def pandas_type(kind: pa.DataType) -> pd.ArrowDtype | None:
        native = pa.types.is_floating(kind) or pa.types.is_dictionary(kind)
        wide = pa.types.is_integer(kind) and table.num_columns > 100
        return None if native or wide else pd.ArrowDtype(kind)

    frame: pd.DataFrame = table.to_pandas(types_mapper=pandas_type)
    return frame


def _for_pandas(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """The column in a type that pandas can work with, if it is not in one."""
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if pa.types.is_dictionary(kind) and pa.types.is_unsigned_integer(kind.index_type):
        return pa.array(column.to_pylist()).dictionary_encode()
    if kind == pa.uuid():
        return pa.array([value and str(value) for value in column.to_pylist()], pa.large_string())
    return None


def is_parquet_folder(path: Path) -> bool:
    """Whether it holds parts of one table, directly or in folders such as `year=2024`."""
    parts = [part for part in path.glob("*") if part.name[0] not in "._"]
    return bool(parts) and (
        path.suffix.lower() in PARQUET
        or all(
            part.suffix.lower() in PARQUET or (part.is_dir() and "=" in part.name) for part in parts
        )
    )


def read_parquet(path: Path) -> pd.DataFrame:
    for log, kind in {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}.items():
        if (path / log).is_dir():
            raise InputError(
                f"{path} is a {kind} table, whose files also hold deleted rows: export it to "
                "plain Parquet, or pass it as a data frame."
            )
    try:
        parts, keys = _dataset(path)
        rows = 0
        for part in parts.fragments:
            rows += part.metadata.num_rows
            check_size(path, rows=rows, columns=part.metadata.num_columns)
            check_unpacked(Path(part.path), sum(group.total_byte_size for group in part.row_groups))
        if rows * len(parts.schema) >= _MANY_CELLS:
            frame = _by_columns(parts)
        else:
            frame = as_frame(parts.read())
    except pa.ArrowException, OSError:
        raise InputError(f"{path} is not a Parquet file, or it was cut short.") from None
    for key in keys:
        frame[key] = pd.arrays.ArrowExtensionArray(as_integers(pa.array(frame[key])))
    return_freed_memory()
    return frame


def _dataset(path: Path) -> tuple[pyarrow.parquet.ParquetDataset, list[str]]:
    """The parts under one schema, and the partitions' keys, which are text so that 007 stays."""
    parts = pyarrow.parquet.ParquetDataset(path, pre_buffer=False, partitioning=None)
    if not path.is_dir():
        return parts, []
    schemas = [part.physical_schema for part in parts.fragments]
    if len({frozenset(schema.names) for schema in schemas}) > 1:
        raise InputError(f"The Parquet files in {path} do not all have the same columns.")
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise InputError(f"The Parquet files in {path} differ in their types ({error}).") from None
    folders = (
        name for file in parts.files for name in Path(os.path.relpath(file, path)).parts[:-1]
    )
    keys = [*dict.fromkeys(name.partition("=")[0] for name in folders if "=" in name)]
    keys = [key for key in keys if key not in schema.names]
    hive = pa.schema(dict.fromkeys(keys, pa.string()))
    partitioning = pyarrow.dataset.partitioning(hive, flavor="hive")
    schema = pa.unify_schemas([schema, hive])
    return pyarrow.parquet.ParquetDataset(
        path, schema=schema, partitioning=partitioning, pre_buffer=False
    ), keys


def _by_columns(parts: pyarrow.parquet.ParquetDataset) -> pd.DataFrame:
    """Columns of floats, which are most of a large node table, go to a file as they are read."""
    floats = [field.name for field in parts.schema if pa.types.is_floating(field.type)]
    others = [name for name in parts.schema.names if name not in floats]
    frame = as_frame(parts.read(others, use_pandas_metadata=True))
    columns = {str(name): column for name, column in frame.items()}
    for name in floats:
        values = parts.read([name]).column(0).to_numpy()
        spilled = mapped_input(mapped_array(values.shape, values.dtype))
        spilled[:] = values
        columns[name] = pd.Series(np.asarray(spilled), frame.index if others else None, copy=False)
        release()
    names = [name for name in parts.schema.names if name not in frame.index.names]
    return pd.DataFrame({name: columns[name] for name in names}, copy=False)


def read_feather(path: Path) -> pd.DataFrame:
    with parsing(path, "a Feather file"), pa.ipc.open_file(pa.py_buffer(read_bytes(path))) as file:
        return as_frame(file.read_all())


def read_json_lines(path: Path, encoding: str | None) -> pd.DataFrame:
    """Arrow's reader is faster, but refuses NaN, and a word among numbers."""
    rows = []
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except ValueError:
            raise InputError(f"Cannot read {path}: line {number} is not JSON.") from None
    return from_rows(path, rows)


def from_rows(path: Path, rows: Any) -> pd.DataFrame:
    kinds = {type(row) for row in rows} if isinstance(rows, list) else None
    # A single line that holds a list of objects is a whole table, and not one row.
    if kinds not in ({dict}, {list}) or (kinds == {list} and dict in map(type, rows[0])):
        raise InputError(
            f"{path} is not a table: each row should be a JSON object, or a list of values."
        )
    return pd.DataFrame(rows)
