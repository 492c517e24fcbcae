"""A diffusion's rows for new nodes, from one stored row for each of their neighbours."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from selfgraph.graph import Array
from selfgraph.methods.online.edges import NewEdges
from selfgraph.sparse import RowSource, Series, StoredAdjacency

_USUAL_LOOP = 0.25  # The share of its own row that a node with a few edges keeps at each step.


class OnlineDiffusion:
    """The rows of Σ θₖTᵏX that new nodes would have, approximately.

    A walk stays at the new node for some steps and then leaves for a neighbour. The sum over the
    rest of it is another series in T, which hardly depends on the new node and so is stored.
    For a single step the result is exact.
    """

    def __init__(self, series: Series, known: StoredAdjacency, block: RowSource) -> None:
        weights, store = np.asarray(series.weights, float), known.store
        # The weight of j more steps is Σ θₖ·loopᵏ⁻ʲ⁻¹ over k > j.
        rest = lfilter([1], [1, -_USUAL_LOOP], np.append(weights[1:], 0)[::-1])[::-1]
        rest = np.trim_zeros(rest / (rest.sum() or 1), "b")
        if len(rest) > 1:
            block = known.propagate(replace(series, weights=rest), store.materialize(block))
        self.view, self.rest = series.step, np.asarray(store.collect(block))
        self.total, self.powers = float(weights.sum()), np.arange(len(weights))
        # A walk of k steps can go to a neighbour and back in about k(k − 1) / 2 ways.
        returns = np.roll(weights * self.powers * (self.powers - 1) / 2, -2)
        self.weights = np.column_stack([weights, returns * known.symmetric])

    def __call__(self, edges: NewEdges, own: Array) -> Array:
        step = edges.view(self.view)
        staying, returning = (step.loops**self.powers @ self.weights).astype(np.float32).T
        kept = (staying + returning * np.vecdot(step.matrix, step.matrix))[:, None]
        left = np.maximum(self.total - kept, 0) / np.maximum(1 - step.loops, 1e-6)
        return np.asarray(kept * own + left * step.sum(self.rest))
