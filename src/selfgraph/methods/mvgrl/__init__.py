"""Contrastive Multi-View Representation Learning on Graphs (Hassani and Khasahmadi, ICML 2020)."""

from selfgraph.methods.mvgrl.estimator import MVGRL

__all__ = ["MVGRL"]
