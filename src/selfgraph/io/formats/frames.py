"""Tables whose columns have types already: Feather, JSON, and other libraries' frames."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.io.unpacking import parsing, read_bytes, read_text
from selfgraph.memory import require


def is_frame(data: Any) -> bool:
    """Whether it is a table of pandas, polars, Arrow or any library that speaks Arrow."""
    streams = hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect_schema")
    return streams and not hasattr(type(data), "dtype")  # A single column has one.


def as_frame(data: Any, copy: bool = True) -> pd.DataFrame:
    """With `copy`, a wide table's integers become NumPy's, on which pandas is faster."""
    if isinstance(data, pd.DataFrame):
        return data
    data = data.collect() if hasattr(data, "collect") else data
    table = data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)
    for place, kind in enumerate(table.schema.types):
        if (plain := _for_pandas(table[place], kind)) is not None:
            table = table.set_column(place, table.field(place).name, plain)

    def pandas_type(kind: pa.DataType) -> pd.ArrowDtype | None:
        native = pa.types.is_floating(kind) or pa.types.is_dictionary(kind)
        wide = copy and pa.types.is_integer(kind) and table.num_columns > 100
        return None if native or wide else pd.ArrowDtype(kind)

    frame: pd.DataFrame = table.to_pandas(types_mapper=pandas_type)
    return frame


def _for_pandas(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """The column in a type that pandas can work with, if it is not in one."""
    if pa.types.is_string_view(kind):
        require(2 * column.nbytes)
        return column.cast(pa.large_string())
    if pa.types.is_dictionary(kind) and pa.types.is_unsigned_integer(kind.index_type):
        require(100 * len(column))
        return pa.array(column.to_pylist()).dictionary_encode()
    if kind == pa.uuid():
        require(250 * len(column))
        return pa.array([value and str(value) for value in column.to_pylist()], pa.large_string())
    return None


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
