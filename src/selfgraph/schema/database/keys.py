"""Infer the keys that a database does not declare, from its columns' names and values.

Small integers are in nearly every table, so for those the name must point to the table too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.cells.keys import comparable, is_unique, key_values, rows_of
from selfgraph.cells.text import is_nested, sample_rows
from selfgraph.errors import InputError
from selfgraph.schema.database import names
from selfgraph.schema.database.tables import Database, DatabaseTable
from selfgraph.schema.model import ForeignKey
from selfgraph.schema.names import OTHER_ID
from selfgraph.wording import listed

_SAMPLE_ROWS = 5000
_MOST, _NEARLY_ALL = 0.5, 0.9  # Shares of a column's distinct values.
_MIN_VALUES = 5  # Fewer can be another table's keys by chance.
_MAX_CHANCE = 1e-6


def infer_keys(database: Database, may_ask: bool) -> None:
    """Complete every table's keys. Unless it `may_ask`, it leaves a column in doubt alone."""
    tables = database.tables
    parents = [parent for each in tables if (parent := _Parent.of(each))]
    for each in tables:
        for key in (key for key in each.keys.foreign_keys if not key.references):
            key.references = [_parent_named(parents, key.table).column]
        foreign = {name for key in each.keys.foreign_keys for name in key.columns}
        for name in each.table.frame.columns:
            if name in foreign or each.roles.get(name, "label") not in ("label", "key"):
                continue
            column = _Column.of(each, name)
            if column and (parent := column.parent_among(parents, may_ask, database)):
                each.keys.foreign_keys.append(
                    ForeignKey([name], parent.of_table.name, [parent.column])
                )
    for parent in (each for each in parents if not each.of_table.keys.primary_key):
        is_referenced = any(
            (key.table, key.references) == (parent.of_table.name, [parent.column])
            for each in tables
            for key in each.keys.foreign_keys
        )
        if is_referenced or parent.is_meant_as_key:
            parent.of_table.keys.primary_key = [parent.column]
    for each in () if database.declares_keys else tables:
        _infer_composite_key(each, tables)


@dataclass(frozen=True, eq=False)
class _Parent:
    """A table, with the one column that others might refer to."""

    of_table: DatabaseTable
    column: str

    @classmethod
    def of(cls, table: DatabaseTable) -> _Parent | None:
        """Its declared key; or a column such as `id` or `driver_id` in drivers; or its first."""
        if declared := table.keys.primary_key:
            return cls(table, declared[0]) if len(declared) == 1 else None
        frame = table.table.frame
        columns = [name for name in frame.columns if not is_nested(frame[name])]
        named = [name for name in columns if names.is_own_key(name, table.name)]
        options = [cls(table, name) for name in (*named, *columns[:1])]
        unique = (each for each in options if each.is_unique and _Column.of(table, each.column))
        return next(unique, options[0] if named else None)

    @property
    def values(self) -> pa.Array:
        return self.of_table.values([self.column])

    @cached_property
    def is_unique(self) -> bool:
        return is_unique(self.values)

    @property
    def is_meant_as_key(self) -> bool:
        """A few blanks or repeats in it are mistakes, which are then refused by their row."""
        distinct = len(pc.unique(self.values))
        is_named = names.is_key_name(self.column) or names.is_own_key(
            self.column, self.of_table.name
        )
        return is_named and distinct >= _NEARLY_ALL * len(self.values)

    def density_under(self, values: pa.Array) -> float:
        """The chance that an integer in the range of these values is one of its own."""
        are_integers = [pa.types.is_integer(each.type) for each in (self.values, values)]
        if not all(are_integers):  # Numbers with a word among them are no codes.
            return float(any(are_integers))
        low, high = (end.as_py() for end in pc.min_max(values).values())
        own = np.asarray(self.values.drop_null())
        # As some values may be missing, a range that is half full already shows nothing.
        return float(
            min(1, np.count_nonzero((own >= low) & (own <= high)) / (high - low + 1) / _MOST)
        )


def _parent_named(parents: list[_Parent], table: str) -> _Parent:
    for parent in parents:
        if parent.of_table.name == table:
            return parent
    raise InputError(f"The table {table!r} has no key: name its column, as in '{table}.code'.")


@dataclass(frozen=True, eq=False)
class _Column:
    """A column that may be a foreign key."""

    of_table: DatabaseTable
    name: str
    sample: pa.Array
    """Some of its distinct values."""

    @classmethod
    def of(cls, table: DatabaseTable, name: str) -> _Column | None:
        """None for dates, flags, fractions and lists, and for a blank column."""
        cells = table.table.frame[name]
        if cells.dtype.kind in "bMm" or is_nested(cells):
            return None
        cells = cells.dropna()
        values = key_values([cells.iloc[sample_rows(len(cells), _SAMPLE_ROWS)]], table.is_text)
        sample = pc.unique(values).drop_null()
        fractions = pc.match_substring_regex(sample[:20].cast(pa.string()), r"^-?\d*[.,]\d+$")
        return cls(table, name, sample) if len(sample) and not fractions.true_count else None

    def share_in(self, parent: _Parent) -> float:
        keys, own = comparable(parent.values, self.sample)
        return len(pc.unique(keys.filter(pc.is_in(keys, own)))) / len(own)

    def parent_among(
        self, parents: list[_Parent], may_ask: bool, database: Database
    ) -> _Parent | None:
        own = next((each for each in parents if each.of_table is self.of_table), None)
        is_own_key = own is not None and own.column == self.name
        if names.is_own_key(self.name, self.of_table.name):
            return None
        others = [each for each in parents if not (is_own_key and each is own)]
        found, doubted = self._by_name(others, is_own_key)
        if not (found or doubted or is_own_key):
            found, doubted = self._by_values(others)
            # A name that several tables use, and none is named after, is of a table that is absent.
            recurs = sum(bool(each.table.get(self.name)) for each in database.tables) > 1
            if recurs and pa.types.is_integer(self.sample.type) and len(found) != 1:
                found = doubted = []
            if not (found or doubted) and OTHER_ID.fullmatch(self.name):
                column = f"{self.of_table.name}.{self.name}"
                database.notes.append(f"{column} names no table: if it is a key, see `keys=`.")
        if len(found) == 1:
            return found[0]
        if (likely := found or doubted) and may_ask:
            column, tables = f"{self.of_table.name}.{self.name}", [p.of_table.name for p in likely]
            raise InputError(
                f"{column} may be a key of {' or of '.join(tables[:4])}: if it is, say so as in "
                f"`keys={{{column!r}: {tables[0]!r}}}`, and if not, with "
                f"`types={{{column!r}: 'category'}}`."
            )
        return None

    def _by_name(
        self, parents: list[_Parent], is_own_key: bool
    ) -> tuple[list[_Parent], list[_Parent]]:
        """Of the tables that it is named after, the closest with its values; and those in doubt."""
        is_key = names.is_key_name(self.name)
        is_integer = pa.types.is_integer(self.sample.type)
        closeness = {}
        for parent in parents:
            table, same_table = parent.of_table.name, parent.of_table is self.of_table
            match = names.name_match(self.name, table, same_table, is_integer and not is_key)
            # Two tables may have one key, as a user and a profile do. It is the larger one's.
            larger = not is_own_key or len(parent.values) > len(self.of_table.table)
            same_key = larger and names.is_same_key(self.name, parent.column)
            if match or same_key:
                closeness[parent] = match, len(parent.values) if same_key else 0
        shares = {each: self.share_in(each) for each in closeness}
        found = [
            each for each, share in shares.items() if share >= (_MOST if is_key else _NEARLY_ALL)
        ]
        best = max((closeness[each] for each in found), default=None)
        doubted = [each for each, share in shares.items() if share and is_key]
        return [each for each in found if closeness[each] == best], doubted

    def _by_values(self, parents: list[_Parent]) -> tuple[list[_Parent], list[_Parent]]:
        """The tables that have its values beyond chance, and those whose keys it mostly covers."""
        is_integer = pa.types.is_integer(self.sample.type)
        if is_integer and not OTHER_ID.fullmatch(self.name):
            return [], []
        holders = [
            each for each in parents if each.is_unique and self.share_in(each) >= _NEARLY_ALL
        ]
        count = len(self.sample)
        found = [
            p
            for p in holders
            if count >= _MIN_VALUES and p.density_under(self.sample) ** count < _MAX_CHANCE
        ]
        if not OTHER_ID.fullmatch(self.name):  # Two tables may well list the same names.
            return found if len(found) == 1 else [], []
        distinct = len(pc.unique(self.of_table.values([self.name]))) if holders else 0
        return found, [each for each in holders if distinct > _MOST * len(each.values)]


def _infer_composite_key(parent: DatabaseTable, tables: list[DatabaseTable]) -> None:
    """Its first two columns, as in an order and a line number, if another table has both."""
    columns = parent.keys.primary_key or parent.table.names[:2]
    # Two ids are what a link table has, and several tables may have the same two.
    if len(columns) < 2 or OTHER_ID.fullmatch(columns[-1]):
        return
    for child in (each for each in tables if each is not parent):
        own = [name for name in map(child.table.get, columns) if name and name not in child.roles]
        mutual = any(key.table == child.name for key in parent.keys.foreign_keys)
        if len(own) < len(columns) or mutual or not any(map(names.is_key_name, columns)):
            continue
        if is_unique(keys := parent.values(columns)):
            values = child.values(own).drop_null()
            if len(values) and np.mean(rows_of(values, keys) >= 0) >= _NEARLY_ALL:
                parent.keys.primary_key = columns
                child.keys.foreign_keys.append(ForeignKey(own, parent.name, columns))


def check_unique(table: DatabaseTable, columns: list[str]) -> None:
    """Refuse a key that cannot tell rows apart."""
    values = table.values(columns)
    if is_unique(values.drop_null()):
        return
    repeats = (rows_of(values, values) < np.arange(len(values))) & np.asarray(values.is_valid())
    table.table.refuse(
        repeats, lambda row: f"repeats {str(values[row])!r} in its key {listed(columns)}"
    )
