"""Embed new nodes from their columns and their neighbours, without a pass over the graph.

Whatever a model computes from the edges is a weighted sum over walks. A walk from a new node soon
steps to a known one, and the rest of the sum is computed for every known node beforehand.
"""

from selfgraph.methods.online.model import OnlineModel, prepare

__all__ = ["OnlineModel", "prepare"]
