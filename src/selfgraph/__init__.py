"""Turn a graph into vectors without labels."""

from typing import TYPE_CHECKING

from selfgraph.errors import InputError, SelfgraphError, SelfgraphWarning, TeamError, TrainingError
from selfgraph.lazy import on_first_use

if TYPE_CHECKING:
    from selfgraph import datasets, evaluation, methods, nn
    from selfgraph.bench import recipe
    from selfgraph.evaluation import cluster, compare, evaluate, similar
    from selfgraph.graph import Collection, Graph
    from selfgraph.io import prepare, read_database, read_graph, read_graphs
    from selfgraph.methods import DGI, MVGRL, Embedder, GraphBarlowTwins, LinkPredictor, load
    from selfgraph.parallel import together
    from selfgraph.report import write_report
    from selfgraph.schema import Schema

__version__ = "0.2.0"
__all__ = [
    "DGI",
    "MVGRL",
    "Collection",
    "Embedder",
    "Graph",
    "GraphBarlowTwins",
    "InputError",
    "LinkPredictor",
    "Schema",
    "SelfgraphError",
    "SelfgraphWarning",
    "TeamError",
    "TrainingError",
    "cluster",
    "compare",
    "datasets",
    "evaluate",
    "evaluation",
    "load",
    "methods",
    "nn",
    "prepare",
    "read_database",
    "read_graph",
    "read_graphs",
    "recipe",
    "similar",
    "together",
    "write_report",
]

__getattr__ = on_first_use(
    __name__,
    {
        "bench": ["recipe"],
        "datasets": [],
        "evaluation": [],
        "evaluation.checks.comparison": ["compare"],
        "evaluation.checks.neighbors": ["similar"],
        "evaluation.checks.scoring": ["evaluate"],
        "evaluation.groups": ["cluster"],
        "graph": ["Collection", "Graph"],
        "io": ["prepare", "read_database", "read_graph", "read_graphs"],
        "methods": ["DGI", "MVGRL", "Embedder", "GraphBarlowTwins", "LinkPredictor", "load"],
        "nn": [],
        "parallel": ["together"],
        "report": ["write_report"],
        "schema": ["Schema"],
    },
)


def __dir__() -> list[str]:
    return __all__
