"""Tell whether a graph is a later version of the fitted one, or is unrelated to it.

Throughout, `rows` holds each node's row in the fitted graph, or −1 if the node is new.
"""

import numpy as np

from selfgraph.errors import InputError
from selfgraph.graph import Array, Graph
from selfgraph.sparse.streaming import entries_of

_MIN_SHARED_FRACTION = 0.5  # Of nodes, or of edges.
_MIN_SHARED_IN_REFIT = 0.1  # Of nodes. A refit computes the positions of the others.


def edge_keys(graph: Graph, rows: Array, step: int = 1) -> Array:
    """One integer for each edge between known nodes whose lower row is a multiple of `step`."""
    chosen = np.flatnonzero((rows >= 0) & (rows % step == 0))
    starts, ends = entries_of(graph.undirected().adjacency, chosen)
    sources, targets = rows[starts].astype(np.int64), rows[ends]
    keys: Array = (sources * 2**32 + targets)[sources < targets]
    return keys


def why_unrelated(
    graph: Graph, rows: Array, n_fitted: int, keys: Array | None, step: int = 1, refit: bool = False
) -> str | None:
    """The reason, or None. `keys` are the fitted graph's, if its ids are only row numbers."""
    known = np.count_nonzero(rows >= 0)
    # A graph that has only grown is still the fitted one, however much it has grown.
    if known < (_MIN_SHARED_IN_REFIT if refit else _MIN_SHARED_FRACTION) * min(len(rows), n_fitted):
        return f"only {known:,} of its {len(rows):,} nodes were in the fitted graph"
    if keys is None:
        return None
    old = keys[np.isin(np.divmod(keys, 2**32), rows).all(axis=0)]
    new = edge_keys(graph, rows, step)
    both = int(np.isin(new, old, assume_unique=True).sum())
    # A graph that has only gained edges, or only lost some, is still the fitted one.
    either = min(len(old), len(new)) or len(old) + len(new)
    # In a dense graph, many edges are shared by chance.
    chance = max(len(old), len(new)) * step / max(1, known * (known - 1) / 2)
    if chance > _MIN_SHARED_FRACTION / 2:
        either = len(old) + len(new) - both
    # A sample may miss every edge of a small part of the fitted graph.
    plausible = step > 1 or len(rows) == n_fitted
    same = both >= _MIN_SHARED_FRACTION * either if either else plausible
    return None if same else "its ids are row numbers and its edges are not the fitted graph's"


def refusal(reason: str) -> InputError:
    return InputError(
        f"A model that relies on its graph's structure cannot place this graph, as {reason}: "
        "fit on this graph, or fit with `features='roles'`, which carry over to any graph."
    )


def structure_phrase(rows: Array) -> str:
    """For the summary of a model that knows nodes by their ids."""
    new = np.count_nonzero(rows < 0)
    overlap = f" ({len(rows) - new:,} nodes are known to the model and {new:,} are new)"
    return f"derived from the graph's structure{overlap if new else ''}"
