"""`similar`: nearest neighbours by cosine."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.evaluation.checks.inputs import as_embeddings
from selfgraph.evaluation.common.approximate import approximately_nearest
from selfgraph.evaluation.common.nearest import nearest, search_memory
from selfgraph.graph import Collection, Embeddings, Graph, adjacency_of
from selfgraph.index import NodeIndex
from selfgraph.io import as_graph, read
from selfgraph.io.results import suggestion_bytes
from selfgraph.memory import require, within_memory
from selfgraph.wording import counted, listed

_BYTES_PER_LINK = 56  # Its two ends, renumbered, filtered and sorted.


@within_memory
def similar(
    vectors: Any,
    ids: Any = None,
    *,
    top: int = 10,
    to: str | None = None,
    among: Any = None,
    exclude: Any = None,
    graph: Graph | Collection | None = None,
    exact: bool = False,
    memory: str | None = None,
) -> pd.DataFrame:
    """The nearest neighbours of some ids, or of all.

    Parameters
    ----------
    vectors : file, data frame indexed by id, or matrix
    ids : an id or a list of them, optional
    top : int
        The most neighbours for each.
    to : str, optional
        The only type of node to list.
    among : file or data frame indexed by id, optional
        Other vectors of the same space, in which to look for the neighbours.
    exclude : edge file or graph, optional
        Pairs with an edge here are left out. To suggest links, see `LinkPredictor`.
    graph : Graph or Collection, optional
        What gives a matrix its ids. Without it, or a `Graph` to exclude, no id can be asked for,
        and the result holds row numbers.
    exact : bool
        Whether to score every pair even among 30,000 ids or more. By default those get an
        approximate index, and `attrs["notes"]` gives its measured recall.
    memory : str, optional
        The most memory to take, such as "8GB". The default is what is free.

    Returns
    -------
    Rows of `id`, `rank` (from 1), `neighbor` and their cosine `similarity`.

    Examples
    --------
    >>> similar(pd.DataFrame([[1, 0], [1, 1], [0, 1]], ["ann", "bo", "cy"]), "ann", top=1)
        id  rank neighbor  similarity
    0  ann     1       bo    0.707107
    """
    if top < 1:
        raise InputError(f"`top=` must be 1 or more, not {top!r}.")
    source = None if graph is None else Graph.of(graph)
    if isinstance(exclude, str | PathLike):  # It does not tell the order of the nodes.
        exclude = Graph.of(read(exclude))
    elif exclude is not None:
        exclude = as_graph(exclude)
        source = source or exclude
    given = as_embeddings(vectors, source.items().index if source else None)
    if not isinstance(given, Embeddings):
        if ids is not None or exclude is not None:
            raise InputError(
                "These vectors have no ids, and their rows may be in any order: pass a matrix with "
                "its graph=, or pandas.DataFrame(vectors, graph.ids)."
            )
        given = Embeddings(NodeIndex.positions(len(given)), given)
    queries = np.arange(len(given.ids)) if ids is None else given.index.find(ids, "vector for")
    searched = given if among is None else _searched(among, given)
    asked_for, known, matrix = given.index[queries], searched.ids, searched.vectors
    banned, notes = None, list[str]()
    if among is not None:  # The queries become further rows, which cannot be listed.
        require(matrix.nbytes + 2 * len(queries) * matrix[0].nbytes)
        matrix = np.vstack([matrix, given.vectors[queries]])
        queries = np.arange(len(known), len(matrix))
        namesakes = searched.index.align(asked_for.ids)
        banned = adjacency_of(queries[namesakes >= 0], namesakes[namesakes >= 0], len(matrix))
    if exclude is not None:
        if among is not None:
            raise InputError("`exclude=` and `among=` cannot be used together.")
        banned, notes = _links(exclude, given.index)
    candidates = searched.index.rows_of_type(to and to.lower())
    table_bytes = len(queries) * min(top, len(candidates)) * suggestion_bytes(known)
    require(table_bytes + search_memory(len(queries), len(candidates), matrix.shape[1], top))
    search = matrix, queries, top, banned, candidates
    rows, scores, recall = (*nearest(*search), None) if exact else approximately_nearest(*search)
    if recall is not None:
        notes.append(
            f"An approximate index found {recall:.1%} of the true neighbours of a sample of the "
            "ids. For all of them, use `exact=True`."
        )
    asked, ranks = np.isfinite(scores).nonzero()
    result = pd.DataFrame(
        {
            "id": asked_for.ids[asked],
            "rank": ranks + 1,
            "neighbor": known[rows[asked, ranks]],
            "similarity": scores[asked, ranks].clip(-1, 1),
        }
    )
    result.attrs["notes"] = notes
    return result


def _searched(among: Any, given: Embeddings) -> Embeddings:
    if not isinstance(searched := as_embeddings(among), Embeddings):
        raise InputError("`among=` needs ids: give a file, or pandas.DataFrame(vectors, ids).")
    given.check_space(searched.metadata.get("space"), "those to search are")
    if len(widths := {each.vectors.shape[1] for each in (given, searched)}) > 1:
        raise InputError(f"Vectors of the widths {listed(widths)} cannot be compared.")
    return searched


def _links(graph: Graph, index: NodeIndex) -> tuple[sparse.csr_array, list[str]]:
    """The graph's edges between rows of the vectors, and a note of those that have none."""
    own, known = graph.items(of_graphs=False).index.ids, index.ids
    rows = index.align(own)
    if (rows < 0).all():
        raise InputError(
            f"The edges share no id with the vectors: they have {listed(own, 3)}, "
            f"and the vectors {listed(known, 3)}."
        )
    require(_BYTES_PER_LINK * graph.adjacency.nnz)
    ends = rows[np.array(graph.adjacency.nonzero())]
    sources, targets = ends[:, (ends >= 0).all(axis=0)]
    absent = own[rows < 0]
    note = f"Edges: {counted(len(absent), 'id')} without a vector ({listed(absent, 3)})."
    return adjacency_of(sources, targets, len(known)), [note] if len(absent) else []
