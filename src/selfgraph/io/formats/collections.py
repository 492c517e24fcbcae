"""Collections from an edge table with a graph column, or from JSON edge lists; and their labels."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.collection import Collection, qualified
from selfgraph.errors import InputError
from selfgraph.graph import Array, RowNumbers
from selfgraph.io.formats.edges import from_edge_table
from selfgraph.io.ids import IdColumn, Ids, from_text, match, refuse_mixed_numbering, rows_of
from selfgraph.io.joining.assembly import Listing, join, node_table
from selfgraph.io.joining.network import Network
from selfgraph.io.joining.nodes import read_keyed, refuse_repeats
from selfgraph.io.joining.roles import LABEL, Described
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, Table, is_position
from selfgraph.io.tables.columns import aligned, as_labels, read_label
from selfgraph.wording import counted, listed

GRAPH_COLUMNS = ["graph", "graphid", "graphidx", "graphindex", "graphname"]


def graph_column(table: Table, options: Options) -> str | None:
    """The column that says which graph an edge is in, if there is one."""
    if options.graph_column is not None:
        return None if options.graph_column == "" else table.column(options.graph_column)
    named = (options.source, options.target, options.weight, *options.edge_features)
    name = table.find(GRAPH_COLUMNS)
    busy = any(table.get(other) == name for other in named if other is not None)
    return None if busy or len(table.names) - table.n_index < 3 else name


def from_grouped_edges(
    table: Table, column: str, options: Options, all_ids: Array | None = None
) -> Collection:
    """One id in two graphs is two nodes. A node table without a graph column describes both.

    `all_ids` names the graphs, if some may have no edges.
    """
    names_here = (name for name in options.label if options.nodes is None or not is_position(name))
    labelled = {name: found for name in names_here if (found := table.get(name))}
    network = from_edge_table(table, options, column, *labelled.values())
    network.notes.append(f"Graphs: told apart by {column!r}.")
    graphs: list[Ids] = [IdColumn(table, column)]
    names = [Ids.of(network.ids)]
    if all_ids is not None:
        graphs.insert(0, Ids.of(all_ids))
    listing, also = None, None
    if options.nodes is not None:
        listing = node_table(network, options, column, *GRAPH_COLUMNS)
        assert isinstance(listing.content, Described)
        nodes = listing.content.table
        also = nodes.get(column) or nodes.find(GRAPH_COLUMNS)
        graphs[:0], names[:0] = [IdColumn(nodes, also)] if also else [], [listing.ids]
    graph_ids, (*listed_owners, owners) = match(graphs)
    ids, (*listed_places, places) = match(names)

    edge_ends = owners.repeat(2), places[np.stack([network.sources, network.targets], 1).ravel()]
    head = (listed_owners[0], listed_places[0]) if also else (owners[:0], places[:0])
    codes, homes, bare = nodes_by_graph(*map(np.append, head, edge_ends))
    listed_nodes, ends = np.split(codes, [len(head[0])])
    graph_ids = graph_ids if all_ids is None else all_ids
    node_ids, sizes = ids[bare], np.bincount(homes, minlength=len(graph_ids))
    if np.bincount(bare).max() > 1:
        node_ids = qualified(graph_ids, sizes, node_ids)
    network = replace(network, ids=node_ids, sources=ends[::2], targets=ends[1::2])
    if listing is not None:
        refuse_repeats(nodes, listing.ids, listed_nodes if also else listed_places[0])
        rows = (
            rows_of(listed_nodes, len(bare)) if also else rows_of(listed_places[0], len(ids))[bare]
        )
        network = _described(network, listing, rows, also)

    labels = {name: _per_graph(table, name, owners, len(graph_ids)) for name in labelled.values()}
    return collect(network, sizes, graph_ids, options.without(labelled), pd.DataFrame(labels))


def nodes_by_graph(owners: Array, places: Array) -> tuple[Array, Array, Array]:
    """A node is a graph and a place among ids: each pair's node, and each node's graph and place.

    Nodes are numbered graph by graph, as they first appear.
    """
    codes, pairs = pd.factorize(owners.astype(np.int64) << 32 | places)
    order = (pairs >> 32).argsort(kind="stable")
    homes, own = np.divmod(pairs[order], 2**32)
    return rows_of(order, len(order))[codes], homes, own


def _described(network: Network, listing: Listing, rows: Array, column: str | None) -> Network:
    """The network with these rows of a node table as its nodes' attributes."""
    assert isinstance(listing.content, Described)
    table = listing.content.table
    if (rows < 0).all():
        raise InputError(f"The edges and {table.title} share no id.")
    counts = {
        "in the edges only, kept with gaps for features": int((rows < 0).sum()),
        "in the node table only, and so in no graph": len(table.frame)
        - len(np.unique(rows[rows >= 0])),
    }
    notes = [f"Nodes: {counted(count, 'id')} {where}." for where, count in counts.items() if count]
    keys = [*listing.content.key, *filter(None, [column])]
    return replace(
        network,
        attributes=listing.content._replace(key=keys, rows=rows),
        notes=network.notes + listing.notes + notes,
    )


def _per_graph(table: Table, name: str, owners: Array, size: int) -> pd.Series:
    """A column of the edges that holds a label of their graph."""
    values = read_label(table, name)
    groups = values.groupby(owners)
    table.refuse(
        values.notna() & (values != groups.transform("first")),
        lambda _: f"has another {name!r} than the earlier edges of its graph",
    )
    return groups.first().reindex(range(size))


def from_edge_lists(path: Path, lists: Any, options: Options) -> Collection:
    """JSON that maps each graph's id to its edges, or is a list of such lists."""
    numbers = np.arange(len(lists)).view(RowNumbers)
    ids = from_text(list(lists)) if isinstance(lists, dict) else numbers
    groups = list(lists.values()) if isinstance(lists, dict) else lists
    for name, edges in zip(ids, groups, strict=True):
        if not isinstance(edges, list) or not all(
            type(e) is list and len(e) in (2, 3) for e in edges
        ):
            raise InputError(f"In {path}, the graph {str(name)!r} is not a list of pairs of nodes.")
    frame = pd.DataFrame(list(chain.from_iterable(groups)))
    if frame.empty:
        raise InputError(f"{path} has no edges.")
    frame.columns = pd.Index(["source", "target", "weight"][: frame.shape[1]])
    owners = np.repeat(np.arange(len(ids)), list(map(len, groups)))
    table = Table(
        str(path), frame.assign(graph=np.asarray(ids)[owners]).set_axis(range(1, len(frame) + 1))
    )
    return from_grouped_edges(table, "graph", options, ids)


def collect(
    network: Network,
    sizes: Any,
    ids: Array | None,
    options: Options,
    own: pd.DataFrame | None = None,
) -> Collection:
    """The graphs whose nodes follow one another in `network`.

    Their labels are the input's `own`, a row for each graph, and those in a graph table.
    """
    ids = np.arange(len(sizes)).view(RowNumbers) if ids is None else ids
    labels = pd.DataFrame() if own is None else own.reset_index(drop=True)
    if options.graph_table is not None:
        more, options, notes = _graph_table(ids, options)
        labels = pd.DataFrame(dict([*labels.items(), *more.items()]))
        network = replace(network, notes=network.notes + notes)
    nodes = join(network, [], options)
    nodes.reading = replace(nodes.reading, graph_labels=list(labels.columns))
    return Collection(nodes, sizes, ids=ids, labels=as_labels(labels))


def _graph_table(ids: Array, options: Options) -> tuple[pd.DataFrame, Options, list[str]]:
    """The labels in the graph table; the options that remain; and notes."""
    table, key, keys = read_keyed(
        options.graph_table,
        "The graph table",
        ids,
        Options(label=options.label),
        usual=GRAPH_COLUMNS,
    )
    refuse_mixed_numbering(table.title, keys, ids)
    known, (_, places) = match([Ids.of(ids), keys])
    refuse_repeats(table, keys, places)
    rows = rows_of(places, len(known))[: len(ids)]
    if (rows < 0).all():
        raise InputError(
            f"{table.title} has the ids {listed(known[places], 3)}, "
            f"but the graphs have {listed(ids, 3)}."
        )
    others = [name for name in table.names if name not in (key, UNNAMED)]
    named = {name: found for name in options.label if (found := table.get(name))}
    if options.label and not named:
        table.column(options.label[0])
    names = list(named.values()) or list(filter(LABEL.fullmatch, others)) or others
    labels = pd.DataFrame({name: read_label(table, name) for name in names})
    notes = [*table.notes, f"Graphs: {listed(names, 10)} kept as labels, not as features."]
    alone = {"without a row in": ids[rows < 0], "named only in": known[len(ids) :]}
    notes += [
        f"Graphs: {len(some):,} {where} {table.title} ({listed(some, 3)})."
        for where, some in alone.items()
        if len(some)
    ]
    return aligned(labels, rows), options.without(named), notes
