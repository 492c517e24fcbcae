"""The parts of the methods as plain PyTorch modules and functions, for your own loop or encoder."""

from selfgraph.nn.augmentations import drop_edges, mask_features, shuffle_features
from selfgraph.nn.encoders import GCN
from selfgraph.nn.layers import PReLU, calibrate_batch_norm, glorot
from selfgraph.nn.objectives import Discriminator, barlow_twins_loss, infomax_loss, summarize
from selfgraph.sparse import Adjacency, DenseMatrix, NodeFeatures, Operator, SparseMatrix, heat, ppr

__all__ = [
    "GCN",
    "Adjacency",
    "DenseMatrix",
    "Discriminator",
    "NodeFeatures",
    "Operator",
    "PReLU",
    "SparseMatrix",
    "barlow_twins_loss",
    "calibrate_batch_norm",
    "drop_edges",
    "glorot",
    "heat",
    "infomax_loss",
    "mask_features",
    "ppr",
    "shuffle_features",
    "summarize",
]
