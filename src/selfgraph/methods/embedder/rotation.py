"""The stage that gives separate fits on nearly the same graph the same axes."""

from dataclasses import dataclass

import numpy as np
import torch

from selfgraph.features.hashing import random_vectors
from selfgraph.features.state import saved_as
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import RowSource, product

_MAX_ANCHORS = 2**15
# Axis i mixes with axis j if log(i + 4) and log(j + 4) differ by about this much.
_BANDWIDTH, _OFFSET = 0.8, 4


@dataclass(eq=False)
class Rotation(Stage, kind="rotation"):
    """Turns principal axes so that each node comes nearest to a random vector drawn from its id.

    Principal axes have arbitrary signs, and those of nearly equal variance trade places when an
    edge is added. Each axis is mixed only with those near it, so the first columns still say the
    most.
    """

    learned = ("rotation",)

    source: str = saved_as("source")

    def fit(self, data: StageData, tools: FitTools) -> None:
        hashes = data.graph.index.hashes
        anchors = np.sort(hashes.argsort()[:_MAX_ANCHORS])  # Mostly the same nodes in every fit.
        rows = data.store.take(data.blocks[self.source], anchors)
        targets = random_vectors(hashes[anchors], rows.shape[1]).to(rows)
        places = (torch.arange(rows.shape[1]).to(rows) + _OFFSET).log()
        mixing = ((places[:, None] - places) / _BANDWIDTH).square().div(-2).exp()
        # One direction is always poorly determined. These weights make it a weak one.
        weights = mixing * rows.square().mean(0)[:, None]
        left, _, right = torch.linalg.svd((product(rows.T, targets) * weights).double())
        self.rotation = (left @ right).float()

    def transform(self, data: StageData) -> RowSource:
        block = data.blocks[self.source]
        return lambda rows: product(block(rows), self.rotation)
