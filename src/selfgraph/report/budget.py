"""Whether the report fits in the model's memory budget. That is known before the fit."""

from selfgraph.graph import Graph
from selfgraph.memory import LIBRARY_BYTES, budget_of, check_budget
from selfgraph.methods import Estimator
from selfgraph.report.drawing import MAX_POINTS

# Measured, and rounded up.
_LEFT_BY_FIT = 0.3e9
_BYTES_PER_ENTRY = 48  # Groups are found with copies of the adjacency.
_BYTES_PER_POINT = 1000
_COPIES = 4  # Of the vectors that are scored or drawn.


def check_report_memory(graph: Graph, model: Estimator) -> None:
    """Unlike the fit, the report holds all the vectors and edges at once."""
    of_graphs = model.embeds_graphs(graph)
    count, row_bytes = len(graph.graphs) if of_graphs else graph.n_nodes, 4 * model.dim
    drawn = min(count, MAX_POINTS) * (_COPIES * row_bytes + _BYTES_PER_POINT)
    held = count * row_bytes + _BYTES_PER_ENTRY * graph.adjacency.nnz
    needed = LIBRARY_BYTES + _LEFT_BY_FIT + held + drawn
    check_budget(needed, budget_of(model.memory), ", or leave out the report")
