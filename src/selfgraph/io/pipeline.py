"""From any input to a `Graph`: open it as tables, infer their schema, and build what that says."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Collection, Graph
from selfgraph.index import NodeIndex
from selfgraph.io.builder.checks import check_no_edge_is_a_label, check_roles_agree, unmet
from selfgraph.io.builder.columns import gather_features, gather_labels, gather_names, label_graphs
from selfgraph.io.builder.edges import build_edges, stated_direction
from selfgraph.io.builder.joining import (
    case_variants,
    join_nodes,
    rows_by_node,
    split_into_graphs,
    unmatched_notes,
)
from selfgraph.io.builder.numbering import distinct_ids, number_ends
from selfgraph.io.builder.until import cut_edges, cut_nodes
from selfgraph.io.database import open_database
from selfgraph.io.formats import open_edges, unexpected
from selfgraph.io.formats.node_files import open_node_tables
from selfgraph.io.formats.objects import is_list_of_graphs
from selfgraph.io.formats.tables import open_table
from selfgraph.io.limits import check_size
from selfgraph.io.prepared import is_prepared, read_prepared
from selfgraph.io.source import Source
from selfgraph.memory import release, return_freed_memory
from selfgraph.schema import Options, Schema, Table, TableSchema
from selfgraph.schema.edges import infer_edges
from selfgraph.schema.nodes import infer_graph_table, infer_nodes
from selfgraph.schema.options import EDGE_KEYWORDS, NODE_KEYWORDS
from selfgraph.schema.summary import describe
from selfgraph.schema.values import as_label_array


def read_any(given: Any, options: Options) -> Graph:
    """One graph or a collection, whichever the input holds."""
    if is_prepared(given):
        return read_prepared(given, options)
    if is_list_of_graphs(given) and (given or options.nodes is options.features is None):
        options.allow_only("a list of graphs")
        return Collection.of([one_graph(as_graph(item)) for item in given]).graph
    source = open_database(given, options) or _open_edges(given, options)
    graph_column = source.edges[0].schema.column("graph")
    if source.membership is None and not graph_column and options.graph_table is not None:
        raise InputError("`graph_table=` does not apply to one graph.")

    index = number_ends(source.edges) if source.index is None else source.index
    opened = [*open_node_tables(options), *source.nodes]
    source.nodes = [infer_nodes(table, index, options, graph_column) for table in opened]
    index, unmatched = join_nodes(source, _with_own_ids(source, index))
    check_size("The graph", nodes=len(index), edges=sum(map(len, source.edges)))
    if graph_column:
        index, rows = split_into_graphs(source, index)
        unmatched = {}  # The split has noted those of each graph.
    else:
        rows = [rows_by_node(table, index.ids) for table in source.nodes]
    if options.until is not None and not source.tables:
        kept = cut_nodes(source, len(index), rows, options.until)
        types = None if index.types is None else index.types[kept].remove_unused_categories()
        index, rows = replace(index[kept], types=types), [each[kept] for each in rows]
        unmatched = {where: mask[kept] for where, mask in unmatched.items()}
    source.notes += unmatched_notes(index.ids, unmatched)

    if source.membership is not None and options.graph_table is not None:
        labels = open_table(options.graph_table, "The graph table", options.encoding)
        source.graphs.append(infer_graph_table(labels, source.membership.index, options))
    tables = [*source.graphs, *source.nodes]
    options.check_found(tables, *NODE_KEYWORDS, "id_column")
    options.check_found([*tables, *source.edges], "types")
    check_roles_agree(source.nodes)
    graph = _build(source, index, rows, options)
    for table, lookup in zip(source.nodes, rows, strict=True):
        check_no_edge_is_a_label(graph, table, lookup)
    release()
    return graph.replace(notes=[*graph.notes, *unmet(options.schema, graph)])


def as_graph(data: Any) -> Graph:
    """Whatever an estimator was given. No row is left out, as each must get its vector."""
    if isinstance(data, Graph | Collection):
        return Graph.of(data)
    if isinstance(data, str | PathLike):
        raise unexpected(data)
    return Graph(data) if sparse.issparse(data) else read_any(data, Options(every_row=True))


def one_graph(graph: Graph) -> Graph:
    if graph.is_collection:
        raise InputError(f"Expected one graph, not {graph}: see selfgraph.read_graphs.")
    return graph


def _open_edges(given: Any, options: Options) -> Source:
    source = open_edges(given, options)
    if source.index is not None and not len(source.index) and source.membership is None:
        return source
    for table in source.edges:
        infer_edges(table, options, alone=len(source.edges) == 1)
    options.check_found(source.edges, *EDGE_KEYWORDS)
    if options.until is not None:
        source.edges = cut_edges(source.edges, options.until)
    return source


def _with_own_ids(source: Source, index: NodeIndex) -> NodeIndex:
    """A graph file's nodes take their ids from an attribute, if one has that role."""
    for table in source.nodes:
        if table.nodes is not None and table.role("id") is not None and source.membership is None:
            return NodeIndex(distinct_ids(table))
    return index


def _build(source: Source, index: NodeIndex, rows: list[Array], options: Options) -> Graph:
    return_freed_memory()
    stated = stated_direction(source.edges) if source.directed is None else source.directed
    directed = next(
        (d for d in (options.directed, options.schema.directed, stated) if d is not None), False
    )
    if directed and stated is False:
        directed = False
        source.notes.append("Edges: undirected, as the input gives no direction.")
    adjacency, edges, counts = build_edges(
        source.edges, len(index), directed, source.index is not None
    )
    lookups = [*zip(source.nodes, rows, strict=True)]
    labels, graphs = gather_labels(lookups, index.ids), source.membership
    if graphs is not None:
        graphs = label_graphs(source, graphs)
        # A molecule's kept columns are features of each of its atoms.
        lookups += [(table, graphs.owners) for table in source.graphs if table.schema.features]
    features = gather_features(lookups, index)
    has_more = any(
        part is not None for part in (index.types, edges.relations, edges.times, edges.features)
    )
    # An adjacency does not show which side is the buyers, and which is what they bought.
    has_more = has_more or (graphs is None and edges.is_bipartite(len(index)))
    # A database's keys stand for its edges, but for those with columns of their own.
    listed_edges = [t for t in source.edges if not source.tables or t.schema.complete]
    schema = Schema(
        bool(directed),
        source.molecules or None,
        _schemas(listed_edges),
        _schemas(source.nodes),
        _schemas(source.graphs),
        source.tables,
    )
    parts = {
        "Edges": listed_edges,
        "Molecules" if source.molecules else "Graphs": source.graphs,
        "Nodes": source.nodes,
    }
    notes = [
        note
        for subject, tables in parts.items()
        for t in tables[:20]
        for note in describe(t, subject)
    ]
    notes += [*source.notes, *counts, *case_variants(index)]
    return Graph.from_parts(
        adjacency,
        index,
        directed=bool(directed),
        features_by_type=features,
        labels=as_label_array(labels),
        label_names=_as_written(labels, options) if source.tables else [*labels],
        names=gather_names(lookups[: len(source.nodes)]),
        edges=edges if has_more else None,
        membership=graphs,
        schema=schema,
        notes=[*dict.fromkeys(notes)],
    )


def _as_written(labels: Iterable[str], options: Options) -> list[str]:
    """A label that was named as `table.column` keeps that name, as other tables may share it."""
    written = {str(each).casefold(): str(each) for each in options.label if "." in str(each)}
    bare = {name.partition(".")[2]: each for name, each in written.items()}
    return [written.get(name.casefold()) or bare.get(name.casefold(), name) for name in labels]


def _schemas(tables: list[Table]) -> list[TableSchema]:
    """Each different one. The files of a folder mostly have the same."""
    return [*{repr(table.schema): table.schema for table in tables}.values()]
