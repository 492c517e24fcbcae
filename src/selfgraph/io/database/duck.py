"""Read a DuckDB file with its own client, as SQLAlchemy has no dialect for its current release."""

from pathlib import Path

from selfgraph.io.database.sql import extra
from selfgraph.io.database.tables import from_arrow
from selfgraph.io.unpacking import parsing
from selfgraph.memory import require
from selfgraph.schema.database.tables import Database
from selfgraph.schema.model import ForeignKey, TableKeys

_COMPRESSION = 5  # About how much larger its tables are in memory.
_TABLES = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'"
_KEYS = """
SELECT table_name, constraint_column_names, referenced_table, referenced_column_names
FROM duckdb_constraints()
WHERE schema_name = 'main' AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
"""
# It is asked for nothing but this file.
_SETTINGS = {"enable_external_access": False, "autoinstall_known_extensions": False}


def read_duckdb(path: Path) -> Database:
    require(_COMPRESSION * path.stat().st_size)
    duckdb, sql = extra("duckdb"), extra("sqlalchemy")
    with (
        parsing(path, "a DuckDB database"),
        duckdb.connect(path, read_only=True, config=_SETTINGS) as connection,
    ):
        keys = {name: TableKeys(name) for (name,) in connection.sql(_TABLES).fetchall()}
        for name, columns, parent, references in connection.sql(_KEYS).fetchall():
            if parent is None:
                keys[name].primary_key = columns
            else:
                keys[name].foreign_keys.append(ForeignKey(columns, parent, references))
        queries = (sql.select("*").select_from(sql.table(sql.quoted_name(n, True))) for n in keys)
        rows = [connection.sql(str(query)).to_arrow_table() for query in queries]
    return from_arrow(str(path), [*zip(keys.values(), rows, strict=True)])
