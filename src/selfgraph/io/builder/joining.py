"""Joining node tables to the edges by id, and dividing the nodes into graphs."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from selfgraph.cells.ids import spelled
from selfgraph.errors import InputError, warn
from selfgraph.graph import Array, Membership
from selfgraph.graph.features import inverse
from selfgraph.index import NodeIndex
from selfgraph.io.builder.numbering import IdColumn, number, read_ids, renumbered
from selfgraph.io.source import Source
from selfgraph.memory import require
from selfgraph.schema import Table
from selfgraph.wording import counted, listed

_BYTES_PER_GROUPED_ROW, _BYTES_PER_TEXT_ID = 160, 120
_MIN_RESPELLED = 10  # Fewer may be different nodes whose ids are alike by chance.
_EDGES_ONLY = "in the edges only, kept with missing features"
_TABLE_ONLY = "in the node table only, kept without edges"


def join_nodes(source: Source, index: NodeIndex) -> tuple[NodeIndex, dict[str, Array]]:
    """Add the nodes of the tables that have ids. They come first, in those tables' order.

    Also returns masks of the nodes that are on one side only, for `unmatched_notes`.
    """
    keyed = [table for table in source.nodes if table.nodes is None]
    if not keyed:
        return index, {}
    columns = [
        read_ids(t, "id") if t.schema.column("id") else _ids_of_matrix(t, keyed, source, index)
        for t in keyed
    ]
    ids, places = number([*([column] for column in columns), [IdColumn.of(index.ids)]])
    linked = places.pop()[0]
    for table in (*source.edges, *source.nodes):
        if (nodes := table.nodes) is not None:
            ends = [(linked, each) for each in np.atleast_2d(nodes)]
            table.nodes = renumbered(ends).reshape(nodes.shape)
    described = np.zeros(len(ids), bool)
    for table, (rows,) in zip(keyed, places, strict=True):
        table.nodes, described[rows] = rows, True
    if not len(index):  # Without edges, only the node tables can give types.
        typed = any(t.schema.node_type or t.schema.column("node_type") for t in keyed)
        return NodeIndex.typed(ids) if typed else NodeIndex(ids), {}
    in_edges = np.bincount(linked, minlength=len(ids)) > 0
    for table in keyed:
        _check_overlap(table, ids, in_edges, lists_nodes=source.index is not None)
    joined = NodeIndex(ids) if index.types is None else NodeIndex.typed(ids)
    if strangers := {*joined.type_names} - {*index.type_names}:
        raise InputError(
            f"A node table has ids such as {listed(strangers, 3)}, which start with none of the "
            f"types {listed(index.type_names)}."
        )
    expected = joined.types is None or np.isin(joined.types.codes, joined.types.codes[described])
    source.notes += _check_spellings(ids[~described], ids[~in_edges])
    return joined, {_EDGES_ONLY: ~described & expected, _TABLE_ONLY: ~in_edges}


def unmatched_notes(ids: Array, unmatched: dict[str, Array]) -> list[str]:
    return [
        f"Nodes: {counted(mask.sum(), 'id')} {where} ({listed(ids[mask], 3)})."
        for where, mask in unmatched.items()
        if mask.any()
    ]


def split_into_graphs(source: Source, index: NodeIndex) -> tuple[NodeIndex, list[Array]]:
    """Make one id in two graphs two nodes, and give each node table's row for each of these.

    A node table without a graph column describes an id in every graph.
    """
    grouped = [table for table in (*source.nodes, *source.edges) if table.schema.column("graph")]
    require(_BYTES_PER_GROUPED_ROW * sum(map(len, grouped)))
    groups = [[read_ids(table, "graph")] for table in grouped]
    if source.graph_index is None:
        ids, owners = number(groups)
        source.graph_index = NodeIndex(ids)
    else:
        owners = [group[0].ids[None] for group in groups]
    # A node is a graph and an id, packed into one number. Edges list theirs row by row.
    keys = [
        (graph.astype(np.int64) << 32 | np.asarray(table.nodes)).T.ravel()
        for graph, table in zip(owners, grouped, strict=True)
    ]
    codes, pairs = pd.factorize(np.concatenate(keys))
    order = (pairs >> 32).argsort(kind="stable")
    graphs, own = np.divmod(pairs[order], 2**32)
    nodes = np.split(inverse(order, len(order))[codes], np.cumsum([*map(len, keys)]))
    for table, rows in zip(grouped, nodes, strict=False):
        table.nodes = rows.reshape(-1, 2).T if table in source.edges else rows
    lookups = [
        rows_by_node(table, index.ids[own])
        if table in grouped
        else rows_by_node(table, index.ids)[own]
        for table in source.nodes
    ]
    for table, rows in zip(source.nodes, lookups, strict=True):
        if unused := len(table) - len(np.unique(rows[rows >= 0])):
            lost = f"Nodes: {counted(unused, 'id')} in the node table only, and so in no graph."
            source.notes.append(warn(lost))
        source.notes += unmatched_notes(index.ids[own], {_EDGES_ONLY: rows < 0})
    sizes = np.bincount(graphs, minlength=len(source.graph_index))
    source.membership = Membership(source.graph_index, sizes=sizes)
    if source.qualify_ids or np.bincount(own).max() > 1:
        require(_BYTES_PER_TEXT_ID * len(own))
        return source.membership.qualified(index.ids[own]), lookups
    return NodeIndex(index.ids[own]), lookups


def rows_by_node(table: Table, ids: Array) -> Array:
    """For each of these ids, the table's row that describes it, or −1. None may have two."""
    nodes = np.asarray(table.nodes)
    if len(nodes) and np.bincount(nodes).max() > 1:
        table.refuse(
            pd.Index(nodes).duplicated(), lambda row: f"repeats an id: {str(ids[nodes[row]])!r}"
        )
    return inverse(nodes, len(ids))


def case_variants(index: NodeIndex) -> list[str]:
    """A note of ids that differ only in letter case, and so may be one node typed twice."""
    if index.ids.dtype.kind != "O" or pd.api.types.infer_dtype(index.ids) != "string":
        return []
    text = spelled(index.ids)
    if (lower := pc.utf8_lower(text)).equals(text):
        return []
    codes = np.asarray(lower.dictionary_encode().indices)
    alike = index.ids[np.bincount(codes)[codes] > 1]
    note = f"Nodes: {listed(alike, 4)} differ only in letter case, and are kept apart."
    return [note] if len(alike) else []


def _ids_of_matrix(table: Table, keyed: list[Table], source: Source, index: NodeIndex) -> IdColumn:
    """Whose rows these are, though they have no ids."""
    size, ids, node_type = len(table), index.ids, table.schema.node_type
    with_ids = (other for other in keyed if other.schema.column("id"))
    leader = next((t for t in with_ids if node_type in (None, t.schema.node_type)), None)
    numbers, reason = np.arange(size), "belong to the ids 0, 1, 2 and so on"
    if node_type is not None:
        own = ids[index.rows_of_type(node_type)] if len(ids) else ids
        ids = own if leader is None else np.append(own, read_ids(leader, "id").ids)
        numbers = np.array([f"{node_type}:{row}" for row in range(size)], object)
    elif (rows := index.align_bare(numbers)) is not None:
        numbers = ids[rows]  # One numbering runs through all the types.
    found, fits = IdColumn.of(numbers), bool(pd.Index(ids).isin(numbers).all())
    if leader is not None and (node_type is None or not fits):
        found, reason, fits = read_ids(leader, "id"), f"follow {leader.title}", True
    elif node_type is None and source.index is not None and len(index):
        found, reason = IdColumn.of(ids), "follow the graph's own list of nodes"
        # If its ids count from 0 too, but in another order, either order may be meant.
        fits = not (fits and ids.min() == 0) or bool((np.diff(ids) == 1).all())
    elif index.types is None and len(index):
        fits = fits and ids.min() == 0  # Otherwise the ids may count from 1.
    if not fits:
        raise InputError(
            f"{table.title} has {counted(size, 'row')} and no ids, and the nodes "
            f"({listed(ids, 3)}) are not simply 0 to {size - 1:,}: give a node table in its order "
            "as `nodes=`, and the matrix as `features=`."
            + " If all nodes are of one type, pass `bipartite=False`."
            * (index.types is not None)
        )
    if len(found.codes) != size:
        raise InputError(
            f"{table.title} has {counted(size, 'row')}, but they would have to {reason}, "
            f"which has {len(found.codes):,}."
        )
    table.notes.append(f"{table.title}: its rows {reason}.")
    return found


def _check_spellings(edges_only: Array, table_only: Array) -> list[str]:
    """A spreadsheet drops an id's leading zeros, which would make two nodes of one."""
    if edges_only.dtype.kind == "i" or not (fewest := min(len(edges_only), len(table_only))):
        return []
    ours, theirs = (
        pc.replace_substring_regex(pc.utf8_lower(spelled(ids)), r"(^|:)0+(\d)", r"\1\2")
        for ids in (edges_only, table_only)
    )
    twins = np.asarray(pc.index_in(ours, theirs).fill_null(-1))
    if not len(found := np.flatnonzero(twins >= 0)):
        return []
    example = f"{edges_only[found[0]]!r} and {table_only[twins[found[0]]]!r}"
    problem = (
        f"The edges and the node table spell {counted(len(found), 'id')} with other leading zeros "
        f"or in another letter case, such as {example}"
    )
    if len(found) >= max(_MIN_RESPELLED, fewest / 2):
        raise InputError(f"{problem}: spell them alike in both.")
    return [warn(f"{problem}, and those are kept as separate nodes.")]


def _check_overlap(table: Table, ids: Array, in_edges: Array, lists_nodes: bool) -> None:
    rows = np.asarray(table.nodes)
    if not in_edges[rows].any():
        raise InputError(
            f"The edges and {table.title} share no id: it has {listed(ids[rows], 3)}, and the "
            f"edges {listed(ids[in_edges], 3)}: if those are the wrong columns, name the right "
            "ones with `id_column=`, `source=` and `target=`."
        )
    if lists_nodes and ids.dtype.kind == "i" and len(rows) == in_edges.sum() == len(ids) - 1 > 2:
        ours, theirs = ids[in_edges].min(), ids[rows].min()
        if {ours, theirs} == {0, 1} and ids.max() == len(rows):
            raise InputError(
                f"The graph counts its nodes from {ours}, and {table.title} from {theirs}: "
                "give each node the same id in both."
            )
