"""`cluster`: each id's group, and what each group holds."""

from collections.abc import Iterator
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError, warn
from selfgraph.evaluation.checks.inputs import as_embeddings
from selfgraph.evaluation.groups.description import describe, description_memory
from selfgraph.evaluation.groups.partition import partition, partition_memory
from selfgraph.evaluation.groups.points import Points
from selfgraph.graph import Array, Embeddings, Graph
from selfgraph.index import NodeIndex
from selfgraph.io import as_graph, read
from selfgraph.io.labels import leaked_labels
from selfgraph.memory import require, return_freed_memory, within_memory
from selfgraph.wording import counted, listed

_WEAK_SILHOUETTE = 0.15  # Gaussian noise of 16 columns nearly reaches this.


@within_memory
def cluster(
    vectors: Any,
    graph: Any = None,
    *,
    clusters: int | None = None,
    to: str | None = None,
    random_state: int | None = 0,
    memory: str | None = None,
) -> pd.DataFrame:
    """Put each vector in a group, and describe the groups.

    Parameters
    ----------
    vectors : file, data frame indexed by id, or matrix
    graph : Graph, Collection or file, optional
        It gives a matrix its ids. Its edges help to find the groups, and its columns, labels and
        names describe them. Labels never decide a group.
    clusters : int, optional
        How many groups to make. By default the data decides.
    to : str, optional
        The only type of node to group.
    random_state : int or None
        One seed gives one result.
    memory : str, optional
        The most memory to take, such as "8GB". The default is what is free.

    Returns
    -------
    Rows of `id` and `cluster`, in the vectors' order. Cluster 0 is the largest. `attrs["clusters"]`
    has a dictionary for each: `cluster`, `size`, the most typical `members` and their `names`,
    the `traits` that set it apart, and a `summary` of one line.

    Examples
    --------
    >>> points = pd.DataFrame([[9, 1], [8, 1], [9, 2], [1, 9], [1, 8]], list("abcde"))
    >>> cluster(points, clusters=2)["cluster"].tolist()
    [0, 0, 0, 1, 1]
    """
    if clusters is not None and not (_is_whole(clusters) and clusters >= 1):
        raise InputError(f"`clusters=` must be a whole number, 1 or more, not {clusters!r}.")
    if random_state is not None and not (_is_whole(random_state) and 0 <= random_state < 2**32):
        raise InputError(f"`random_state=` must be from 0 to {2**32 - 1:,}, not {random_state!r}.")
    seed = int(np.random.default_rng().integers(2**32) if random_state is None else random_state)
    if graph is not None:
        graph = as_graph(read(graph) if isinstance(graph, str | PathLike) else graph)
    given, of_graphs = _with_ids(vectors, graph)
    rows, notes = _rows_in(graph, given.index, of_graphs)
    labels = () if graph is None else graph.items(of_graphs).label_names
    if leaked := leaked_labels(labels, given.metadata.get("feature_columns") or ()):
        made_with = f"These vectors were made with {listed(leaked)} as a feature"
        notes.append(warn(f"{made_with}, so it is no evidence that a group is real."))
    node_type = None if to is None else str(to).lower()
    points = Points(given.vectors, given.index.rows_of_type(node_type))
    if clusters is not None and clusters > len(points):
        raise InputError(f"Cannot make {clusters:,} groups of {counted(len(points), 'vector')}.")
    edges = None if graph is None or of_graphs else graph.undirected().adjacency
    steps = partition_memory(points, clusters), description_memory(graph, of_graphs)
    require(points.memory(edges, max(steps)))
    if edges is not None:
        points = points.smoothed(edges, rows)
    groups, score = partition(points, clusters, seed)
    return_freed_memory()  # Leiden's threads have heaps of their own.
    groups = _by_size(groups)
    notes += _findings(groups, score, clusters)
    if node_type is not None:
        given, rows = given.of_type(node_type), rows[points.rows]
    result = pd.DataFrame({"id": given.ids, "cluster": groups})
    result.attrs = {"clusters": describe(given, groups, graph, rows, of_graphs), "notes": notes}
    return result


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _with_ids(vectors: Any, graph: Graph | None) -> tuple[Embeddings, bool]:
    """The vectors with their ids, and whether they are of whole graphs."""
    given = as_embeddings(vectors)
    many = graph is not None and graph.is_collection
    if isinstance(given, Embeddings):
        level = given.metadata.get("level")
        if graph is None:
            return given, level == "graph"
        if many and level is None:
            return given, bool((graph.graphs.index.align(given.ids) >= 0).any())
        return given, many and level == "graph"
    if graph is None:
        return Embeddings(NodeIndex.positions(len(given)), given), False
    of_graphs = many and (len(given) == len(graph.graphs) or len(given) != graph.n_nodes)
    index = graph.items(of_graphs).index
    if len(index) != len(given):
        items = counted(len(index), "graph" if of_graphs else "node")
        raise InputError(
            f"The vectors have {counted(len(given), 'row')} and no ids, but there are {items}: "
            "pass a data frame indexed by id."
        )
    return Embeddings(index, given), of_graphs


def _rows_in(graph: Graph | None, index: NodeIndex, of_graphs: bool) -> tuple[Array, list[str]]:
    """Each vector's row in the graph, or −1, and a note of those that have none."""
    if graph is None:
        return np.full(len(index), -1), []
    own = graph.items(of_graphs).index
    rows = own.align(index, "The table of vectors")
    if (rows < 0).all():
        raise InputError(
            f"The graph shares no id with the vectors: it has {listed(own.ids, 3)}, "
            f"and the vectors {listed(index.ids, 3)}."
        )
    absent = index.ids[rows < 0]
    note = f"Vectors: {counted(len(absent), 'id')} not in the graph ({listed(absent, 3)})."
    return rows, [note] if len(absent) else []


def _by_size(groups: Array) -> Array:
    """Numbered from the largest. Of two of one size, the one with the earlier row comes first."""
    codes = pd.factorize(groups)[0]
    ranks: Array = np.argsort(-np.bincount(codes), kind="stable").argsort()
    return ranks[codes]


def _findings(groups: Array, score: float, wanted: int | None) -> Iterator[str]:
    count = groups.max() + 1
    made = f"Put {counted(len(groups), 'vector')} in {counted(count, 'group')}"
    yield f"{made}." if count == 1 else f"{made}, with a silhouette of {score:.2f}."
    if wanted is not None and count < wanted:
        yield warn(f"Too few of the vectors differ to make {wanted:,} groups.")
    elif count > 1 and score < _WEAK_SILHOUETTE:
        yield "The groups hardly stand apart, so another seed may well give others."
