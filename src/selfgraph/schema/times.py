"""Which columns of a table hold dates, and which of those says when its rows were made."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from selfgraph.arrays import Array
from selfgraph.cells.dates import DATE, UNIX_TIMES, without_words
from selfgraph.cells.numbers import as_numbers
from selfgraph.cells.text import (
    CellError,
    as_text,
    fraction_matching,
    is_nested,
    sample_rows,
    without_missing,
)
from selfgraph.schema.database.names import singular, table_words
from selfgraph.schema.names import TIME_WORDS, plain, words_of
from selfgraph.schema.table import Table

_MIN_FILLED = 0.5  # A date that most rows lack is of something that may happen later.
_CREATION = {"created", "creation", "inserted", "added", "signup", "registered", "joined", "placed"}
_PLANNED = {"due", "deadline", "scheduled", "planned", "expected", "estimated", "promised"}
_OTHER_EVENTS = {
    *("birth", "dob", "born", "birthday", "birthdate", "death", "updated", "update", "modified"),
    *("last", "next", "end", "ended", "expiry", "expires", "expiration", "renewal", "renews"),
    *("deleted", "closed", "shipped", "delivered", "delivery", "cancelled", "canceled"),
    *("cancellation", "returned", "return", "churn", "churned", *_PLANNED),
}
"""Words that mark a date as not that of its row's making."""


def date_columns(table: Table) -> list[str]:
    """Those of dates, or of Unix times under a name that says so."""
    return [name for name in table.frame.columns if _holds_dates(table.frame[name], name)]


def date_and_year_columns(table: Table) -> list[str]:
    """Those with dates, even among words such as "never", or with years under such a name."""
    return [name for name in table.frame.columns if _has_dates_or_years(table.frame[name], name)]


def are_years(numbers: Array) -> bool:
    return bool(((numbers >= 1800) & (numbers <= 2100) & (numbers == numbers.round())).all())


def creation_times(table: Table, columns: Iterable[str], subject: str) -> list[str]:
    """Those of these columns that tie as likeliest to say when a row was made.

    `subject` is what the rows are, such as "orders".
    """
    ranks = {
        name: _rank(name, subject)
        for name in columns
        if not _marks_another_event(name, subject)
        and _filled_share(table.frame[name]) >= _MIN_FILLED
    }
    return [name for name, rank in ranks.items() if rank == max(ranks.values())]


def marks_creation(column: str) -> bool:
    return bool(_CREATION & {*words_of(column)})


def is_planned(column: str) -> bool:
    """Whether it is set in advance, as `due_date` is. `next_due_date` moves on as time passes."""
    words = {*words_of(column)}
    return bool(words & _PLANNED) and not words & {"next", "last"}


def _marks_another_event(column: str, subject: str) -> bool:
    """`delivery_date` does in orders, but not in deliveries."""
    events = {*map(singular, _OTHER_EVENTS & {*words_of(column)})}
    return bool(events - {*table_words(subject)})


def _rank(column: str, subject: str) -> int:
    """Higher if it is likelier to say when a row was made."""
    if marks_creation(column):
        return 3
    if plain(column) in ("date", "time", "timestamp", "datetime", "ts"):
        return 2
    if "year" in (words := words_of(column)):
        return -1
    return int(table_words(subject)[-1] in map(singular, words) or "start" in words)


def _filled_share(column: pd.Series) -> float:
    cells = as_text(column.iloc[sample_rows(len(column), 2000)])
    return float((cells.per_row(np.asarray(without_missing(cells.values).is_valid())) == 1).mean())


def _has_dates_or_years(column: pd.Series, name: str) -> bool:
    if _holds_dates(column, name) or _holds_years(column, name):
        return True
    return without_words(column.iloc[sample_rows(len(column), 2000)]) is not None


def _holds_years(column: pd.Series, name: str) -> bool:
    if "year" not in (words := words_of(name)) or "per" in words:
        return False
    with suppress(CellError):
        numbers = np.zeros(0) if is_nested(column) else as_numbers(column)
        return len(known := numbers[~np.isnan(numbers)]) > 0 and are_years(known)
    return False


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
