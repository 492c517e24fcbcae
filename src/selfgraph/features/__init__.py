"""From a graph's columns, or failing that its structure, to the matrix that encoders read."""

from selfgraph.features.feature_set import KINDS, FeatureSet
from selfgraph.features.given import GivenFeatures, Scaling

__all__ = ["KINDS", "FeatureSet", "GivenFeatures", "Scaling"]
