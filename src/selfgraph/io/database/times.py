"""When each row of a database was made, and which rows `until` leaves out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import BudgetError, InputError, warn
from selfgraph.graph import Array
from selfgraph.io.builder.until import blank_later_dates, is_on_calendar, last_moment
from selfgraph.schema.database.tables import Database, DatabaseTable
from selfgraph.schema.model import ForeignKey
from selfgraph.schema.times import date_and_year_columns
from selfgraph.schema.values import read_times
from selfgraph.wording import counted

type ByTable = dict[DatabaseTable, Array]
type KnownCells = Callable[[DatabaseTable, Array], pd.DataFrame]
"""`known_cells`, for one database and one `until`."""


@dataclass(frozen=True, eq=False)
class Join:
    """A foreign key, with the parent's row for each of the child's, or −1."""

    child: DatabaseTable
    key: ForeignKey
    parent: DatabaseTable
    rows: Array

    @cached_property
    def is_dependency(self) -> bool:
        """Whether a row cannot be older than its parent. A row with a time speaks for itself.

        Of two tables that refer to each other, a one-to-one key, such as a customer's last order,
        was filled in later.
        """
        both_ways = any(key.table == self.child.name for key in self.parent.keys.foreign_keys)
        one_to_one = np.bincount(self.rows + 1)[1:].max(initial=0) <= 1
        is_pointer = both_ways and one_to_one and self.child is not self.parent
        return self.child.keys.time is None and not is_pointer


def own_times(database: Database, needed: bool) -> ByTable:
    """Of the tables that have a time. Unless it is `needed`, one that cannot be read is dropped."""
    times = {}
    for each in database.tables:
        try:
            if each.keys.time:
                times[each] = read_times(each.table, each.table.column(each.keys.time))
        except InputError as error:
            if needed or isinstance(error, BudgetError):
                raise
            each.keys.time = None
    return times


def row_times(times: ByTable, joins: Sequence[Join]) -> ByTable:
    """Each row's date, or that of the latest row that it depends on."""
    return _inherited({each: own for each, own in times.items() if own.dtype.kind == "M"}, joins)


def later_rows(database: Database, times: ByTable, joins: Sequence[Join], until: Any) -> ByTable:
    """A mask for each table: the rows after `until`, and those that depend on any of them."""
    if not times:
        raise InputError(
            f"{database.title} has no column of dates, which `until=` needs: name one with "
            "`time=`, as table.column."
        )
    later = {each: np.zeros(len(each.table), bool) for each in database.tables}
    for each, own in times.items():
        later[each] = ~(own <= last_moment(until, own))
        if blank := pd.isna(own).sum():
            lost = f"{each.name}: left out {counted(blank, 'row')} without a {each.keys.time!r}."
            database.notes.append(warn(lost))
    later = _inherited(later, joins)
    counts = ", ".join(f"{m.sum():,} of {each.name}" for each, m in later.items() if m.any())
    database.notes.append(f"Rows after {until}, or that depend on such: {counts or 'none'}.")
    return later


def known_cells(each: DatabaseTable, kept: Array, times: ByTable, until: Any) -> pd.DataFrame:
    """The kept rows, with blanks for the dates that were still to come."""
    table = each.table.take(kept)
    if until is None:
        return table.frame
    dates = [
        name
        for name in date_and_year_columns(table)
        if each.roles.get(name) not in ("label", "ignore")
    ]
    step_columns = (other.keys.time for other, own in times.items() if not is_on_calendar(own))
    return blank_later_dates(table, dates, until, next(step_columns, None))


def _inherited(own: Mapping[DatabaseTable, Array], joins: Sequence[Join]) -> ByTable:
    """For each row, the greatest of its own value and those of the rows that it depends on."""
    values, changed = dict(own), True
    while changed:
        changed = False
        for join in (join for join in joins if join.is_dependency and join.parent in values):
            kind, rows = values[join.parent].dtype, join.rows
            blank = np.array(["NaT" if kind.kind == "M" else False], kind)
            values[join.child] = before = values.get(join.child, blank.repeat(len(rows)))
            # Within one table each round looks twice as far back, so a long chain takes few.
            for _ in range(len(rows).bit_length() if join.child is join.parent else 1):
                parents = np.append(values[join.parent], blank)[rows]
                values[join.child] = np.fmax(values[join.child], parents)
                rows = np.append(rows, -1)[rows] if join.child is join.parent else rows
            changed |= before.tobytes() != values[join.child].tobytes()
    return values
