"""The memory that a fit or a transform takes, whatever it keeps in files."""

from selfgraph.graph import Graph
from selfgraph.memory import mapping_of

MIN_PANEL_BYTES = 32
"""For each row of a panel."""

# Measured, and rounded up.
_LIBRARY_BYTES = 0.6e9
_BYTES_PER_NODE = 80  # Ids, degrees, components and so on.
_BYTES_PER_ENTRY = 20  # Each direction's index and weight, normalised and shifted, and one more.


def baseline_memory(graph: Graph, streamed: bool = False) -> float:
    """The least bytes for this graph. If `streamed`, its edges are read a range at a time."""
    adjacency = graph.adjacency
    entries = (adjacency.nnz + graph.n_nodes) * (3 if graph.directed else 1)
    if streamed and mapping_of(adjacency.data) is not None and not _is_copied(graph):
        entries = 0
    per_node = _BYTES_PER_NODE + 2 * MIN_PANEL_BYTES
    return _LIBRARY_BYTES + _BYTES_PER_ENTRY * entries + per_node * graph.n_nodes


def spare_memory(n_nodes: int, budget: float) -> float:
    """What is left of the budget for matrices."""
    return budget - _LIBRARY_BYTES - _BYTES_PER_NODE * n_nodes


def _is_copied(graph: Graph) -> bool:
    """Whether its edges may be weighted by their relations or types, which is done in memory."""
    relations = None if graph.edges is None else graph.edges.relations
    has_several = relations is not None and len(relations.categories) > 1
    return has_several or len(graph.index.type_names) > 2
