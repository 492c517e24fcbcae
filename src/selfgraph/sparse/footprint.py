"""The memory that a fit or a transform takes, whatever it keeps in files."""

from selfgraph.graph import Graph
from selfgraph.memory import LIBRARY_BYTES, mapping_of

MIN_PANEL_BYTES = 32
"""For each row of a panel."""

# Measured, and rounded up.
_BYTES_PER_NODE = 60  # Ids, degrees, components and so on.
_BYTES_PER_SAMPLED_NODE, _MAX_SAMPLE_BYTES = 20e3, 0.35e9  # For training and statistics.
_BYTES_PER_ENTRY = 20  # Each direction's index and weight, normalised and shifted, and one more.


def baseline_memory(graph: Graph, streamed: bool = False) -> float:
    """The least bytes for this graph. If `streamed`, its edges are read a range at a time."""
    adjacency = graph.adjacency
    entries = (adjacency.nnz + graph.n_nodes) * (3 if graph.directed else 1)
    if streamed and mapping_of(adjacency.data) is not None:
        entries = 0
    return _BYTES_PER_ENTRY * entries + held_memory(graph.n_nodes) + working_memory(graph.n_nodes)


def held_memory(n_nodes: int) -> float:
    """What stays in memory from start to end."""
    return LIBRARY_BYTES + _BYTES_PER_NODE * n_nodes


def working_memory(n_nodes: int) -> float:
    """What one stage takes for a while: a sample of rows, or the narrowest panels."""
    sample = min(_BYTES_PER_SAMPLED_NODE * n_nodes, _MAX_SAMPLE_BYTES)
    return max(sample, 2 * MIN_PANEL_BYTES * n_nodes)
