"""Why a node was suggested: the query's known neighbours that lead to it most."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.graph import Array
from selfgraph.methods.links.features import EndColumns
from selfgraph.methods.links.products import DenseProduct, SparseProduct, columns_by_value
from selfgraph.methods.links.structure import Structure, normalized
from selfgraph.methods.links.weighting import scaled, transposed
from selfgraph.sparse.pruning import in_threads

_COUNT = 3
_BLOCK_PAIRS = 2**10


def reasons(
    structure: Structure, columns: EndColumns, queries: Array, suggested: Array, reverse: bool
) -> Array:
    """For each pair, a row of up to three of the query's neighbours, which ends in −1 if short.

    They carry most of the paths of length two, or else three, to the suggested node. If there
    are no such paths, they are those whose embeddings and columns are most like its own.
    """
    graph, directions = structure.graph, structure.directions
    known = structure.capped(transposed(graph.strengths) if reverse else graph.strengths)
    paths = (
        [] if reverse else [SparseProduct(normalized(graph.strengths), structure.similar_targets)]
    )
    if graph.one_type:
        paths.insert(0, structure.common_neighbors(structure.undirected, structure.undirected))
    vectors, own = (directions.left, columns[0]) if reverse else (directions.right, columns[1])
    vectors = vectors if own is None else np.hstack([vectors, normalize(own.vectors)])
    similarity = DenseProduct(vectors, vectors)

    def explain(start: int) -> Array:
        block = slice(start, start + _BLOCK_PAIRS)
        pairs = queries[block], suggested[block]
        shares = sparse.csr_array((len(pairs[0]), known.shape[1]), dtype=np.float32)
        for place, product in enumerate(paths):
            shares = shares + scaled(product.terms(*pairs), 1) * 1e-3**place
        alike = sparse.diags_array(np.diff(shares.indptr) == 0, dtype=np.float32) @ known[pairs[0]]
        rows, neighbors = alike.tocoo(copy=False).coords
        alike.data *= similarity(pairs[1][rows], neighbors).clip(min=0)
        return columns_by_value(sparse.csr_array(shares + alike), _COUNT)[0]

    return np.vstack(in_threads(explain, range(0, len(queries) or 1, _BLOCK_PAIRS)))
