"""Stages that describe what part a node plays, such as hub or leaf, wherever it is."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from selfgraph.features.degrees import degree_histogram
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import Adjacency, RowIndex, RowSource

BINS, BIN_WIDTH = 8, 0.15
NEIGHBOR_WEIGHT = 1.4  # At about √2, their histogram weighs as much as the other two together.
_MIN_SPREAD = 0.05  # Keeps rounding errors from being magnified where all nodes are alike.


@dataclass(eq=False)
class Centralities(Stage, kind="centralities"):
    """Five measures of how central a node is, each as a soft histogram of its percentile.

    They are its degree, its neighbours' at one hop and at two, the share of its neighbours' edges
    that lead to it, and the share of its own that are incoming.
    """

    learned = ("mean", "spread")

    def fit(self, data: StageData, tools: FitTools) -> None:
        spread, self.mean = torch.std_mean(self._logarithms(data), 0, correction=0)
        self.spread = spread + _MIN_SPREAD

    def transform(self, data: StageData) -> RowSource:
        percentiles = torch.special.ndtr((self._logarithms(data) - self.mean) / self.spread)
        centres = torch.linspace(0, 1, BINS).to(percentiles)

        def block(rows: RowIndex) -> Tensor:
            distances: Tensor = (percentiles[rows, :, None] - centres) / BIN_WIDTH
            return distances.square_().div_(-2).exp_().flatten(1)

        return block

    def _logarithms(self, data: StageData) -> Tensor:
        degrees, incoming = (
            _degrees(edges).float()[:, None] for edges in (data.edges, data.incoming)
        )
        step = data.edges.mean()
        near, inverses = step.multiply(torch.cat([degrees.log(), 1 / degrees], 1)).split(1, 1)
        others = torch.cat([degrees, degrees * inverses, incoming / degrees], 1).log()
        return torch.cat([others, near, step.multiply(near.contiguous())], 1)


class DegreeHistograms(Stage, kind="degree histograms"):
    """Histograms of a node's degree, its in-degree and its neighbours' degrees."""

    def transform(self, data: StageData) -> RowSource:
        store, both = data.store, (data.edges, data.incoming)
        degrees, in_degrees = (_degrees(each).cpu().numpy() for each in both)

        def own(rows: RowIndex) -> Tensor:
            return torch.from_numpy(degree_histogram(degrees[rows])).to(store.device)

        def block(rows: RowIndex) -> Tensor:
            incoming = torch.from_numpy(degree_histogram(in_degrees[rows])).to(store.device)
            return torch.cat([own(rows), incoming, NEIGHBOR_WEIGHT * normalize(neighbors(rows))], 1)

        neighbors = store.propagate(data.edges.normalized(), store.materialize(own))
        return block


def _degrees(edges: Adjacency) -> Tensor:
    """Each node's number of neighbours, counting itself."""
    return edges.weights.pattern.offsets.diff()
