"""Tables whose columns have types already: Parquet, JSON, and other libraries' frames."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from selfgraph.errors import InputError
from selfgraph.io.limits import check_size, check_unpacked
from selfgraph.io.unpacking import parsing, read_bytes, read_json, read_text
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
    for place, column in enumerate(table.schema):
        if pa.types.is_string_view(column.type):  # Few of Arrow's own functions take these.
            table = table.set_column(place, column.name, table[place].cast(pa.large_string()))
    frame: pd.DataFrame = table.to_pandas(
        types_mapper=lambda kind: None if pa.types.is_dictionary(kind) else pd.ArrowDtype(kind)
    )
    return frame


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
    try:
        parts = pyarrow.parquet.ParquetDataset(path, pre_buffer=False)
        rows = 0
        for part in parts.fragments:
            rows += part.metadata.num_rows
            check_size(path, rows=rows, columns=part.metadata.num_columns)
            check_unpacked(Path(part.path), sum(group.total_byte_size for group in part.row_groups))
        # Only the first part would be asked for its columns, and the others' would be lost.
        if len({frozenset(part.physical_schema.names) for part in parts.fragments}) > 1:
            raise InputError(f"The Parquet files in {path} do not all have the same columns.")
        frame = (
            as_frame(parts.read()) if rows * len(parts.schema) < _MANY_CELLS else _by_columns(parts)
        )
    except (pa.ArrowException, OSError):
        raise InputError(f"{path} is not a Parquet file, or it was cut short.") from None
    return_freed_memory()
    return frame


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


def read_json_lines(path: Path) -> pd.DataFrame:
    """Arrow's reader is faster, but refuses NaN, and a word among numbers."""
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except ValueError:
            raise InputError(f"Cannot read {path}: line {number} is not JSON.") from None
    return from_rows(path, rows)


def read_json_rows(path: Path) -> pd.DataFrame:
    return from_rows(path, read_json(path))


def from_rows(path: Path, rows: Any) -> pd.DataFrame:
    kinds = {type(row) for row in rows} if isinstance(rows, list) else None
    # A single line that holds a list of objects is a whole table, and not one row.
    if kinds not in ({dict}, {list}) or (kinds == {list} and dict in map(type, rows[0])):
        raise InputError(
            f"{path} is not a table: each row should be a JSON object, or a list of values."
        )
    return pd.DataFrame(rows)
