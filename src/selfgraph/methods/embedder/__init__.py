"""The default model: several descriptions of each node, one of them trained, fused into a vector.

`relevance` measures the columns, `balance` weighs them against the structure, and `worth` tells
the user. `recipe` lists the stages, and is the place to add or reweight a block. `stages` defines
what a stage is, and most other files hold the stages themselves.
"""

from selfgraph.methods.embedder.estimator import Embedder

__all__ = ["Embedder"]
