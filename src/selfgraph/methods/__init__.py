"""The three papers, the default model and the link predictor, and parts for another method."""

from selfgraph.methods import settings
from selfgraph.methods.dgi import DGI
from selfgraph.methods.embedder import Embedder
from selfgraph.methods.encoder_estimator import EncoderEstimator
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.gbt import GraphBarlowTwins
from selfgraph.methods.links import LinkPredictor
from selfgraph.methods.mvgrl import MVGRL
from selfgraph.methods.registry import estimator_class, load
from selfgraph.methods.task import Task
from selfgraph.training import Batch, EncoderMethod, Method, Plan

__all__ = [
    "DGI",
    "MVGRL",
    "Batch",
    "Embedder",
    "EncoderEstimator",
    "EncoderMethod",
    "Estimator",
    "GraphBarlowTwins",
    "LinkPredictor",
    "Method",
    "Plan",
    "Task",
    "estimator_class",
    "load",
    "settings",
]
