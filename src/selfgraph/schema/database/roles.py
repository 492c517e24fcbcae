"""Which column says when a table's rows were made, and which tables only link two others."""

from selfgraph.errors import InputError
from selfgraph.schema.database.tables import Database, DatabaseTable
from selfgraph.schema.times import creation_times, date_columns
from selfgraph.wording import listed


def infer_time(table: DatabaseTable, needed: bool) -> str | None:
    """Its one date, leaving out the likes of `birth_date` and `updated_at`; or its most usual."""
    best = creation_times(table.table, date_columns(table.table), table.name)
    if needed and not best and (year := table.table.get("year")) and year not in table.roles:
        column = f"{table.name}.{year}"
        raise InputError(
            f"{column} may say when its rows were made: if so, use `types={{{column!r}: 'time'}}`, "
            f"and if not, `types={{{column!r}: 'number'}}`."
        )
    if len(best) > 1 and needed:
        raise InputError(
            f"The rows of {table.name} may date from any of {listed(best)}: say which, as in "
            f"`types={{'{table.name}.{best[0]}': 'time'}}`."
        )
    return best[0] if len(best) == 1 else None


def is_link_table(table: DatabaseTable, database: Database) -> bool:
    """Whether it has two foreign keys and nothing else, but perhaps an id and a time."""
    keys = table.keys
    referenced = any(
        key.table == table.name for t in database.tables for key in t.keys.foreign_keys
    )
    foreign = {name for key in keys.foreign_keys for name in key.columns}
    own_id = keys.primary_key if len(keys.primary_key) == 1 else []
    rest = {*table.table.names} - {*foreign, *own_id, keys.time}
    return len(keys.foreign_keys) == 2 and not rest and not referenced
