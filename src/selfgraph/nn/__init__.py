"""The parts of the methods as plain PyTorch modules and functions, for your own loop or encoder.

Functions
---------
distance(adjacency, graphs, hops=3)
    MVGRL's distance view, in which a node itself, and any node beyond `hops`, has a logit of zero.
"""

from selfgraph.nn.activation import PReLU
from selfgraph.nn.augmentations import (
    add_edges,
    add_noise,
    drop_edges,
    drop_features,
    flip_edges,
    mask_features,
    random_order,
)
from selfgraph.nn.encoders import Encoder, Stack, dense_skip, gat, gcn, mean_pool
from selfgraph.nn.foreign import Foreign
from selfgraph.nn.heads import DiffPool, ResidualHead, mlp
from selfgraph.nn.layers import FixedLayer, Layer
from selfgraph.nn.normalization import calibrate_batch_norm, correlation
from selfgraph.nn.objectives import (
    Discriminator,
    Objective,
    barlow_twins_loss,
    contrastive_loss,
    dot_scores,
    infomax_loss,
    pair_loss,
)
from selfgraph.nn.parts import Linear, glorot
from selfgraph.sparse import (
    Adjacency,
    NeighborSampler,
    NodeFeatures,
    Operator,
    Segments,
    SparseMatrix,
    distance,
    heat,
    polynomial,
    ppr,
)

__all__ = [
    "Adjacency",
    "DiffPool",
    "Discriminator",
    "Encoder",
    "FixedLayer",
    "Foreign",
    "Layer",
    "Linear",
    "NeighborSampler",
    "NodeFeatures",
    "Objective",
    "Operator",
    "PReLU",
    "ResidualHead",
    "Segments",
    "SparseMatrix",
    "Stack",
    "add_edges",
    "add_noise",
    "barlow_twins_loss",
    "calibrate_batch_norm",
    "contrastive_loss",
    "correlation",
    "dense_skip",
    "distance",
    "dot_scores",
    "drop_edges",
    "drop_features",
    "flip_edges",
    "gat",
    "gcn",
    "glorot",
    "heat",
    "infomax_loss",
    "mask_features",
    "mean_pool",
    "mlp",
    "pair_loss",
    "polynomial",
    "ppr",
    "random_order",
]
