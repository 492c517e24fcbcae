"""Checks of a finished graph that need all its tables: leaked labels, and an unmet schema."""

from itertools import combinations

import numpy as np

from selfgraph.cells.ids import as_ids, prefixed
from selfgraph.cells.text import is_nested
from selfgraph.errors import InputError, warn
from selfgraph.graph import Array, Graph
from selfgraph.schema import Schema, Table, TableSchema
from selfgraph.schema.model import FEATURE_TYPES
from selfgraph.schema.table import is_position
from selfgraph.wording import listed


def check_roles_agree(tables: list[Table]) -> None:
    """A column that two tables of one type share is the same thing in both."""
    for first, second in combinations([t for t in tables if t.schema.column("id")], 2):
        if first.schema.node_type != second.schema.node_type:
            continue
        for name in first.frame.columns.intersection(second.frame.columns):
            if len({_kind(first, name), _kind(second, name)} - {None}) > 1:
                raise InputError(
                    f"The column {name!r} is a {first.schema.columns[name]} in {first.title}, but "
                    f"a {second.schema.columns[name]} in {second.title}: say which with `types=`."
                )


def check_no_edge_is_a_label(graph: Graph, table: Table, rows: Array) -> None:
    """Refuse a label whose values are the nodes that its own node is linked to.

    `rows` has the table's row for every node, or −1.
    """
    for name in table.schema.having("label") if graph.index.types is not None else ():
        if name not in table.frame or is_nested(table.frame[name]):
            continue
        nodes = np.flatnonzero(np.append(table.frame[name].notna(), False)[rows])[:1000]
        values = as_ids(table.frame[name].iloc[rows[nodes]])
        for node_type in graph.index.type_names if len(nodes) else ():
            ends = graph.index.align(np.asarray(prefixed(values, node_type)))
            # In a dense graph, a node is often linked to another node's value too.
            by_chance = _share_linked(graph, nodes, np.roll(ends, 1))
            if _share_linked(graph, nodes, ends) > max(0.5, by_chance):
                raise InputError(
                    f"The label {name!r} is also in the edges, as links to nodes of the type "
                    f"{node_type!r}, so the vectors would give it away: leave out that relation, "
                    "or `drop=` the column."
                )


def unmet(given: Schema, graph: Graph) -> list[str]:
    """Warn of what the given schema has and the input lacks. Refuse it if it may be a slip."""
    found, types = _tables(graph.schema), {None, *graph.index.type_names}
    present = {name.casefold() for table in found for name in table.columns}
    used = {name for table in found for name in table.features}
    lacking = {table.relation for table in given.edges} - {table.relation for table in found}
    for table in _tables(given):
        absent = {n for n in table.columns if n.casefold() not in present and not is_position(n)}
        labels = {*table.having("label")}
        # Later data need not have a model's labels, and a model's schema is complete.
        slips = set() if table.complete else absent & labels
        if table.node_type not in types and (labels & used or not table.complete):
            slips = {str(table.node_type)}
        if slips:
            raise InputError(f"The schema has {listed(sorted(slips))}, but the input does not.")
        lacking |= absent & {*table.features}
    names = sorted(filter(None, lacking))
    return [warn(f"The schema has {listed(names)}, but the input does not.")] if names else []


def _tables(schema: Schema) -> list[TableSchema]:
    return [*schema.edges, *schema.nodes, *schema.graphs]


def _kind(table: Table, name: str) -> str | None:
    """Whether a column is a label, numbers or another feature. None if it is empty or unused."""
    role = table.schema.columns.get(name)
    if role not in ("label", *FEATURE_TYPES) or table.frame[name].isna().all():
        return None
    return {"label": "label", "number": "number", "serial": "number"}.get(str(role), "other")


def _share_linked(graph: Graph, nodes: Array, ends: Array) -> float:
    """The share of the nodes that have an edge to or from their end, which is −1 if unknown."""
    rows, columns = nodes[ends >= 0], ends[ends >= 0]
    if not len(rows):
        return 0
    weights = graph.adjacency[rows, columns] + graph.adjacency[columns, rows]
    return np.count_nonzero(weights) / len(nodes)
