"""Each group as plain data: its size, its most typical members and its traits."""

from typing import Any

import numpy as np
import pandas as pd

from selfgraph.arrays import one_hot, unit_rows
from selfgraph.cells.text import sample_rows
from selfgraph.evaluation.groups import attributes
from selfgraph.evaluation.groups.names import names_of
from selfgraph.evaluation.groups.points import Points
from selfgraph.evaluation.groups.traits import find_traits, shortened
from selfgraph.graph import Array, Embeddings, Graph
from selfgraph.spill import feature_bytes
from selfgraph.wording import counted

_MEMBERS, _IN_SUMMARY = 5, 3
_MAX_ROWS, _MAX_NODES = 100_000, 1_000_000  # Traits are found on a sample of so many.
_COPIES = 3  # Of the sample's table: its rows, and each column's values and their row numbers.


def describe(
    given: Embeddings, groups: Array, graph: Graph | None, rows: Array, of_graphs: bool
) -> list[dict[str, Any]]:
    """`rows` has each vector's row among the graph's nodes, or `of_graphs` its graphs, or −1."""
    sizes = np.bincount(groups)
    names = None if graph is None else names_of(graph.items(of_graphs))
    traits = _traits(given, groups, graph, rows, of_graphs)
    described = []
    for group, typical in enumerate(
        _typical(Points(given.vectors, np.arange(len(groups))), groups)
    ):
        ids = [_plain(each) for each in given.ids[typical].tolist()]
        shown = [
            str(each if names is None or row < 0 else names.iloc[row])
            for each, row in zip(ids, rows[typical], strict=True)
        ]
        such_as = ", ".join(map(shortened, shown[:_IN_SUMMARY]))
        start = f"{counted(sizes[group], 'graph' if of_graphs else 'node')}, such as {such_as}"
        described.append(
            {
                "cluster": group,
                "size": int(sizes[group]),
                "members": ids,
                "names": shown,
                "traits": traits[group],
                "summary": "; ".join([start, *traits[group][:_IN_SUMMARY]]),
            }
        )
    return described


def description_memory(graph: Graph | None, of_graphs: bool) -> float:
    """The sample's features, and their attributes. Drawing it reads all of a mapped table."""
    if graph is None:
        return 0
    share = min(1, (_MAX_NODES if of_graphs else _MAX_ROWS) / graph.n_nodes)
    return feature_bytes(graph.features_by_type) * (0.5 + _COPIES * share)


def _typical(points: Points, groups: Array) -> list[Array]:
    """Each group's rows with the highest cosine to its mean direction."""
    sizes = np.bincount(groups)
    sums = sum(one_hot(groups[rows], len(sizes)).T @ block for rows, block in points.blocks())
    centers = unit_rows(np.asarray(sums))
    cosines = np.concatenate(
        [np.vecdot(block, centers[groups[rows]]) for rows, block in points.blocks()]
    )
    order = np.lexsort((-cosines, groups))
    return [rows[:_MEMBERS] for rows in np.split(order, sizes.cumsum()[:-1])]


def _traits(
    given: Embeddings, groups: Array, graph: Graph | None, rows: Array, of_graphs: bool
) -> list[list[str]]:
    known, limit = np.arange(len(rows)) if graph is None else np.flatnonzero(rows >= 0), _MAX_ROWS
    if graph is not None and of_graphs:
        limit = min(limit, max(100, _MAX_NODES * len(graph.graphs) // max(graph.n_nodes, 1)))
    sample = known[sample_rows(len(known), limit)]
    found: list[attributes.Attribute] = []
    types = None if given.index.types is None else given.index.types[sample]
    if graph is not None:
        items, own = graph.items(of_graphs), rows[sample]
        types = types if items.index.types is None else items.index.types[own]
        found += attributes.of_labels(items, own)
        found += (attributes.of_graphs if of_graphs else attributes.of_nodes)(graph, own)
    if types is not None:
        found += attributes.of_column("type", pd.Series(types), "category")
    return find_traits(found, groups[sample], groups.max() + 1)


def _plain(value: object) -> object:
    """An id as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | str) else str(value)
