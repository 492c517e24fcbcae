"""The default model: several descriptions of each node, one of them trained, fused into a vector.

`recipe` lists its stages, and is the place to add or reweight a block. `stages` defines what a
stage is, and `nodes`, `contrast`, `graphs` and `fusion` hold the stages themselves.
"""

from selfgraph.methods.embedder.estimator import Embedder

__all__ = ["Embedder"]
