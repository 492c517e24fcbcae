"""The schema: what each column of the input means. It is plain data, saved as TOML or JSON."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from os import PathLike
from pathlib import Path
from types import GenericAlias
from typing import Any, Self, get_origin

import tomli_w

from selfgraph.errors import InputError
from selfgraph.wording import listed

FEATURE_TYPES = ("number", "category", "date", "text", "tags", "vector", "serial", "identifier")
"""The last two name rows rather than describe them, so models leave them out."""
EDGE_ROLES = (
    *("source", "target", "source_type", "target_type"),
    *("relation", "weight", "time", "direction"),
)
SINGLE_ROLES = (*EDGE_ROLES, "id", "node_type", "graph", "smiles")
"""The roles that at most one column of a table has."""
ROLES = (*SINGLE_ROLES, "key", "label", "ignore", "feature", *FEATURE_TYPES, "weight+number")
"""The role "feature" leaves the type to inference. The last is a weight that is a feature too."""

_COMMENT = f"""\
# What each column means. Correct it here, and pass this file as the schema.
# Edges: {", ".join(EDGE_ROLES)}
# Keys: id, node_type, graph, smiles, key.  Not features: label, ignore, serial, identifier
# Features: {", ".join(FEATURE_TYPES[:-2])}

"""


@dataclass
class TableSchema:
    """One table's part of a schema. None means that a setting is open, or does not apply."""

    header: bool | None = None
    """Whether a text file starts with column names. Without them, columns go by position."""
    node_type: str | None = None
    """The type of every node in a node table."""
    source_type: str | None = None
    relation: str | None = None
    target_type: str | None = None
    """These three hold for every edge in an edge table, in place of a column with that role."""
    bipartite: bool | None = None
    """Whether the two ends are of two types, which are then named after their columns."""
    matrix: bool | None = None
    """Whether the table is an adjacency matrix, rather than a row for each edge."""
    signed: bool | None = None
    """Whether the sign of each weight is a relation. It is wherever a weight is negative."""
    other_columns: str = "infer"
    """What to do with a column that is not listed: "infer" its role, or "ignore" it."""
    columns: dict[str, str] = field(default_factory=dict)
    """Each column's role."""

    @property
    def complete(self) -> bool:
        """Whether nothing is left to infer."""
        return self.other_columns == "ignore"

    @property
    def features(self) -> dict[str, str]:
        """The type of each column that is a feature."""
        types = {name: role.removeprefix("weight+") for name, role in self.columns.items()}
        return {name: kind for name, kind in types.items() if kind in FEATURE_TYPES}

    def having(self, *roles: str) -> list[str]:
        """The columns with any of these roles."""
        return [name for name, role in self.columns.items() if role.partition("+")[0] in roles]

    def column(self, role: str) -> str | None:
        return next(iter(self.having(role)), None)

    def assign(self, name: str, role: str) -> None:
        """Give a column a role, which it takes from any other if only one may have it."""
        for other in self.having(role) if role in SINGLE_ROLES else ():
            del self.columns[other]
        self.columns[name] = role


@dataclass
class ForeignKey:
    columns: list[str] = field(default_factory=list)
    table: str = ""
    references: list[str] = field(default_factory=list)
    """The columns of that table. None stands for its primary key."""


@dataclass
class TableKeys:
    """How one table of a database is joined to the others."""

    name: str = ""
    primary_key: list[str] = field(default_factory=list)
    """Without one, its rows are known by their other keys and their time."""
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    time: str | None = None
    """The column that says when a row was made."""
    link: bool = False
    """Whether each row is an edge between what its two foreign keys refer to, and not a node."""


@dataclass
class Schema:
    """What each column of a graph's tables means. `graph.schema` is what was understood.

    Print it, change it, and give it back as `schema=` to read other files in the same way.

    Attributes
    ----------
    edges : list of TableSchema
        One for each table of edges.
    nodes : list of TableSchema
        One for each table of nodes.
    graphs : list of TableSchema
        One for each table of a collection's graphs or molecules.
    tables : list of TableKeys
        The keys of a database's tables. Their other columns are in `nodes`.
    directed : bool or None
        Whether an edge leads only from its source to its target.
    molecules : bool or None
        Whether the input must be molecules.
    """

    directed: bool | None = None
    molecules: bool | None = None
    edges: list[TableSchema] = field(default_factory=list)
    nodes: list[TableSchema] = field(default_factory=list)
    graphs: list[TableSchema] = field(default_factory=list)
    tables: list[TableKeys] = field(default_factory=list)

    def node_features(self, node_type: str | None) -> dict[str, str]:
        """The type of each feature of one type's nodes. A graph's features are also its nodes'."""
        tables = [t for t in (*self.graphs, *self.nodes) if t.node_type in (node_type, None)]
        return {name: role for table in reversed(tables) for name, role in table.features.items()}

    def table_inputs(self) -> list[str]:
        """A database's features and the keys of its edges, both bare and as `table.column`."""
        names = []
        for keys in self.tables:
            own = [t for t in self.nodes if t.node_type == type_of(keys.name)]
            roles = {name: role for table in own for name, role in table.columns.items()}
            foreign = [n for key in keys.foreign_keys for n in key.columns if roles.get(n) == "key"]
            for name in (*foreign, *(name for table in own for name in table.features)):
                names += [name, f"{keys.name}.{name}"]
        return names

    def edge_features(self) -> dict[str, str]:
        return {name: role for table in self.edges for name, role in table.features.items()}

    def keeping(self, used: Collection[str], times: bool) -> Schema:
        """A copy that ignores the other features, but for vectors, which may be a whole matrix.

        Unless the `times` are needed, it ignores them too.
        """
        copy, kept = Schema.from_dict(self.to_dict()), {*used}
        roles = FEATURE_TYPES if times else (*FEATURE_TYPES, "time")
        for table in (*copy.edges, *copy.nodes, *copy.graphs):
            unused = (name for name in table.having(*roles) if name not in kept)
            table.columns |= {name: "ignore" for name in unused if table.columns[name] != "vector"}
        return copy

    def to_dict(self) -> dict[str, Any]:
        """It as JSON values, without the settings that are open."""
        return dict(_as_dict(self))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        schema: Self = _from_dict(cls, data)
        tables = {
            part: [_checked(_from_dict(TableSchema, table)) for table in getattr(schema, part)]
            for part in ("edges", "nodes", "graphs")
        }
        keys = [_from_dict(TableKeys, table) for table in schema.tables]
        for table in keys:
            table.foreign_keys = [_from_dict(ForeignKey, key) for key in table.foreign_keys]
        return replace(schema, tables=keys, **tables)  # type: ignore[arg-type]

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        """Open a TOML file, as `str(schema)` gives it."""
        try:
            return cls.from_dict(tomllib.loads(Path(path).expanduser().read_text("utf-8-sig")))
        except (OSError, ValueError) as error:
            cause = str(getattr(error, "strerror", error)).rstrip(".")
            raise InputError(f"Cannot read the schema {path}: {cause}.") from None

    def __str__(self) -> str:
        return _COMMENT + tomli_w.dumps(self.to_dict())


def checked_role(name: object, role: object) -> str:
    if (word := str(role).strip().lower()) not in ROLES:
        raise InputError(
            f"The column {name!r} cannot be {role!r}: choose from {listed(ROLES, len(ROLES))}."
        )
    return word


def checked_type(name: object) -> str:
    """A node type's name in lower case."""
    if not isinstance(name, str) or not name.strip() or ":" in name:
        raise InputError(f"A node type must be a name without a colon, not {name!r}.")
    return name.strip().lower()


def type_of(table: str) -> str:
    """The type of a table's nodes."""
    return table.strip().lower().replace(":", "_")


def _as_dict(part: Any) -> Any:
    if not is_dataclass(part):
        return part
    values = ((each.name, getattr(part, each.name)) for each in fields(part))
    return {
        name: list(map(_as_dict, value)) if isinstance(value, list) else value
        for name, value in values
        if value not in (None, [])
    }


def _from_dict(kind: Any, data: object) -> Any:
    if not isinstance(data, Mapping):
        raise InputError(f"A schema holds tables of settings, not {data!r}.")
    # `isinstance` takes a union, such as `bool | None`, but not `list[str]`.
    types: dict[str, Any] = {
        each.name: get_origin(each.type) if isinstance(each.type, GenericAlias) else each.type
        for each in fields(kind)
    }
    for name, value in data.items():
        if name not in types:
            raise InputError(f"A schema has no setting {name!r} here, only {listed(types, 10)}.")
        if not isinstance(value, types[name]):
            raise InputError(f"The schema's {name!r} cannot be {value!r}.")
    return kind(**data)


def _checked(table: TableSchema) -> TableSchema:
    table.columns = {str(name): checked_role(name, role) for name, role in table.columns.items()}
    if table.other_columns not in ("infer", "ignore"):
        raise InputError(f"other_columns is 'infer' or 'ignore', not {table.other_columns!r}.")
    for role in SINGLE_ROLES:
        if len(names := table.having(role)) > 1:
            raise InputError(f"Only one column of a table can be its {role}, not {listed(names)}.")
    for setting in ("node_type", "source_type", "target_type"):
        if (name := getattr(table, setting)) is not None:
            setattr(table, setting, checked_type(name))
    return table
