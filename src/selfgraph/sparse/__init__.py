"""Operators: adjacencies, diffusions, sampled blocks and feature matrices, behind one product."""

from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.attention import Attention, row_softmax
from selfgraph.sparse.dense import DenseMatrix, matmul
from selfgraph.sparse.diffusion import Diffusion, heat, polynomial, ppr, sparsify
from selfgraph.sparse.distance import distance
from selfgraph.sparse.features import Hidden, NodeFeatures, Rows
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Operator, widened
from selfgraph.sparse.pattern import ranges, split_by_size
from selfgraph.sparse.sampling import Block, NeighborSampler
from selfgraph.sparse.segments import Segments

__all__ = [
    "Adjacency",
    "Attention",
    "Block",
    "DenseMatrix",
    "Diffusion",
    "Hidden",
    "NeighborSampler",
    "NodeFeatures",
    "Operator",
    "Rows",
    "Segments",
    "SparseMatrix",
    "distance",
    "heat",
    "matmul",
    "polynomial",
    "ppr",
    "ranges",
    "row_softmax",
    "sparsify",
    "split_by_size",
    "widened",
]
