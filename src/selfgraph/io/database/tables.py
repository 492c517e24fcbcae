"""A database from plain tables: Arrow's, a folder's, a workbook's, or those in a dict."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from selfgraph.errors import BudgetError, InputError
from selfgraph.io.formats.frames import as_frame
from selfgraph.io.formats.parquet import PARQUET, is_parquet_folder
from selfgraph.io.formats.sheets import read_sheets
from selfgraph.io.formats.tables import open_table
from selfgraph.io.unpacking import format_of, inner_name, parsing, parts_of
from selfgraph.schema import Table, names
from selfgraph.schema.database.tables import Database, DatabaseTable
from selfgraph.schema.grid import Grid
from selfgraph.schema.model import TableKeys
from selfgraph.wording import listed

_TABLE_FILES = (".csv", ".tsv", ".feather", ".arrow", ".jsonl", ".ndjson", *PARQUET)
_FILES_TO_COMPARE = 8


def from_arrow(title: str, tables: Iterable[tuple[TableKeys, pa.Table]]) -> Database:
    """Rows are put in their key's order, as a server returns them in any."""
    opened = []
    for keys, rows in tables:
        rows = (
            rows.sort_by([(name, "ascending") for name in keys.primary_key])
            if keys.primary_key
            else rows
        )
        decimals = {
            f.name: pa.float64()
            for f in rows.schema
            if pa.types.is_decimal(f.type) and f.type.scale
        }
        rows = rows.cast(pa.schema({f.name: decimals.get(f.name, f.type) for f in rows.schema}))
        opened.append((keys, Table.of(f"The table {keys.name!r}", as_frame(rows), index=False)))
    return _database(title, opened)


def from_mapping(title: str, tables: Mapping[str, Any], encoding: str | None) -> Database:
    opened = (open_table(given, f"The table {name!r}", encoding) for name, given in tables.items())
    return _database(title, zip(map(TableKeys, tables), opened, strict=True))


def from_folder(folder: Path, encoding: str | None, optional: bool) -> Database | None:
    """If `optional`, None unless the files differ as the tables of a database do."""
    entries = sorted(entry for entry in folder.iterdir() if entry.name[0] not in "._")
    files = [
        entry
        for entry in entries
        if (
            is_parquet_folder(entry) or parts_of(entry)
            if entry.is_dir()
            else format_of(entry) in _TABLE_FILES
        )
    ]
    if optional and (
        any("=" in file.name for file in files) or not _have_own_columns(files, encoding)
    ):
        return None
    opened = ((TableKeys(inner_name(file).stem), open_table(file, "", encoding)) for file in files)
    database = _database(str(folder), opened)
    if skipped := [entry.name for entry in entries if entry not in files]:
        database.notes.append(f"{folder}: did not use {listed(skipped)}.")
    return database


def from_workbook(path: Path, optional: bool) -> Database | None:
    """If `optional`, None unless it has several tables, none of which is named for edges."""
    sheets = {name: grid for name, grid in read_sheets(path).items() if grid.cells.num_columns > 1}
    headers = [_header(grid) for grid in sheets.values()]
    if optional and not (_are_tables([*sheets], headers) and not _are_ends(headers[0])):
        return None
    return _database(str(path), zip(map(TableKeys, sheets), sheets.values(), strict=True))


def _database(title: str, tables: Iterable[tuple[TableKeys, Table | Grid]]) -> Database:
    filled, empty = [], []
    for keys, table in tables:
        if len(table) if isinstance(table, Table) else len(table.cells) > 1:
            filled.append(DatabaseTable.of(table, keys))
        else:
            empty.append(keys.name)
    if not filled:
        raise InputError(f"{title} has no table with any rows.")
    return Database(title, filled, empty)


def _have_own_columns(files: list[Path], encoding: str | None) -> bool:
    """The files of a collection, and the parts of one table, mostly have the same columns."""
    some = files[:: max(1, len(files) // _FILES_TO_COMPARE)]
    if len(some) < 2:
        return False
    stems = [inner_name(file).stem for file in files]
    return _are_tables(stems, [_first_names(file, encoding) for file in some])


def _first_names(file: Path, encoding: str | None) -> list[str]:
    if format_of(file) in PARQUET and file.is_file():
        with parsing(file, "a Parquet file"):
            return list(pyarrow.parquet.read_schema(file).names)
    return _header(open_table(file, "", encoding))


def _header(table: Table | Grid) -> list[str]:
    """Its columns' names, or none if it has no header."""
    try:
        return DatabaseTable.of(copy(table), TableKeys("table")).table.names
    except BudgetError:
        raise
    except InputError:
        return []


def _are_tables(titles: Sequence[str], headers: Sequence[list[str]]) -> bool:
    distinct = {frozenset(map(names.plain, header)) for header in headers if header}
    has_other = any(header and not _are_ends(header) for header in headers)
    is_graph = "edges" in map(names.plain, titles)
    return len(distinct) > max(1, len(headers) / 2) and has_other and not is_graph


def _are_ends(header: list[str]) -> bool:
    """Whether it is that of an edge table, such as `source,target` or `employee,manager`."""
    pairs = names.twins(header[:2], names.OPPOSITES | names.COUNTERS)
    return bool(names.usual_ends(header) or any(pairs))
