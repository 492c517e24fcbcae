"""Stages for nodes that lack something: features, a position, or both features and edges."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import normalize

from selfgraph.features.hashing import random_vectors
from selfgraph.features.missing import fill_from_neighbors
from selfgraph.features.spectral import random_by_component
from selfgraph.features.state import saved_as
from selfgraph.graph import Array
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import RowIndex, RowSource, gram

_RIDGE = 0.3  # Times the predictors' mean variance.


@dataclass(eq=False)
class FilledFeatures(Stage, kind="filled features"):
    """A block in which the nodes that have no features get the mean of the nearest that do."""

    source: str = saved_as("source")

    def transform(self, data: StageData) -> RowSource:
        block = data.blocks[self.source]
        if not data.missing.any() or data.graph.is_collection:
            return block
        return data.store.materialize(fill_from_neighbors(block, data.missing, data.edges))


@dataclass(eq=False)
class CompletedPositions(Stage, kind="completed positions"):
    """The positions, with one made up for each node in a small component or in an unseen graph.

    It is predicted from the block `predictor` by ridge regression. Where that block has nothing,
    it is random, so that unrelated components differ.
    """

    learned = ("coefficients", "mean")

    predictor: str | None = saved_as("predictor")

    def fit(self, data: StageData, tools: FitTools) -> None:
        targets = data.blocks["positions"](sample := data.store.sample)
        placed = targets.any(1)
        self.mean = targets[placed].mean(0).nan_to_num()
        if self.predictor:
            inputs = normalize(data.blocks[self.predictor](sample)[placed])
            covariance = gram(inputs)
            covariance.diagonal().add_(_RIDGE * covariance.diagonal().mean() + 1e-9)
            products = inputs.T @ (targets[placed] - self.mean)
            self.coefficients = torch.linalg.solve(covariance, products.double()).float()

    def transform(self, data: StageData) -> RowSource:
        @cache  # Finding the components reads every edge, and often every node has a position.
        def random_positions() -> RowSource:
            return random_by_component(data.graph.undirected(), len(self.mean))

        def completed(rows: RowIndex) -> Tensor:
            positions = data.blocks["positions"](rows)
            placed = positions.any(1, keepdim=True)
            centred = positions - self.mean
            return normalize(centred if placed.all() else centred.where(placed, guessed(rows)))

        def guessed(rows: RowIndex) -> Tensor:
            drawn = random_positions()(rows).to(self.mean)
            if not self.predictor:
                return drawn
            predicted: Tensor = data.blocks[self.predictor](rows) @ self.coefficients
            return predicted.where(predicted.any(1, keepdim=True), drawn)

        return data.store.materialize(completed)


@dataclass(eq=False)
class LoneNodes(Stage, kind="lone nodes"):
    """A block in which each node that has neither edges nor features gets a random row."""

    learned = ("length",)

    source: str = saved_as("source")

    def fit(self, data: StageData, tools: FitTools) -> None:
        rows = data.store.take(data.blocks[self.source], data.store.sample)
        self.length = rows.square().sum(1).mean().sqrt().clamp(min=1)

    def transform(self, data: StageData) -> RowSource:
        block = data.blocks[self.source]
        lone: Array = data.missing & data.isolated

        def replaced(rows: RowIndex) -> Tensor:
            vectors, chosen = block(rows), lone[rows]
            drawn = random_vectors(data.graph.index.hashes[rows][chosen], vectors.shape[1])
            vectors[chosen] = self.length * drawn.to(vectors)
            return vectors

        return replaced if lone.any() else block
