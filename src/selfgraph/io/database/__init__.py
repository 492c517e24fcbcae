"""A database as a graph: rows become nodes, and foreign keys and link tables become edges.

`sql`, `duck` and `tables` open the sources. `selfgraph.schema` infers the keys that they do not
declare, `times` applies `until`, and `graph` makes the tables that the builder takes.
"""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from selfgraph.errors import InputError
from selfgraph.io.database import tables
from selfgraph.io.database.duck import read_duckdb
from selfgraph.io.database.graph import NoKeys, as_source, labels_of
from selfgraph.io.database.sql import read_sql, sqlite_url
from selfgraph.io.files import existing_file
from selfgraph.io.formats.sheets import SHEETS
from selfgraph.io.source import Source
from selfgraph.memory import require
from selfgraph.schema import Options
from selfgraph.schema.database.tables import Database
from selfgraph.schema.options import NODE_KEYWORDS
from selfgraph.spill import size_of

_URL = re.compile(r"[A-Za-z][\w+]+://")
_MAX_EDGE_COLUMNS = 3
_BYTES_PER_ROW = 300  # To match its keys, and make it a node with an id.


def open_database(given: Any, options: Options) -> Source | None:
    """None if it is not a database. A folder or a workbook may just as well hold edges."""
    required = bool(options.database or options.schema.tables or options.keys)
    if (database := _surely(given, options)) is not None:
        required = True
    elif required or not _describes_edges(options):
        database = _perhaps(given, options, optional=not required)
    if database is None:
        if required:
            raise _no_database(given)
        return None
    frames = [each.table.frame for each in database.tables]
    require(sum(_BYTES_PER_ROW * len(frame) + size_of(frame) for frame in frames))
    try:
        source = as_source(database, options)
    except NoKeys:
        narrow = all(len(each.table.names) <= _MAX_EDGE_COLUMNS for each in database.tables)
        if required or not (narrow or Path(given).expanduser().is_file()):
            raise
        return None
    options.allow_only("a database", *NODE_KEYWORDS, "time", "until", "keys")
    return source


def database_labels(given: Any, columns: Sequence[str]) -> pd.DataFrame | None:
    """These columns by the `id` of their rows' nodes, or None if it is not a database."""
    options = Options(label=columns)
    database = _surely(given, options)
    if database is None and any("." in name for name in columns):  # A workbook may be one table.
        database = _perhaps(given, options, optional=True)
    return None if database is None else labels_of(database, options)


def _no_database(given: Any) -> InputError:
    if isinstance(given, str | PathLike):
        existing_file(given)
    return InputError(
        "Expected a database: a SQLite or DuckDB file, a URL, a folder of tables, a workbook or a "
        "dict of data frames."
    )


def is_url(given: Any) -> bool:
    return isinstance(given, str) and _URL.match(given) is not None


def _describes_edges(options: Options) -> bool:
    """Whether some keyword, or the schema, takes the input for edge tables."""
    tables = (options.nodes, options.features, options.graph_table)
    columns = map(options.columns, ("source", "target", "graph_column"))
    return bool(options.schema.edges or any(columns) or any(each is not None for each in tables))


def _surely(given: Any, options: Options) -> Database | None:
    if is_url(given):
        kind, _, path = given.partition(":///")
        if kind not in ("sqlite", "duckdb") or not path:
            return read_sql(given)
        given = existing_file(path)
    if isinstance(given, Mapping) and given and all(isinstance(name, str) for name in given):
        return tables.from_mapping("The database", given, options.encoding)
    if kind := _file_kind(given):
        path = Path(given).expanduser()
        return read_sql(sqlite_url(path), str(path)) if kind == "sqlite" else read_duckdb(path)
    return None


def _perhaps(given: Any, options: Options, optional: bool) -> Database | None:
    if not isinstance(given, str | PathLike):
        return None
    if (path := Path(given).expanduser()).is_dir():
        return tables.from_folder(path, options.encoding, optional)
    return tables.from_workbook(path, optional) if path.suffix.lower() in SHEETS else None


def _file_kind(given: Any) -> str | None:
    """By its first bytes, as `.db` may be either."""
    if not isinstance(given, str | PathLike) or not (path := Path(given).expanduser()).is_file():
        return None
    with path.open("rb") as file:
        start = file.read(16)
    if start == b"SQLite format 3\0":
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and start.endswith(b"\0") else None
