"""The scikit-learn estimator that every method shares."""

from selfgraph.methods.estimator.base import Vectors
from selfgraph.methods.estimator.fitting import Estimator

__all__ = ["Estimator", "Vectors"]
