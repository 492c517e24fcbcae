"""Which reader an input needs."""

from os import PathLike
from pathlib import Path
from typing import Any

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Graph
from selfgraph.io.graphs import read_graph
from selfgraph.io.tu import is_collection, read_graphs


def read(path: str | PathLike[str], **options: Any) -> Graph | Collection:
    """Read a graph or a collection, whichever `path` holds, with that reader's options."""
    if not is_collection(Path(path)):
        return read_graph(path, **options)
    if other := options.keys() - {"label", "directed"}:
        flag = min(other).removesuffix("_column").replace("_", "-")
        raise InputError(f"--{flag} applies to tables, and {path} is read as a TU collection.")
    return read_graphs(path, **options)
