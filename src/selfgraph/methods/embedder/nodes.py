"""Stages that describe a node: by its features, its neighbours', their diffusion, and degrees."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from selfgraph.features.degrees import degree_histogram
from selfgraph.features.state import saved_as
from selfgraph.memory import check_budget
from selfgraph.methods.embedder.maps import Reduction, SoftNormalize
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import RowIndex, RowSource, baseline_memory, ppr

# The most rows, and the most stored values, from which the features' axes are found.
_MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES = 2**18, 2**26


@dataclass(eq=False)
class OwnFeatures(Stage, kind="own features"):
    """The features, on the `width` axes along which the means of neighbourhoods differ most."""

    width: int = saved_as("width")

    def build(self, generator: torch.Generator) -> None:
        self.reduction, self.scale = Reduction(self.width), SoftNormalize()

    def fit(self, data: StageData, tools: FitTools) -> None:
        features, store = data.features, data.store
        sample_bytes = 4 * min(features.size, _MAX_SAMPLE_VALUES)
        check_budget(baseline_memory(data.graph) + sample_bytes, store.context.budget)
        values_per_row = max(1, features.size) / store.n_rows
        max_rows = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES / values_per_row)
        sampled = tools.walks.neighborhoods(store.sample, max_rows)
        rows = sampled.nodes.cpu().numpy()
        self.reduction.fit(store.read_features(features, rows), tools.trainer.seed, sampled.mean())
        self.scale.fit(self.reduction(store.read_features(features, store.sample)))

    def transform(self, data: StageData) -> RowSource:
        return data.store.materialize(
            lambda rows: self.scale(self.reduction(data.store.read_features(data.features, rows)))
        )


@dataclass(eq=False)
class NeighborMean(Stage, kind="neighbor mean"):
    """One GCN step on a block, over incoming edges, without each node's own row."""

    source: str = saved_as("source")

    def transform(self, data: StageData) -> RowSource:
        own, step = data.stored(self.source), data.incoming.normalized()
        mixed, loops = data.store.propagate(step, own), step.values[step.pattern.loops, None]
        return lambda rows: mixed(rows) - loops[rows] * own(rows)


@dataclass(eq=False)
class Diffused(Stage, kind="diffusion"):
    """A block after `hops` GCN steps, and then PageRank with the restart probability `alpha`."""

    source: str = saved_as("source")
    alpha: float = saved_as("alpha")
    hops: int = saved_as("hops", default=0)

    def transform(self, data: StageData) -> RowSource:
        diffusion = ppr(data.edges, self.alpha, hops=self.hops)
        return data.store.propagate(diffusion, data.stored(self.source))


class DegreeHistograms(Stage, kind="degree histograms"):
    """Histograms of a node's degree, its in-degree and its neighbours' degrees."""

    def transform(self, data: StageData) -> RowSource:
        store, both = data.store, (data.edges, data.incoming)
        degrees, in_degrees = (each.weights.pattern.offsets.diff().cpu().numpy() for each in both)

        def own(rows: RowIndex) -> Tensor:
            return torch.from_numpy(degree_histogram(degrees[rows])).to(store.device)

        def block(rows: RowIndex) -> Tensor:
            incoming = torch.from_numpy(degree_histogram(in_degrees[rows])).to(store.device)
            # At about √2, the neighbours weigh as much as the other two together.
            return torch.cat([own(rows), incoming, 1.4 * normalize(neighbors(rows))], 1)

        neighbors = store.propagate(data.edges.normalized(), store.materialize(own))
        return block
