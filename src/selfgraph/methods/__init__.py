"""The three papers, each as a method and as a scikit-learn estimator around it."""

from selfgraph.methods.dgi import DGI
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.gbt import GraphBarlowTwins
from selfgraph.methods.mvgrl import MVGRL
from selfgraph.methods.registry import estimator_class, load

__all__ = ["DGI", "MVGRL", "Estimator", "GraphBarlowTwins", "estimator_class", "load"]
