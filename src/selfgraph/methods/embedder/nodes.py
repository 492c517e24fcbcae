"""Stages that describe a node: by its features, its neighbours', and their diffusion."""

from dataclasses import dataclass

import numpy as np
import torch

from selfgraph.features.matrices import scale_columns
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Matrix
from selfgraph.methods.embedder.maps import Reduction, SoftNormalize
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import NodeFeatures, RowIndex, RowSource, Series

# The most rows, and the most stored values, from which the features' axes are found.
_MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES = 2**18, 2**26
_BYTES_PER_SAMPLED_VALUE = 8  # With its copies, beyond what any stage takes.


def sample_memory(features: Matrix) -> float:
    """The bytes that `OwnFeatures` takes to find its axes, with sparse features themselves."""
    share = min(1, _max_sample_rows(features) / features.shape[0])
    held = 0 if isinstance(features, np.ndarray) else features.data.nbytes + features.indices.nbytes
    return held + _BYTES_PER_SAMPLED_VALUE * share * features.size


def _max_sample_rows(features: Matrix) -> float:
    values_per_row = max(1, features.size) / features.shape[0]
    return float(min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES / values_per_row))


@dataclass(eq=False)
class OwnFeatures(Stage, kind="own features"):
    """The features, on the `width` axes along which the means of neighbourhoods differ most."""

    width: int = saved_as("width")
    weights: Array | None = saved_as("weights", default=None)
    """A factor for each column."""

    def build(self, generator: torch.Generator) -> None:
        self.reduction, self.scale = Reduction(self.width), SoftNormalize()

    def fit(self, data: StageData, tools: FitTools) -> None:
        features, store = data.features, data.store
        sample = store.sample
        if data.missing.any() and not data.missing.all() and not data.graph.is_collection:
            sample = store.sample_of(np.flatnonzero(~data.missing))
        nodes, means = tools.walks.neighborhoods(sample, _max_sample_rows(features))
        self.reduction.fit(self._read(data, nodes), tools.trainer.seed, means)
        self.scale.fit(self.reduction(self._read(data, sample)))

    def transform(self, data: StageData) -> RowSource:
        return data.store.materialize(
            lambda rows: self.scale(self.reduction(self._read(data, rows)))
        )

    def _read(self, data: StageData, rows: RowIndex) -> NodeFeatures:
        matrix = data.store.read_matrix(data.features, rows)
        if self.weights is not None:
            matrix = scale_columns(matrix, self.weights)
        return NodeFeatures.from_matrix(matrix, device=data.store.device)


@dataclass(eq=False)
class NeighborMean(Stage, kind="neighbor mean"):
    """One GCN step on a block, over incoming edges, without each node's own row."""

    source: str = saved_as("source")

    def transform(self, data: StageData) -> RowSource:
        own, step = data.stored(self.source), data.incoming.normalized
        mixed, loops = step.propagate(own), step.diagonal[:, None]
        return lambda rows: mixed(rows) - loops[rows] * own(rows)


@dataclass(eq=False)
class Diffused(Stage, kind="diffusion"):
    """A block after `hops` GCN steps, and then PageRank with the restart probability `alpha`."""

    source: str = saved_as("source")
    alpha: float = saved_as("alpha")
    hops: int = saved_as("hops", default=0)
    tolerance: float = saved_as("tolerance", default=0.01)

    @property
    def series(self) -> Series:
        return Series.pagerank(self.alpha, self.tolerance, self.hops)

    def transform(self, data: StageData) -> RowSource:
        return data.edges.propagate(self.series, data.stored(self.source))
