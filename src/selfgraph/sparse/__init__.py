"""Linear operators (adjacencies, diffusions, samples, features) and blockwise matrix storage."""

from selfgraph.sparse.adjacency import DEGREE_POWERS, Adjacency, Normalization
from selfgraph.sparse.alignment import aligning_map
from selfgraph.sparse.attention import Attention, row_softmax
from selfgraph.sparse.dense import DenseMatrix, matmul, product
from selfgraph.sparse.diffusion import Diffusion, Series, heat, polynomial, ppr, sparsify
from selfgraph.sparse.distance import distance
from selfgraph.sparse.eigen import leading_eigenvectors, strengths
from selfgraph.sparse.features import HiddenFeatures, LayerInput, NodeFeatures
from selfgraph.sparse.footprint import baseline_memory
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Chain, Gather, Operator, at_least_float32
from selfgraph.sparse.pattern import ranges, split_by_size
from selfgraph.sparse.polynomials import Polynomial
from selfgraph.sparse.propagation import SparseRows
from selfgraph.sparse.sampling import NeighborSampler, SampledAdjacency
from selfgraph.sparse.segments import Segments
from selfgraph.sparse.storage import RowIndex
from selfgraph.sparse.store import BlockStore, RowSource, StoredMatrix
from selfgraph.sparse.stored_adjacency import StoredAdjacency
from selfgraph.sparse.sums import Ones, column_sums, is_large
from selfgraph.sparse.svd import eigenpairs, gram, principal_directions

__all__ = [
    "DEGREE_POWERS",
    "Adjacency",
    "Attention",
    "BlockStore",
    "Chain",
    "DenseMatrix",
    "Diffusion",
    "Gather",
    "HiddenFeatures",
    "LayerInput",
    "NeighborSampler",
    "NodeFeatures",
    "Normalization",
    "Ones",
    "Operator",
    "Polynomial",
    "RowIndex",
    "RowSource",
    "SampledAdjacency",
    "Segments",
    "Series",
    "SparseMatrix",
    "SparseRows",
    "StoredAdjacency",
    "StoredMatrix",
    "aligning_map",
    "at_least_float32",
    "baseline_memory",
    "column_sums",
    "distance",
    "eigenpairs",
    "gram",
    "heat",
    "is_large",
    "leading_eigenvectors",
    "matmul",
    "polynomial",
    "ppr",
    "principal_directions",
    "product",
    "ranges",
    "row_softmax",
    "sparsify",
    "split_by_size",
    "strengths",
]
