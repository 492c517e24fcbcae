"""Read a database through SQLAlchemy. It only ever reads, and no message holds its password."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from selfgraph.errors import InputError, missing_extra
from selfgraph.io.database.tables import from_arrow
from selfgraph.io.limits import check_size
from selfgraph.memory import require
from selfgraph.schema.database.tables import Database
from selfgraph.schema.model import ForeignKey, TableKeys

_BATCH_ROWS = 2**15
_CONNECT_SECONDS = 10
_PARTS_OF_TABLES = {
    "postgresql": "SELECT relname FROM pg_class WHERE relispartition",
    "sqlite": "SELECT name FROM pragma_table_list WHERE type IN ('shadow', 'virtual')",
}
"""Queries for the partitions and search indexes, whose rows other tables have too."""


def extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise missing_extra(f"Reading this database needs {module}", "db") from None


def sqlite_url(path: Path) -> Any:
    query = {"mode": "ro", "uri": "true"}
    return extra("sqlalchemy").URL.create(
        "sqlite", database=f"file:{quote(str(path))}", query=query
    )


def read_sql(given: Any, title: str | None = None) -> Database:
    """Every table of the default schema, with the keys that it declares."""
    sql, url = extra("sqlalchemy"), _parsed(given)
    title = title or f"The database {url.database or url.get_backend_name()!r}"
    with _connected(url, title) as connection:
        inspector, query = sql.inspect(connection), _PARTS_OF_TABLES.get(url.get_backend_name())
        parts = set(connection.exec_driver_sql(query).scalars()) if query else set()
        names = [name for name in inspector.get_table_names() if name not in parts]
        tables = [_table(connection, inspector, name) for name in names]
    return from_arrow(title, tables)


def _table(connection: Any, inspector: Any, name: str) -> tuple[TableKeys, pa.Table]:
    sql = extra("sqlalchemy")
    foreign = [
        ForeignKey(key["constrained_columns"], key["referred_table"], key["referred_columns"])
        for key in inspector.get_foreign_keys(name)
        if key["referred_schema"] in (None, inspector.default_schema_name)
    ]
    keys = TableKeys(name, inspector.get_pk_constraint(name)["constrained_columns"], foreign)
    in_keys = {*keys.primary_key, *(column for key in foreign for column in key.columns)}
    columns = [
        sql.column(each["name"])
        for each in inspector.get_columns(name)
        if each["name"] in in_keys or not isinstance(each["type"], sql.LargeBinary)
    ]
    if not columns:
        return keys, pa.table({})
    try:
        return keys, _rows(connection, sql.select(sql.table(name, *columns)), name)
    except sql.exc.DataError as error:  # Such as a date that Python cannot hold.
        raise InputError(f"The table {name!r} cannot be read ({error.orig}).") from None


def _parsed(given: Any) -> Any:
    sql = extra("sqlalchemy")
    try:
        url = sql.make_url(given)
    except sql.exc.ArgumentError, ValueError:
        url = None
    # With an @ or a / in a password, the rest of it would be taken for a host or a name.
    if url is None or (isinstance(given, str) and "@" in f"{url.host}{url.database}"):
        raise InputError(
            "Cannot read that URL: write it as postgresql://user:password@host/name, with %40 for "
            "an @ in the password and %2F for a /."
        )
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


@contextmanager
def _connected(url: Any, title: str) -> Iterator[Any]:
    """A read-only connection. On a server, all its queries see the data of one moment."""
    sql, backend = extra("sqlalchemy"), url.get_backend_name()
    on_server = backend in ("postgresql", "mysql", "mariadb")
    options = {"isolation_level": "REPEATABLE READ"} if on_server else {}
    timeout = {"connect_timeout": _CONNECT_SECONDS} if on_server else {}
    try:
        engine = sql.create_engine(url, poolclass=sql.NullPool, connect_args=timeout, **options)
    except ImportError as error:
        raise InputError(f"{title} needs the driver {error.name}: install it with pip.") from None
    except sql.exc.ArgumentError:
        raise InputError(
            f"No database driver reads {url.drivername}:// addresses: install its SQLAlchemy "
            "dialect, or download the file."
        ) from None
    try:
        with engine.connect() as connection:
            if on_server:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            yield connection
    except sql.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
        for secret in filter(None, [url.password, url.query.get("password")]):
            cause = cause.replace(str(secret), "***")
        raise InputError(f"{title} cannot be read ({' '.join(cause.split())}).") from None


def _rows(connection: Any, query: Any, name: str) -> pa.Table:
    """Only one batch at a time is held as Python's objects."""
    result = connection.execute(query, execution_options={"yield_per": _BATCH_ROWS})
    chunks: dict[str, list[pa.Array]] = {column: [] for column in result.keys()}  # noqa: SIM118
    count = size = 0
    for batch in result.partitions():
        check_size(name, rows=(count := count + len(batch)))
        # The table is copied twice, as it is joined and sorted.
        require(2 * (size := size + sum(c[-1].nbytes for c in chunks.values() if c)))
        for column, values in zip(chunks.values(), zip(*batch, strict=True), strict=True):
            column.append(_as_array(values))
    return pa.table({column: _joined(parts) for column, parts in chunks.items()})


def _as_array(values: Sequence[Any]) -> pa.Array:
    """Text, if the values are of mixed types, as SQLite allows, or of one that Arrow lacks."""
    first = next((value for value in values if value is not None), None)
    if isinstance(first, Decimal):
        values = [*map(_plain_number, values)]
    try:
        if not isinstance(first, dict) and not isinstance(
            array := pa.array(values), pa.ExtensionArray
        ):
            return array
    except pa.ArrowException, OverflowError:
        pass
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    try:
        schemas = [pa.schema({"": chunk.type}) for chunk in chunks or [pa.nulls(0)]]
        kind = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        kind = pa.string()
    kind = pa.string() if kind == pa.null() else kind
    return pa.chunked_array([chunk.cast(kind, safe=False) for chunk in chunks], kind)


def _plain_number(value: Decimal | None) -> float | None:
    """A whole number stays exact, as it may be a key."""
    if value is None:
        return None
    return int(value) if value.is_finite() and value == int(value) else float(value)
