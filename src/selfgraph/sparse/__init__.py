"""Operators: adjacencies, diffusions and feature matrices, each of which multiplies a dense matrix."""

from selfgraph.sparse.adjacency import Adjacency
from selfgraph.sparse.dense import DenseMatrix, matmul
from selfgraph.sparse.diffusion import Diffusion, heat, ppr, sparsify
from selfgraph.sparse.matrix import SparseMatrix
from selfgraph.sparse.operator import FeatureMatrix, Operator, Permutation

__all__ = [
    "Adjacency",
    "DenseMatrix",
    "Diffusion",
    "FeatureMatrix",
    "Operator",
    "Permutation",
    "SparseMatrix",
    "heat",
    "matmul",
    "ppr",
    "sparsify",
]
