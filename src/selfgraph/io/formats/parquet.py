"""Parquet files and folders. A table that is large for the budget is streamed to mapped files."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
from pyarrow.parquet import ParquetDataset

from selfgraph.cells.ids import as_integers
from selfgraph.errors import InputError
from selfgraph.io.formats.frames import as_frame
from selfgraph.io.limits import check_size, check_unpacked
from selfgraph.memory import require, return_freed_memory
from selfgraph.spill import is_large, slices, spooled, spooled_table

PARQUET = (".parquet", ".pq", ".parq")

_MANY_CELLS = 2**28  # So many are streamed even without a budget.
_CELLS_AT_ONCE = 2**22
_COPIES = 4  # Of a table that is read whole, by the time that it is a graph.
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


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
        parts, rows, size = _dataset(path), 0, 0
        for part in parts.fragments:
            rows += part.metadata.num_rows
            check_size(path, rows=rows, columns=part.metadata.num_columns)
            unpacked = sum(group.total_byte_size for group in part.row_groups)
            check_unpacked(Path(part.path), unpacked)
            size += unpacked
        cells = rows * len(parts.schema)
        size = max(size, 8 * cells)
        if rows and (cells >= _MANY_CELLS or is_large(size, _COPIES)):
            frame = _streamed(parts, rows)
        else:
            require(2 * size)
            frame = as_frame(parts.read())
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "filename", None):  # The temporary folder is at fault.
            raise
        raise InputError(f"{path} is not a Parquet file, or it was cut short.") from None
    return_freed_memory()
    return frame


def _dataset(path: Path) -> ParquetDataset:
    """The parts under one schema. A partition's key is text if, like 007, it is no integer."""
    parts = ParquetDataset(path, pre_buffer=False, partitioning=None)
    if not path.is_dir():
        return parts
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
    keys: dict[str, list[str]] = {}
    for key, equals, value in (name.partition("=") for name in folders):
        if equals and key not in schema.names:
            keys.setdefault(key, []).extend({value} - {_NO_KEY})
    hive = pa.schema({k: as_integers(pa.array(each, pa.string())).type for k, each in keys.items()})
    partitioning = pyarrow.dataset.partitioning(hive, flavor="hive")
    schema = pa.unify_schemas([schema, hive])
    return ParquetDataset(path, schema=schema, partitioning=partitioning, pre_buffer=False)


def _streamed(parts: ParquetDataset, n_rows: int) -> pd.DataFrame:
    """Floats become one matrix for each type, and the other columns stay Arrow's."""
    about = parts.schema.pandas_metadata or {}
    index = [name for name in about.get("index_columns", ()) if isinstance(name, str)]
    floats: dict[pa.DataType, list[str]] = {}
    others: list[str] = []
    for field in parts.schema:
        is_float = pa.types.is_floating(field.type) and field.name not in index
        (floats.setdefault(field.type, []) if is_float else others).append(field.name)
    schema = pa.schema(map(parts.schema.field, others), parts.schema.metadata)
    frames = [pd.DataFrame(index=pd.RangeIndex(n_rows))]
    if others:
        frames = [as_frame(spooled_table(_batches(parts, others), schema), copy=False)]
    for names in floats.values():
        columns = (c.to_numpy(zero_copy_only=False) for c in _pieces(parts, names, n_rows))
        matrix = spooled(columns).reshape(len(names), n_rows)
        frames.append(pd.DataFrame(matrix.T, frames[0].index, names, copy=False))
    frame = pd.concat([each.rename(columns=str) for each in frames], axis=1)
    return frame[[name for name in parts.schema.names if name not in index]]


def _pieces(parts: ParquetDataset, names: list[str], n_rows: int) -> Iterator[pa.Array]:
    """These columns end to end: several short ones at a time, or a long one in batches."""
    for some in slices(len(names), max(1, _CELLS_AT_ONCE // n_rows)):
        if len(group := names[some]) > 1:
            yield from parts.read(group).columns
        else:
            yield from (batch.column(0) for batch in _batches(parts, group))


def _batches(parts: ParquetDataset, names: list[str]) -> Iterator[pa.RecordBatch]:
    """A row group at a time, as a scan of more reads ahead without a bound."""
    rows, columns = max(1, _CELLS_AT_ONCE // 16 // len(names)), set(names)
    for part in parts.fragments:
        paths = (part.metadata.schema.column(i).path for i in range(part.metadata.num_columns))
        places = [i for i, path in enumerate(paths) if {path, path.partition(".")[0]} & columns]
        for group in part.split_by_row_group(schema=parts.schema):
            (about,) = group.row_groups
            size = sum(about.metadata.column(i).total_uncompressed_size for i in places)
            require(2 * max(size, 8 * about.num_rows * len(names)), ", or write smaller row groups")
            yield from group.to_batches(parts.schema, names, batch_size=rows, use_threads=False)
