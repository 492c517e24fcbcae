"""Operators: adjacencies, diffusions, sampled blocks and feature matrices, behind one product."""

from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.attention import Attention, row_softmax
from selfgraph.sparse.dense import DenseMatrix, matmul, product
from selfgraph.sparse.diffusion import Diffusion, heat, polynomial, ppr, sparsify
from selfgraph.sparse.distance import distance
from selfgraph.sparse.features import Hidden, NodeFeatures, Rows
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Chain, Gather, Operator, widened
from selfgraph.sparse.pattern import ranges, split_by_size
from selfgraph.sparse.propagated import Propagated
from selfgraph.sparse.sampling import Block, NeighborSampler
from selfgraph.sparse.segments import Segments
from selfgraph.sparse.sums import Ones, column_sums, is_large
from selfgraph.sparse.svd import axes, gram, principal_directions
from selfgraph.sparse.workspace import Nodes, Panels, PerNode, Workspace, least_memory

__all__ = [
    "Adjacency",
    "Attention",
    "Block",
    "Chain",
    "DenseMatrix",
    "Diffusion",
    "Gather",
    "Hidden",
    "NeighborSampler",
    "NodeFeatures",
    "Nodes",
    "Ones",
    "Operator",
    "Panels",
    "PerNode",
    "Propagated",
    "Rows",
    "Segments",
    "SparseMatrix",
    "Workspace",
    "axes",
    "column_sums",
    "distance",
    "gram",
    "heat",
    "is_large",
    "least_memory",
    "matmul",
    "polynomial",
    "ppr",
    "principal_directions",
    "product",
    "ranges",
    "row_softmax",
    "sparsify",
    "split_by_size",
    "widened",
]
