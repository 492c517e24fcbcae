"""Baselines: vectors that need no training, and that a trained method should beat."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from selfgraph.features import FeatureSet, subtrees
from selfgraph.features.atoms import atom_columns
from selfgraph.features.matrices import as_dense, log_totals
from selfgraph.graph import Array, Features, Graph, Matrix
from selfgraph.io import as_graph
from selfgraph.memory import budget_of, require
from selfgraph.parallel import Context
from selfgraph.sparse import Adjacency, BlockStore, NodeFeatures, ppr, principal_directions
from selfgraph.spill import feature_bytes

_MIN_VOCABULARY = 32
_WL_ROUNDS = 2
_BYTES_PER_ENTRY = 40  # Of the adjacency, while it is normalised or hashed.
_BYTES_PER_COLOUR = 60  # Its hash, its place in the vocabulary, and its count.


def baselines_for(graph: Graph) -> dict[str, Callable[..., Array]]:
    """The baselines that suit this data, by name, the simplest first."""
    if graph.is_collection:
        return {"raw": raw_features, "subtree": subtree_features}
    return {"raw": raw_features, "diffused": diffused_features}


def raw_features(data: Any, dim: int = 256, seed: int = 0) -> Array:
    """The features that an encoder would read, reduced by SVD if they are wider than `dim`.

    Sparse features and counts are weighted by TF-IDF. A graph without features gets those derived
    from its structure. In a collection, each graph gets the logarithm of the sum over its nodes.
    """
    graph = as_graph(data)
    require(2 * feature_bytes(graph.features_by_type))
    counts = not graph.is_collection and _are_counts(graph.features)
    fitted = FeatureSet.fit_without_structure(graph, "auto", "l2" if counts else "auto")
    if fitted.requires_structure(graph, "auto"):
        store = BlockStore(graph.n_nodes, Context(torch.device("cpu"), budget_of(None)))
        fitted = FeatureSet.fit(graph, "auto", "auto", store)
    features = fitted.transform(graph)
    if graph.is_collection:
        return _reduce_width(log_totals(graph.graphs, features), dim, seed)
    if counts or sparse.issparse(features):
        features = sparse.csr_array(TfidfTransformer().fit_transform(features))
    return _reduce_width(features, dim, seed)


def diffused_features(graph: Any, dim: int = 256, seed: int = 0) -> Array:
    """`raw_features`, spread along the edges by personalised PageRank."""
    graph = as_graph(graph).replace(membership=None)
    return diffuse(graph, raw_features(graph, dim, seed))


def diffuse(graph: Graph, features: Array) -> Array:
    require(4 * features.nbytes + _BYTES_PER_ENTRY * graph.adjacency.nnz)
    return ppr(Adjacency.from_graph(graph)).multiply(torch.tensor(features)).numpy()


def subtree_features(graphs: Any, dim: int = 256, seed: int = 0) -> Array:
    """For a collection: the SVD of the logarithm of each graph's Weisfeiler-Lehman counts."""
    graphs = as_graph(graphs)
    graphs = graphs.replace(membership=graphs.graphs)
    n_colours = (1 + _WL_ROUNDS) * graphs.n_nodes
    require(_BYTES_PER_COLOUR * n_colours + _BYTES_PER_ENTRY * graphs.adjacency.nnz)
    if categories := atom_columns(graphs, "category"):
        colours = subtrees.category_colours(graphs, categories, _WL_ROUNDS)
    else:
        features = FeatureSet.fit(graphs, "auto", "auto").transform(graphs)
        colours, _ = subtrees.choose_colours(graphs, features, _WL_ROUNDS)
    counts = subtrees.count_colours(graphs, colours, subtrees.common_colours(graphs, colours))
    return _reduce_width(counts, dim, seed)


def _are_counts(features: Features | None) -> bool:
    """Whether the features look like word counts: wide, mostly zero and never negative."""
    if (
        features is None
        or isinstance(features, pd.DataFrame)
        or features.shape[1] < _MIN_VOCABULARY
    ):
        return False
    values = features if isinstance(features, np.ndarray) else features.data
    return bool(2 * np.count_nonzero(values) < np.prod(features.shape) and (values >= 0).all())


def _reduce_width(matrix: Matrix, dim: int, seed: int) -> Array:
    if matrix.shape[1] <= dim:
        require(4 * matrix.shape[0] * matrix.shape[1])
        return np.asarray(as_dense(matrix), np.float32)
    require(3 * 4 * dim * sum(matrix.shape))  # Bases for the rows and for the columns.
    rows = NodeFeatures.from_matrix(matrix).matrix
    axes = principal_directions(rows, min(dim, matrix.shape[0]), seed, centred=False)
    return rows.multiply(axes).numpy()
