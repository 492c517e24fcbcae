"""What the user said about the input: keywords, and perhaps a schema to follow."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from selfgraph.errors import InputError, warn
from selfgraph.schema.column_types import infer_types
from selfgraph.schema.model import FEATURE_TYPES, SINGLE_ROLES, Schema, TableSchema, checked_role
from selfgraph.schema.names import UNNAMED
from selfgraph.schema.table import Column, Table, is_position
from selfgraph.wording import listed

ROLE_OF = {
    **dict.fromkeys(("keep", "edge_features"), "feature"),
    **{role: role for role in ("source", "target", "weight", "relation", "time", "smiles")},
    **{"id_column": "id", "graph_column": "graph", "drop": "ignore", "label": "label"},
}
"""The role that each keyword gives its columns. Where two name one column, the later counts."""
EDGE_KEYWORDS = ("source", "target", "weight", "relation", "time", "edge_features", "graph_column")
NODE_KEYWORDS = ("label", "keep", "drop")
_TYPE_SETTINGS = ("node_type", "source_type", "relation", "target_type")
_ALWAYS_ALLOWED = ("directed", "schema", "types", "encoding", "every_row", "database")


@dataclass(eq=False, kw_only=True)
class Options:
    """The keywords of `read_graph` and `read_graphs`, which describe them."""

    nodes: Any = None
    features: Any = None
    graph_table: Any = None
    schema: Schema = field(default_factory=Schema)
    types: Mapping[Column, str] = field(default_factory=dict)
    keys: Mapping[str, str] = field(default_factory=dict)
    label: Sequence[Column] = ()
    keep: Sequence[Column] = ()
    drop: Sequence[Column] = ()
    edge_features: Sequence[Column] = ()
    source: Column | None = None
    target: Column | None = None
    weight: Column | None = None
    relation: Column | None = None
    time: Column | None = None
    id_column: Column | None = None
    graph_column: Column | None = None
    smiles: Column | None = None
    until: Any = None
    directed: bool | None = None
    bipartite: bool | None = None
    matrix: bool | None = None
    header: bool | None = None
    node_header: bool | None = None
    encoding: str | None = None
    every_row: bool = False
    """Whether a molecule that cannot be read is an error, rather than left out."""
    database: bool = False
    """Whether a folder or a workbook is a database for sure."""

    def __post_init__(self) -> None:
        for keyword in ("label", "keep", "drop", "edge_features"):
            given = getattr(self, keyword)
            setattr(self, keyword, [given] if isinstance(given, str | int) else [*_or(given, ())])
        self.types = {name: checked_role(name, role) for name, role in _or(self.types, {}).items()}
        self.keys = dict(_or(self.keys, {}))
        if not isinstance(self.schema, Schema):
            self.schema = Schema() if self.schema is None else Schema.read(self.schema)
        self.found: dict[tuple[str, Column], list[str]] = {}
        """For each keyword and column that some table has, its names there."""
        self.lenient = False
        """Whether the input is one of several, so that a keyword may be meant for another."""

    def columns(self, keyword: str) -> list[Column]:
        """The columns that a keyword names."""
        given = getattr(self, keyword)
        return [*given] if isinstance(given, list | dict) else [given] * (given not in (None, ""))

    def allow_only(self, what: str, *keywords: str) -> None:
        """Raise if a keyword was given that is not listed, as it means nothing for this input."""
        for keyword in () if self.lenient else (each.name for each in fields(self)):
            value = getattr(self, keyword)
            given = len(value) if isinstance(value, list | str | dict) else value is not None
            if given and value is not False and keyword not in (*keywords, *_ALWAYS_ALLOWED):
                labels = keyword == "nodes" and "graph_table" in keywords
                hint = "; labels may come from `graph_table=`" * labels
                raise InputError(f"`{keyword}=` does not apply to {what}{hint}.")

    def saved(self, part: str, known: TableSchema, names: Collection[str]) -> TableSchema:
        """The table of the given schema's `part` that has most of these names, or an empty one."""
        present = {name.casefold() for name in names}

        def fit(table: TableSchema) -> tuple[int, int, int]:
            found = sum(name.casefold() in present for name in table.columns)
            same = sum(getattr(known, key) == getattr(table, key) for key in stated)
            return same, found, found - len(table.columns)

        stated = [key for key in _TYPE_SETTINGS if getattr(known, key) is not None]
        tables = [
            table
            for table in getattr(self.schema, part)
            if all(getattr(table, key) in (None, getattr(known, key)) for key in stated)
        ]
        best = max(tables, key=fit, default=TableSchema())
        if any(fit(other) == fit(best) and other.node_type != best.node_type for other in tables):
            return replace(best, node_type=None)  # Its columns cannot tell which type it describes.
        # A feature keeps its type, whichever of a type's tables it comes in.
        moved = self.schema.node_features(best.node_type) if part == "nodes" else {}
        return replace(best, columns=moved | best.columns)

    def apply(self, table: Table, saved: TableSchema, *keywords: str) -> None:
        """Give the table's columns the roles from a `saved` schema, and then from keywords."""
        if self.keep and "keep" in keywords:
            saved = replace(saved, columns=saved.columns | dict.fromkeys(saved.features, "ignore"))
        _follow(table, saved)
        named: dict[str, str] = {}
        for keyword in ("types", *(keyword for keyword in ROLE_OF if keyword in keywords)):
            for wanted in self.columns(keyword):
                role = self.types[wanted] if keyword == "types" else ROLE_OF[keyword]
                for name in self.select(table, keyword, wanted):
                    named[name] = _combined(name, named.get(name), role)
        for name, role in named.items():
            table.schema.assign(name, role)
        _check_saved_roles(table, saved)

    def select(self, table: Table, keyword: str, wanted: Column) -> list[str]:
        """The table's columns that `wanted` names, perhaps as `type.column`.

        A position counts in every edge table, but only in the first node table. Later ones go by
        the name that it has there.
        """
        prefix, _, rest = str(wanted).partition(".")
        own = rest if prefix.lower() == table.schema.node_type else str(wanted)
        names = table.groups.get(own) or [*filter(None, [table.get(wanted) or table.get(own)])]
        if is_position(wanted) and keyword not in EDGE_KEYWORDS and (keyword, wanted) in self.found:
            return [name for name in self.found[keyword, wanted] if name in table.frame]
        if names:
            self.found[keyword, wanted] = names
        return names

    def check_found(self, tables: Sequence[Table], *keywords: str) -> None:
        """Refuse a column that none of these tables had."""
        for keyword in keywords:
            for wanted in (c for c in self.columns(keyword) if (keyword, c) not in self.found):
                for table in (table for table in tables if table.names):
                    table.column(wanted)
                raise InputError(
                    f"The column {wanted!r} would belong to a node table, but none was given."
                )


def finish(table: Table, inferred: Collection[str] = ()) -> None:
    """Find each feature's type, and ignore the columns that still have no role.

    Features that were not `inferred` were chosen, and are used even if they look like ids.
    """
    schema = table.schema
    chosen = {*schema.having("feature")}
    schema.columns |= infer_types(table, [*chosen, *inferred], chosen) if chosen or inferred else {}
    unseen = [name for name in table.free if name != UNNAMED]
    if schema.complete and unseen:
        table.notes.append(warn(f"{table.title}: ignored {listed(unseen)}, not in the schema."))
    # The columns are in the table's order, and then the labels in the order they were named in.
    labels = {*schema.having("label"), UNNAMED}
    roles = {name: "ignore" for name in table.names if name not in labels}
    schema.columns, schema.other_columns = roles | schema.columns, "ignore"


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value


def _combined(name: str, first: str | None, second: str) -> str:
    """The role of a column that is named twice."""
    if first in SINGLE_ROLES and second in SINGLE_ROLES and first != second:
        raise InputError(f"The column {name!r} cannot be both the {first} and the {second}.")
    if (first, second) == ("feature", "time"):
        raise InputError(f"The column {name!r} cannot be both the time and a feature.")
    if second == "weight" and first in ("feature", "number"):
        return "weight+number"
    return first if first in SINGLE_ROLES or (first and second == "feature") else second


def _follow(table: Table, saved: TableSchema) -> None:
    for setting in (*_TYPE_SETTINGS, "bipartite", "signed", "other_columns"):
        setattr(table.schema, setting, _or(getattr(saved, setting), getattr(table.schema, setting)))
    by_case = {name.casefold(): name for name in table.names}
    renamed = {}
    for name, role in saved.columns.items():
        found = by_case.get(name.casefold())
        if name in table.frame or is_position(name) or role in SINGLE_ROLES:
            found = table.get(name)
        elif found in table.frame and role in (*FEATURE_TYPES, "feature"):
            renamed[found], found = name, name  # A model knows a feature by its exact name.
        if found is not None:
            table.schema.assign(found, role)
    if renamed:
        table.frame = table.frame.rename(columns=renamed)


def _check_saved_roles(table: Table, saved: TableSchema) -> None:
    """A role whose column has gone is an error, unless it is optional and no column is new."""
    if table.nodes is not None or table.frame.empty:
        return
    for role in (r for r in SINGLE_ROLES if saved.column(r) and not table.schema.column(r)):
        lack = f"{table.title} has no column {saved.column(role)!r}, which is the schema's {role}"
        optional = role in ("weight", "relation", "time", "direction", "graph")
        if not optional or {*table.free} - {UNNAMED}:
            keyword = next((f"`{k}=`" for k in ROLE_OF if ROLE_OF[k] == role), "`types=`")
            raise InputError(f"{lack}: name the one to use with {keyword}.")
        table.notes.append(warn(f"{lack}."))
