"""A database as a graph: rows become nodes, and foreign keys and link tables become edges.

`sql`, `duck` and `tables` open the sources. `selfgraph.schema` infers the keys that they do not
declare, `times` applies `until`, and `graph` makes the tables that the builder takes.
"""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from selfgraph.errors import InputError
from selfgraph.io.database import tables
from selfgraph.io.database.duck import read_duckdb
from selfgraph.io.database.graph import NoKeys, as_source
from selfgraph.io.database.sql import read_sql, sqlite_url
from selfgraph.io.files import existing_file
from selfgraph.io.formats.sheets import SHEETS
from selfgraph.io.source import Source
from selfgraph.schema import Options
from selfgraph.schema.database import Database
from selfgraph.schema.options import NODE_KEYWORDS

_URL = re.compile(r"[A-Za-z][\w+]+://")


def open_database(given: Any, options: Options) -> Source | None:
    """None if it is not a database. A folder or a workbook may just as well hold edges."""
    database = _surely(given, options)
    optional = database is None and not (options.database or options.schema.tables or options.keys)
    if database is None and not (optional and _describes_edges(options)):
        database = _perhaps(given, options, optional)
    if database is None and not optional:
        if isinstance(given, str | PathLike):
            existing_file(given)
        raise InputError(
            "Expected a database: a SQLite or DuckDB file, a URL, a folder of tables, a workbook "
            "or a dict of data frames."
        )
    if database is None:
        return None
    try:
        source = as_source(database, options)
    except NoKeys:
        if optional and not Path(given).expanduser().is_dir():
            return None
        raise
    options.allow_only("a database", *NODE_KEYWORDS, "time", "until", "keys", "nodes", "features")
    return source


def is_database(given: Any) -> bool:
    """Whether a path or a URL is one, as far as its first bytes or its tables' headers show."""
    return is_url(given) or bool(_file_kind(given) or _perhaps(given, Options(), optional=True))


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
