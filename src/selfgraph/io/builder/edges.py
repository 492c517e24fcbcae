"""The edges of all tables, as one list and one adjacency."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError, warn
from selfgraph.graph import Array, EdgeList, adjacency_of
from selfgraph.graph.edges import mirrored
from selfgraph.graph.row_ranges import by_row_ranges
from selfgraph.io.builder.columns import feature_rows
from selfgraph.memory import require
from selfgraph.schema import Table
from selfgraph.schema.values import read_numbers, read_times
from selfgraph.spill import block_rows, blocks, by_blocks, is_large, spilled_array
from selfgraph.wording import counted

# To build an adjacency from two ends, with a weight, and with a relation too.
_BYTES_PER_EDGE, _BYTES_PER_NODE = {2: 64, 3: 100, 4: 250}, 32


def stated_direction(tables: list[Table]) -> bool | None:
    """True if a column, such as Gephi's `Type`, says that some edge is directed."""
    return any(not _undirected(t).all() for t in tables if t.schema.column("direction")) or None


def build_edges(
    tables: list[Table], n_nodes: int, directed: bool, both_ways: bool
) -> tuple[sparse.csr_array, EdgeList, list[str]]:
    """The adjacency, the list of edges, and notes of the rows that gave no edge of their own.

    `both_ways` says that the format may list an undirected edge twice, which needs no note.
    """
    lists = [_read_edges(table, directed) for table in tables]
    if len({each.times.dtype.kind for each in lists if each.times is not None}) > 1:
        raise InputError("The edges' times must all be dates, or all be numbers such as years.")
    loops = sum(np.count_nonzero(_are_loops(each)) for each in lists)
    zeros = sum(map(len, lists)) - loops
    lists = [_without_empty_edges(each) for each in lists]
    edges, parts = EdgeList.concat(lists), []
    # Without weights a repeated edge counts once, and with them repeats add.
    if plain := [each for each in lists if each.weights is None]:
        some = edges if len(plain) == len(lists) else EdgeList.concat(plain)
        parts.append(_adjacency(some, n_nodes, directed))
    if weighted := [each for each in lists if each.weights is not None]:
        parts.append(_adjacency(EdgeList.concat(weighted) if plain else edges, n_nodes, directed))
    require(24 * sum(part.nnz for part in parts) * (len(parts) - 1))
    adjacency = sum(parts[1:], parts[0])
    merged, zeros = len(edges) - adjacency.nnz // (1 if directed else 2), zeros - len(edges)
    mirrors = both_ways and not directed and merged == adjacency.nnz // 2
    counts = {
        f"merged {counted(merged, 'row')} into edges already listed": merged and not mirrors,
        f"left out {counted(loops, 'self-loop')}": loops,
    }
    notes = [f"Edges: {what}." for what, count in counts.items() if count]
    if zeros:
        notes.append(warn(f"Edges: left out {counted(zeros, 'edge')} of weight 0."))
    return adjacency, edges, notes


def _adjacency(edges: EdgeList, n_nodes: int, directed: bool) -> sparse.csr_array:
    columns, relations = [edges.sources, edges.targets], edges.relations
    if edges.weights is not None:
        columns.append(edges.weights)
        if not directed and relations is not None and len(relations.categories) > 1:
            columns.append(relations.codes)
    edge_bytes = _BYTES_PER_EDGE[len(columns)]

    def build(sources: Array, targets: Array, *more: Array) -> sparse.csr_array:
        require(edge_bytes * len(sources) + _BYTES_PER_NODE * n_nodes)
        if more:
            return _weighted_adjacency(n_nodes, directed, sources, targets, *more)
        return adjacency_of(sources, targets, n_nodes, both_ways=not directed)

    return by_row_ranges(build, columns, n_nodes, not directed, block_rows(edge_bytes))


def _weighted_adjacency(
    n_nodes: int,
    directed: bool,
    sources: Array,
    targets: Array,
    weights: Array,
    relations: Array | None = None,
) -> sparse.csr_array:
    """Relations add. Within one, an undirected edge listed both ways takes the larger weight."""
    if relations is not None:
        low, high = np.minimum(sources, targets), np.maximum(sources, targets)
        keys = [low, high, relations, sources < targets]
        each_way = pd.Series(weights).groupby(keys, sort=False).sum()
        larger = each_way.groupby(level=[0, 1, 2], sort=False).max()
        weights = larger.to_numpy()
        sources, targets = (larger.index.get_level_values(level).to_numpy() for level in (0, 1))
    matrix = sparse.csr_array((weights, (sources, targets)), (n_nodes, n_nodes))
    return matrix if directed else mirrored(matrix)


def edge_times(table: Table) -> Array | None:
    if (name := table.schema.column("time")) not in table.frame:
        return None
    times = read_times(table, str(name))
    return spilled_array(times) if is_large(len(times)) else times


def _read_edges(table: Table, directed: bool) -> EdgeList:
    schema, (sources, targets) = table.schema, np.asarray(table.nodes)
    features = feature_rows(table) if schema.features else None
    edges = EdgeList(
        sources, targets, _weights(table), _relations(table), edge_times(table), features
    )
    if (weights := edges.weights) is not None and (
        schema.signed or any((weights[rows] < 0).any() for rows in blocks(len(weights)))
    ):
        require(40 * len(edges))
        schema.signed, negative = True, weights < 0
        edges = replace(edges, weights=abs(weights), relations=_signed(edges.relations, negative))
        table.notes.append(
            f"Edges: {counted(negative.sum(), 'negative weight')}, read as a second relation "
            "whose weights are their sizes."
        )
    if directed and schema.column("direction") and len(mutual := edges[_undirected(table)]):
        return EdgeList.concat(
            [edges, replace(mutual, sources=mutual.targets, targets=mutual.sources)]
        )
    return edges


def _are_loops(edges: EdgeList) -> Array:
    return by_blocks(len(edges), lambda rows: edges.sources[rows] == edges.targets[rows])


def _without_empty_edges(edges: EdgeList) -> EdgeList:
    real = ~_are_loops(edges)
    if (weights := edges.weights) is not None:
        real &= by_blocks(len(edges), lambda rows: weights[rows] != 0)
    return edges if real.all() else edges.where(real)


def _weights(table: Table) -> Array | None:
    if (column := table.role("weight")) is None:
        return None
    weights = read_numbers(table, str(column.name))
    table.refuse(
        by_blocks(len(weights), lambda rows: ~np.isfinite(weights[rows])),
        lambda row: f"has the weight {str(column.iloc[row])!r}, but weights must be finite numbers",
    )
    return weights


def _relations(table: Table) -> pd.Categorical[str] | None:
    if (column := table.role("relation")) is not None:
        require(column.nbytes + 16 * len(column))
        codes, values = pd.factorize(column, use_na_sentinel=False)
        names = pd.Categorical(["" if pd.isna(value) else str(value) for value in values])
        return names[codes]
    if (name := table.schema.relation) is None:
        return None
    return pd.Categorical.from_codes(np.zeros(len(table), np.int8), pd.Index([name]))


def _signed(relations: pd.Categorical[str] | None, negative: Array) -> pd.Categorical[str]:
    """Each relation as two, for its positive and its negative weights."""
    names, codes = ["positive", "negative"], negative.astype(int)
    if relations is not None:
        names = [name + sign for name in relations.categories for sign in ("", " (negative)")]
        codes += 2 * relations.codes.astype(int)
    return pd.Categorical.from_codes(codes, pd.Index(names)).remove_unused_categories()


def _undirected(table: Table) -> Array:
    require(100 * len(table))
    words = table.frame[table.schema.column("direction")].astype(str).str.lower()
    return np.asarray(words == "undirected", bool)
