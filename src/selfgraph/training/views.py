"""A method's views of a large graph, as products with stored matrices."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from selfgraph.memory import check_budget
from selfgraph.sparse import StoredMatrix, baseline_memory
from selfgraph.training.batch import Batch
from selfgraph.training.encoded import EncodedGraph
from selfgraph.training.method import Method

type StoredView = Callable[[StoredMatrix], StoredMatrix]


def stored_views(method: Method, encoded: EncodedGraph) -> list[StoredView]:
    """Each rank multiplies its own rows, unless a view has to be made from the whole graph."""
    if series := method.local_series():
        return [partial(encoded.edges.propagate, each) for each in series]
    graph, store = encoded.graph, encoded.store
    check_budget(baseline_memory(graph), store.context.budget)
    no_features = np.empty((graph.n_nodes, 0), np.float32)
    views = method.views(Batch.whole(graph, no_features, torch.float32, store.device))
    return [partial(StoredMatrix.map_panels, compute=view.multiply) for view in views]
