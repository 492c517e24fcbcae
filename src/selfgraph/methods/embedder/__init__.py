"""The default model: several readings of a graph, one of them trained, fused into one vector."""

from selfgraph.methods.embedder.estimator import Embedder

__all__ = ["Embedder"]
