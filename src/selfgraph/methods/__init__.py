"""The three papers and the default model, each as networks and an estimator around them."""

from selfgraph.methods.dgi import DGI
from selfgraph.methods.embedder import Embedder
from selfgraph.methods.encoder_estimator import EncoderEstimator
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.gbt import GraphBarlowTwins
from selfgraph.methods.mvgrl import MVGRL
from selfgraph.methods.registry import estimator_class, load

__all__ = [
    "DGI",
    "MVGRL",
    "Embedder",
    "EncoderEstimator",
    "Estimator",
    "GraphBarlowTwins",
    "estimator_class",
    "load",
]
