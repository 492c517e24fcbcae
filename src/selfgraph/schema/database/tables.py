"""A database's tables with their keys: those that are declared or given, and then the inferred."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

import pyarrow as pa

from selfgraph.cells.keys import key_values
from selfgraph.cells.spelling import is_value, recurs
from selfgraph.errors import InputError, warn
from selfgraph.schema import names
from selfgraph.schema.grid import Grid
from selfgraph.schema.header import with_header
from selfgraph.schema.model import ForeignKey, TableKeys, type_of
from selfgraph.schema.options import NODE_KEYWORDS, Options
from selfgraph.schema.table import Table
from selfgraph.wording import listed


@dataclass(eq=False)
class DatabaseTable:
    table: Table
    keys: TableKeys
    roles: dict[str, str] = field(default_factory=dict)
    """The roles that the user gave its columns."""
    _values: dict[tuple[str, ...], pa.Array] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Table | Grid, keys: TableKeys) -> DatabaseTable:
        table = given if isinstance(given, Table) else with_header(given, None, _has_id, _are_names)
        if table.named is False:
            raise InputError(f"{table.title} needs a header, as keys are found by their names.")
        table.frame = table.frame.drop(columns=names.UNNAMED, errors="ignore")
        table.n_index, table.in_database, table.schema.node_type = 0, True, type_of(keys.name)
        return cls(table, keys)

    @property
    def name(self) -> str:
        return self.keys.name

    @property
    def is_text(self) -> bool:
        """Whether it is from a text file, in which a word may stand for a blank."""
        return self.table.separator is not None

    @property
    def key_columns(self) -> list[str]:
        foreign = (name for key in self.keys.foreign_keys for name in key.columns)
        return [*dict.fromkeys([*self.keys.primary_key, *foreign])]

    def values(self, columns: Sequence[str]) -> pa.Array:
        if (key := tuple(columns)) not in self._values:
            self._values[key] = key_values([self.table.frame[name] for name in key], self.is_text)
        return self._values[key]

    def makes_edges(self, key: ForeignKey) -> bool:
        """A label's edges would give it away."""
        return all(self.roles.get(name) not in ("label", "ignore") for name in key.columns)


@dataclass(eq=False)
class Database:
    title: str
    tables: list[DatabaseTable]
    empty: list[str] = field(default_factory=list)
    """The names of its tables that have no rows."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.declares_keys = any(each.keys.foreign_keys for each in self.tables)
        if self.empty:
            self.notes.append(f"{self.title}: {listed(self.empty)} without rows.")
        self.tables.sort(key=lambda each: type_of(each.name))  # Whatever order the source has.
        for first, second in zip(self.tables, self.tables[1:], strict=False):
            if type_of(first.name) == type_of(second.name):
                raise InputError(f"{self.title} has two tables named {second.name!r}.")

    def get(self, name: str) -> DatabaseTable | None:
        return next((each for each in self.tables if type_of(each.name) == type_of(name)), None)

    def table(self, name: str) -> DatabaseTable:
        if (found := self.get(name)) is None:
            known = listed([each.name for each in self.tables], 12)
            raise InputError(f"{self.title} has no table {name!r}, only {known}.")
        return found

    def column(self, wanted: str) -> tuple[DatabaseTable, str]:
        """The table and the column that `table.column` names, or a name that one table has."""
        if len(having := [each for each in self.tables if each.table.get(wanted)]) == 1:
            return having[0], having[0].table.column(wanted)
        if "." not in wanted:
            raise InputError(f"Write the column {wanted!r} as table.column.")
        name, _, column = wanted.partition(".")
        return (found := self.table(name)), found.table.column(column)

    def follow(self, options: Options) -> None:
        """Take the keys of a given schema and of `keys=`, and note which roles the user gave."""
        if options.schema.tables:
            self._keep_only(options.schema.tables)
        for keyword in (*NODE_KEYWORDS, "types", "time"):
            for wanted in map(str, options.columns(keyword)):
                self._check_named(wanted)
        for each in self.tables:
            draft = replace(each.table, schema=deepcopy(each.table.schema))
            saved = options.saved("nodes", draft.schema, draft.names)
            options.apply(draft, replace(saved, other_columns="infer"), "label", "drop", "time")
            each.roles = draft.schema.columns
            each.keys.time = draft.schema.column("time") or each.keys.time
            for key in each.keys.foreign_keys[:]:
                self._resolve(each, key)
            each.keys.primary_key = [*map(each.table.column, each.keys.primary_key)]
        for column, target in options.keys.items():
            self._add_key(column, target)

    def _keep_only(self, saved: Iterable[TableKeys]) -> None:
        listed_tables = []
        for keys in (keys for keys in saved if type_of(keys.name) not in map(type_of, self.empty)):
            listed_tables.append(each := self.table(keys.name))
            each.keys = replace(deepcopy(keys), name=each.name)
        if others := [each.name for each in self.tables if each not in listed_tables]:
            self.notes.append(warn(f"{self.title}: ignored {listed(others)}, not in the schema."))
        self.tables = [each for each in self.tables if each in listed_tables]

    def _check_named(self, wanted: str) -> None:
        if any(each.table.get(wanted) for each in self.tables):
            return
        if "." not in wanted:
            raise InputError(f"{self.title} has no column {wanted!r} in any table.")
        self.column(wanted)

    def _resolve(self, child: DatabaseTable, key: ForeignKey) -> None:
        """Spell its names as the tables do. A key may refer to a table that is empty or gone."""
        if (parent := self.get(key.table)) is None:
            child.keys.foreign_keys.remove(key)
            self.notes.append(
                f"{child.name}: {listed(key.columns)} refers to no row of {key.table}."
            )
            return
        key.table, key.columns = parent.name, [*map(child.table.column, key.columns)]
        key.references = [*map(parent.table.column, key.references or parent.keys.primary_key)]
        if len(key.columns) != len(key.references):
            raise InputError(
                f"The key {listed(key.columns)} of {child.name} must reference as many columns of "
                f"{parent.name}, not {listed(key.references) or 'none'}."
            )

    def _add_key(self, column: str, target: str) -> None:
        """Without a column, the target's primary key is filled in once that is known."""
        child, name = self.column(column)
        whole = self.get(target) or "." not in target
        parent, references = (self.table(target), "") if whole else self.column(target)
        others = [key for key in child.keys.foreign_keys if key.columns != [name]]
        child.keys.foreign_keys = [
            *others,
            ForeignKey([name], parent.name, [] if whole else [references]),
        ]


def _has_id(row: list[str]) -> bool:
    return len(row) > 1 and any(map(names.OTHER_ID.fullmatch, row))


def _are_names(row: list[str], below: pa.Table) -> bool:
    return not any(map(is_value, row)) and not recurs(row, below)
