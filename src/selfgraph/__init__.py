"""Turn a graph into vectors without labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from selfgraph.errors import InputError, SelfgraphError, TeamError, TrainingError

if TYPE_CHECKING:
    from selfgraph import datasets, evaluation, nn
    from selfgraph.bench import recipe
    from selfgraph.collection import Collection
    from selfgraph.evaluation import compare, evaluate, similar
    from selfgraph.graph import Graph
    from selfgraph.io import prepare, read_graph, read_graphs
    from selfgraph.methods import DGI, MVGRL, Embedder, GraphBarlowTwins, load
    from selfgraph.parallel import together
    from selfgraph.report import write_report

__version__ = "0.1.0"
__all__ = [
    "DGI",
    "MVGRL",
    "Collection",
    "Embedder",
    "Graph",
    "GraphBarlowTwins",
    "InputError",
    "SelfgraphError",
    "TeamError",
    "TrainingError",
    "compare",
    "datasets",
    "evaluate",
    "evaluation",
    "load",
    "nn",
    "prepare",
    "read_graph",
    "read_graphs",
    "recipe",
    "similar",
    "together",
    "write_report",
]

# Names are imported on first use: torch takes seconds to load, and `--help` should not wait.
_HOMES = {
    "DGI": "methods",
    "MVGRL": "methods",
    "Embedder": "methods",
    "prepare": "io",
    "together": "parallel",
    "GraphBarlowTwins": "methods",
    "load": "methods",
    "Graph": "graph",
    "Collection": "collection",
    "read_graph": "io",
    "read_graphs": "io",
    "recipe": "bench",
    "write_report": "report",
    "compare": "evaluation",
    "evaluate": "evaluation",
    "similar": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"selfgraph.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"selfgraph.{name}")
    raise AttributeError(f"module 'selfgraph' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
