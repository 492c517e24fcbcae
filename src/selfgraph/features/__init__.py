"""Turn a graph's columns, or its structure, into the feature matrix that a model reads."""

from selfgraph.features.feature_set import FeatureSet
from selfgraph.features.given import GivenFeatures, Scaling

__all__ = ["FeatureSet", "GivenFeatures", "Scaling"]
