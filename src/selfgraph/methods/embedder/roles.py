"""Stages that describe what part a node plays, such as hub or leaf, wherever it is."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from selfgraph.features.degrees import degree_histogram
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import Adjacency, RowIndex, RowSource

_LOGARITHMS = "log centralities"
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
        rows = _logarithms(data)(data.store.sample)
        spread, self.mean = torch.std_mean(rows, 0, correction=0)
        self.spread = spread + _MIN_SPREAD

    def transform(self, data: StageData) -> RowSource:
        logarithms, centres = _logarithms(data), torch.linspace(0, 1, BINS).to(self.mean)

        def block(rows: RowIndex) -> Tensor:
            percentiles = torch.special.ndtr((logarithms(rows) - self.mean) / self.spread)
            distances: Tensor = (percentiles[:, :, None] - centres) / BIN_WIDTH
            return distances.square_().div_(-2).exp_().flatten(1)

        return block


class DegreeHistograms(Stage, kind="degree histograms"):
    """Histograms of a node's degree, its in-degree and its neighbours' degrees."""

    def transform(self, data: StageData) -> RowSource:
        store, both = data.store, (data.edges, data.incoming)
        degrees, in_degrees = (each.counts.cpu().numpy() + 1 for each in both)

        def own(rows: RowIndex) -> Tensor:
            return torch.from_numpy(degree_histogram(degrees[rows])).to(store.device)

        def block(rows: RowIndex) -> Tensor:
            incoming = torch.from_numpy(degree_histogram(in_degrees[rows])).to(store.device)
            return torch.cat([own(rows), incoming, NEIGHBOR_WEIGHT * normalize(neighbors(rows))], 1)

        neighbors = data.edges.normalized.propagate(store.materialize(own))
        return block


def _logarithms(data: StageData) -> RowSource:
    """Of the five measures. They are kept among the blocks, for `transform` to find after `fit`."""
    if _LOGARITHMS in data.blocks:
        return data.blocks[_LOGARITHMS]
    store, step = data.store.in_float32(), data.edges.view(Adjacency.mean)

    def sizes(rows: RowIndex) -> list[Tensor]:
        return [edges.counts[rows, None] + 1.0 for edges in (data.edges, data.incoming)]

    def own(rows: RowIndex) -> Tensor:
        degrees, _ = sizes(rows)
        return torch.cat([degrees.log(), 1 / degrees], 1)

    def logarithms(rows: RowIndex) -> Tensor:
        (degrees, incoming), (near, inverses) = sizes(rows), means(rows).split(1, 1)
        others = torch.cat([degrees, degrees * inverses, incoming / degrees], 1).log()
        return torch.cat([others, near, far(rows)[:, :1]], 1)

    far = step.propagate(means := step.propagate(store.materialize(own)))
    return data.blocks.setdefault(_LOGARITHMS, store.materialize(logarithms))
