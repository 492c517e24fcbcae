"""From a graph's columns, or failing that its structure, to the matrix that encoders read."""

from selfgraph.features.base import FeatureMap
from selfgraph.features.derived import Roles, Structure
from selfgraph.features.given import GivenFeatures, Scaling

FEATURE_MAPS: dict[str, type[FeatureMap]] = {
    "given": GivenFeatures,
    "structure": Structure,
    "roles": Roles,
}

__all__ = ["FEATURE_MAPS", "FeatureMap", "GivenFeatures", "Roles", "Scaling", "Structure"]
