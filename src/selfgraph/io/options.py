"""What the user said about an input."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from selfgraph.errors import InputError
from selfgraph.io.tables import Column, is_position

_FLAGS = {"id_column": "id", "graph_column": "graph", "edge_features": "edge-feature"}
_REMEMBERED = (
    *("source", "target", "weight", "edge_features", "bipartite"),
    *("id_column", "graph_column", "smiles"),
)

EDGE_TABLE = ("source", "target", "weight", "edge_features", "bipartite", "header")
NODE_COLUMNS = ("label", "keep", "drop")
NODE_FILES = ("nodes", "features", "id_column", "node_header")


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The keywords of `read_graph` and `read_graphs`, which describe them."""

    nodes: Any = None
    features: Any = None
    label: Sequence[Column] = ()
    keep: Sequence[Column] = ()
    drop: Sequence[Column] = ()
    directed: bool | None = None
    bipartite: bool | None = None
    source: Column | None = None
    target: Column | None = None
    weight: Column | None = None
    edge_features: Sequence[Column] = ()
    id_column: Column | None = None
    header: bool | None = None
    node_header: bool | None = None
    graph_column: Column | None = None
    graph_table: Any = None
    smiles: Column | None = None
    needed: Sequence[str] | None = None
    """The features of a fitted model. No other column, a label or not, is then even read."""

    barred: Sequence[Column] = ()
    """Names that were found as labels elsewhere, and are no features wherever else they occur."""

    def __post_init__(self) -> None:
        for name in (*NODE_COLUMNS, "edge_features", "barred"):
            columns = getattr(self, name)
            many = [columns] if isinstance(columns, str | int) else columns
            object.__setattr__(self, name, [] if many is None else list(many))

    def given(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None and value is not False and not (type(value) is list and not value)
        }

    def remembered(self) -> dict[str, Any]:
        """Those that a model keeps, so that `apply` reads alike."""
        return {name: value for name, value in self.given().items() if name in _REMEMBERED}

    def allow(self, what: str, *names: str) -> None:
        """Refuse the other options, but for those that a model brought along."""
        harmless = (
            "needed",
            "directed",
            *["graph_column"] * (self.graph_column == ""),
            *(() if self.needed is None else _REMEMBERED),
        )
        if others := self.given().keys() - {*names, *harmless}:
            flag = _FLAGS.get(min(others), min(others).replace("_", "-"))
            hint = "; labels may come from --graph-table" * (
                flag == "nodes" and "graph_table" in names
            )
            raise InputError(f"--{flag} does not apply to {what}{hint}.")

    def without(self, columns: Collection[Column]) -> Self:
        """The options that remain once these columns have been dealt with."""
        label, keep, drop = (
            [name for name in names if name not in columns]
            for names in (self.label, self.keep, self.drop)
        )
        barred = [name for name in self.label if name in columns and not is_position(name)]
        return replace(self, label=label, keep=keep, drop=drop, barred=[*self.barred, *barred])
