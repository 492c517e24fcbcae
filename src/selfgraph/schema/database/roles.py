"""Which column says when a table's rows were made, and which tables only link two others."""

import numpy as np
import pandas as pd

from selfgraph.cells.dates import DATE, UNIX_TIMES
from selfgraph.cells.text import as_text, fraction_matching, is_nested, sample_rows, without_missing
from selfgraph.errors import InputError
from selfgraph.schema.database.names import marks_another_event, time_rank
from selfgraph.schema.database.tables import Database, DatabaseTable
from selfgraph.schema.names import TIME_WORDS, words_of
from selfgraph.wording import listed

_MIN_FILLED = 0.5  # A date that most rows lack is of something that may happen later.


def date_columns(table: DatabaseTable) -> list[str]:
    """Those of dates, or of Unix times under a name that says so."""
    frame = table.table.frame
    return [name for name in frame.columns if _holds_dates(frame[name], name)]


def infer_time(table: DatabaseTable, needed: bool) -> str | None:
    """Its one date, leaving out the likes of `birth_date` and `updated_at`; or its most usual."""
    frame = table.table.frame
    dates = [
        name
        for name in date_columns(table)
        if not marks_another_event(name, table.name) and _filled_share(frame[name]) >= _MIN_FILLED
    ]
    if needed and not dates and (year := table.table.get("year")) and year not in table.roles:
        column = f"{table.name}.{year}"
        raise InputError(
            f"{column} may say when its rows were made: if so, use `types={{{column!r}: 'time'}}`, "
            f"and if not, `types={{{column!r}: 'number'}}`."
        )
    ranks = {name: time_rank(name, table.name) for name in dates}
    best = [name for name in dates if ranks[name] == max(ranks.values())]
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


def _filled_share(column: pd.Series) -> float:
    cells = as_text(column.iloc[sample_rows(len(column), 2000)])
    return float((cells.per_row(np.asarray(without_missing(cells.values).is_valid())) == 1).mean())


def _holds_dates(column: pd.Series, name: str) -> bool:
    if column.dtype.kind == "M":
        return True
    is_named = bool(TIME_WORDS & {*words_of(name)})
    if is_nested(column) or (column.dtype.kind in "biuf" and not is_named):
        return False
    column = column.dropna()
    cells = without_missing(as_text(column.iloc[sample_rows(len(column), 2000)]).values).drop_null()
    if not len(cells):
        return False
    digits = rf"^\d{{{len(str(UNIX_TIMES))},19}}(\.\d+)?$|^(19|20)\d\d[01]\d[0-3]\d$"
    return fraction_matching(cells, DATE) > 0.5 or (
        is_named and fraction_matching(cells, digits) == 1
    )
