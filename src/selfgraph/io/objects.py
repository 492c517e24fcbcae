"""Whatever an estimator was given, as a graph or a collection."""

from typing import Any

import pandas as pd
from scipy import sparse

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Graph
from selfgraph.io.graphs import read_graph


def as_data(data: Any) -> Graph | Collection:
    if isinstance(data, Collection):
        return data
    if isinstance(data, list | tuple):
        return Collection.of([_as_graph(item) for item in data])
    return _as_graph(data)


def _as_graph(data: Any) -> Graph:
    if isinstance(data, Graph):
        return data
    if sparse.issparse(data):
        return Graph(data)
    if isinstance(data, pd.DataFrame):
        return read_graph(data)
    raise InputError(
        "Expected a Graph, a SciPy sparse adjacency, a data frame of edges or a list of these, "
        f"not {type(data).__name__}: see selfgraph.Graph and selfgraph.read_graph."
    )
