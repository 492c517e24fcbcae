"""Operators: adjacencies, diffusions and feature matrices, behind one product."""

from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.dense import DenseMatrix, matmul
from selfgraph.sparse.diffusion import Diffusion, heat, ppr, sparsify
from selfgraph.sparse.features import NodeFeatures
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import Operator, Permutation

__all__ = [
    "Adjacency",
    "DenseMatrix",
    "Diffusion",
    "NodeFeatures",
    "Operator",
    "Permutation",
    "SparseMatrix",
    "heat",
    "matmul",
    "ppr",
    "sparsify",
]
