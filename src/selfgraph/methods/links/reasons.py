"""Why a node was suggested: the query's known neighbours that lead to it most."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.graph import Array
from selfgraph.memory import require
from selfgraph.methods.links.features import EndColumns
from selfgraph.methods.links.products import DenseProduct, SparseProduct, columns_by_value
from selfgraph.methods.links.structure import Structure, normalized
from selfgraph.methods.links.weighting import ENTRY_BYTES, scaled, transposed
from selfgraph.sparse.pruning import in_threads

_COUNT = 3
_BLOCK_PAIRS = 2**10


def reasons(
    structure: Structure, columns: EndColumns, queries: Array, suggested: Array, reverse: bool
) -> Array:
    """For each pair, a row of up to three of the query's neighbours, which ends in −1 if short.

    They carry most of the paths of length two, or else three, to the suggested node. Where nodes
    have columns, or there are no such paths, it also counts that they are most like that node.
    """
    graph, directions = structure.graph, structure.directions
    # Weighted copies of the links, and the directions beside the columns.
    widths = directions.left.shape[1] + max(
        each.vectors.shape[1] if each else 0 for each in columns
    )
    require(6 * ENTRY_BYTES * graph.pattern.nnz + 8 * widths * max(graph.shape) * any(columns))
    known = structure.capped(transposed(graph.strengths) if reverse else graph.strengths)
    paths = {}  # Each with its weight. A common neighbour goes before any other reason.
    if not reverse:
        paths[SparseProduct(normalized(graph.strengths), structure.similar_targets)] = 1
    if graph.one_type:
        paths[structure.common_neighbors(structure.undirected, structure.undirected)] = 1000
    vectors, own = (directions.left, columns[0]) if reverse else (directions.right, columns[1])
    vectors = vectors if own is None else np.hstack([vectors, normalize(own.vectors)])
    similarity = DenseProduct(vectors, vectors)

    def explain(start: int) -> Array:
        block = slice(start, start + _BLOCK_PAIRS)
        pairs = queries[block], suggested[block]
        shares = sparse.csr_array((len(pairs[0]), known.shape[1]), dtype=np.float32)
        for product, weight in paths.items():
            shares = shares + scaled(product.terms(*pairs), 1) * weight
        wanted = (np.diff(shares.indptr) == 0) | (own is not None)
        alike = sparse.diags_array(wanted, dtype=np.float32) @ known[pairs[0]]
        rows, neighbors = alike.tocoo(copy=False).coords
        alike.data *= similarity(pairs[1][rows], neighbors).clip(min=0) ** 4
        return columns_by_value(sparse.csr_array(shares + scaled(alike, 1)), _COUNT)[0]

    return np.vstack(in_threads(explain, range(0, len(queries) or 1, _BLOCK_PAIRS)))
