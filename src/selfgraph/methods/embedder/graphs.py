"""Stages that describe a whole graph: by its subtrees, its features and its nodes' vectors."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from selfgraph.features import subtrees
from selfgraph.features.matrices import as_dense, log_totals
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Matrix
from selfgraph.methods.embedder.maps import Reduction
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import RowSource, Segments, split_by_size

_NODES_PER_BLOCK = 4096
_MAX_DENSE_WIDTH = 1024


@dataclass(eq=False)
class ReducedCounts(Stage):
    """A wide matrix of counts with a row for each graph, reduced to `width` columns."""

    width: int = saved_as("width")

    @abstractmethod
    def count(self, data: StageData) -> Matrix: ...

    def fit_count(self, data: StageData) -> Matrix:
        """Choose what to count, and count it."""
        return self.count(data)

    def build(self, generator: torch.Generator) -> None:
        self.reduction = Reduction(self.width)

    def fit(self, data: StageData, tools: FitTools) -> None:
        self.fit_transform(data, tools)

    def transform(self, data: StageData) -> RowSource:
        return self._reduced(self.count(data), data)

    def fit_transform(self, data: StageData, tools: FitTools) -> RowSource:
        """It counts only once."""
        counts, store = self.fit_count(data), data.store
        self.reduction.fit(store.read_features(counts, store.sample), tools.trainer.seed)
        store.context.group.broadcast_state(self)
        return self._reduced(counts, data)

    def _reduced(self, counts: Matrix, data: StageData) -> RowSource:
        store = data.store
        return lambda rows: self.reduction(store.read_features(counts, rows))


@dataclass(eq=False)
class SubtreeCounts(ReducedCounts, kind="subtree counts"):
    """How often a graph has each common Weisfeiler-Lehman subtree, up to `rounds` hops deep."""

    learned = ("vocabulary", "by_features")

    rounds: int = saved_as("rounds")

    def fit_count(self, data: StageData) -> Matrix:
        colours, by_features = subtrees.choose_colours(data.graph, data.features, self.rounds)
        common = subtrees.common_colours(data.graph, colours)
        common = data.store.context.group.broadcast_object(common)
        self.vocabulary = torch.from_numpy(common).to(data.store.device)
        self.by_features = torch.tensor(by_features, device=data.store.device)
        return self._counts(data, colours)

    def count(self, data: StageData) -> Matrix:
        features = data.features if self.by_features else None
        return self._counts(data, subtrees.colours(data.graph, features, self.rounds))

    def _counts(self, data: StageData, colours: Array) -> Matrix:
        vocabulary = self.vocabulary.cpu().numpy()
        counts: Matrix = normalize(subtrees.count_colours(data.graph, colours, vocabulary))
        return counts


class FeatureTotals(ReducedCounts, kind="feature totals"):
    """The sum of a graph's nodes' features, on a logarithmic scale."""

    def count(self, data: StageData) -> Matrix:
        totals = log_totals(data.graph.graphs, data.features)
        return as_dense(totals) if totals.shape[1] <= _MAX_DENSE_WIDTH else totals


@dataclass(eq=False)
class NodeTotals(Stage, kind="node totals"):
    """The sum of a graph's node vectors, which are `width` wide, on a logarithmic scale.

    Positive and negative parts are summed apart, or the nodes would cancel one another.
    """

    width: int = saved_as("width")

    def transform(self, data: StageData) -> RowSource:
        nodes, store = data.node_vectors, data.store
        parts = nodes and (lambda rows: torch.cat([(each := nodes(rows)), -each], 1).relu_())
        sums = _sum_by_graph(data, parts, 2 * self.width)
        return lambda rows: store.read_features(sums, rows).to_dense().log1p()


@dataclass(eq=False)
class NodeMean(Stage, kind="node mean"):
    """The mean of a graph's node vectors, which are `width` wide."""

    width: int = saved_as("width")

    def transform(self, data: StageData) -> RowSource:
        store, sizes = data.store, np.maximum(data.graph.graphs.sizes, 1, dtype=np.float32)
        means = _sum_by_graph(data, data.node_vectors, self.width) / sizes[:, None]
        return lambda rows: store.read_features(means, rows).to_dense()


def _sum_by_graph(data: StageData, nodes: RowSource | None, width: int) -> Array:
    """The sum of each graph's rows. Only a few graphs' rows are held at a time."""
    if nodes is None:
        return np.zeros((len(data.graph.graphs), width), np.float32)
    graphs = Segments(torch.tensor(data.graph.graphs.sizes, device=data.store.device))

    def sums(part: Tensor) -> Tensor:
        start, sizes = int(graphs.starts[part[0]]), graphs.sizes[part]
        return Segments(sizes).sum(nodes(slice(start, start + int(sizes.sum()))))

    return data.store.collect(sums, split_by_size(graphs.starts, _NODES_PER_BLOCK))
