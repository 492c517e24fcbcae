"""The default model's settings."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch

from selfgraph.collection import Collection
from selfgraph.features import FeatureSet
from selfgraph.features.structure import Places
from selfgraph.graph import Array, Graph
from selfgraph.memory import check_budget
from selfgraph.methods import settings
from selfgraph.methods.embedder.graphs import GraphModel, pool
from selfgraph.methods.embedder.nodes import DERIVED, GIVEN, NodeModel
from selfgraph.methods.estimator import Estimator, Vectors
from selfgraph.methods.task import Task
from selfgraph.training import EncodedGraph, Plan, Trainer

_FEW_COLUMNS = 64  # Fewer, however far they are spread, cannot tell a graph's regions apart.
_MOST_PLACES = 2**21  # The model keeps a vector for each.


class Models(torch.nn.Module):
    def __init__(self, task: Task, dim: int, generator: torch.Generator) -> None:
        super().__init__()
        self.width, reach = dim, DERIVED if task.derived else GIVEN
        self.nodes = NodeModel(task.n_features, task.n_places, reach, dim, generator)
        self.graphs = GraphModel(dim) if task.n_graphs > 1 else None


@dataclass(kw_only=True, eq=False, repr=False)
class Embedder(Estimator[Models]):
    """The default model, which needs no tuning. Takes the parameters of `Estimator`.

    A node's vector fuses its own features, its neighbours', their diffusion, the diffused output
    of a network trained to tell near nodes from far ones, and its role. A graph's vector fuses its
    nodes' with its subtree counts. An epoch is one step of that network's training, on
    `batch_size` walks, or fewer on a graph of under half as many nodes.

    Examples
    --------
    >>> path = Graph([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
    >>> Embedder(random_state=0).fit_transform(path).shape
    (3, 256)
    """

    name: ClassVar[str] = "auto"
    usual_epochs: ClassVar[int] = 50

    dim: settings.Size = 256
    batch_size: settings.Size = 2048
    learning_rate: settings.Positive = 2e-3

    def fit_features(self, data: Graph | Collection, seed: int, budget: int) -> FeatureSet:
        features = super().fit_features(data, seed, budget)
        if self.features != "auto" or not features.uses_given or isinstance(data, Collection):
            return features
        assert data.features is not None
        width = len(features.columns) or data.features.shape[1]
        if width >= _FEW_COLUMNS:
            return features
        if data.n_nodes > _MOST_PLACES:
            reason = f"none from the graph's structure, as it has over {_MOST_PLACES:,} nodes"
            return replace(features, omissions=[*features.omissions, reason])
        check_budget(Places.memory(data), budget, ", or use `features='given'`")
        return replace(features, parts=[*features.parts, Places.fit(data, seed)])

    def build(self, task: Task, generator: torch.Generator) -> Models:
        return Models(task, self.dim, generator)

    def plan(self, epochs: int) -> Plan:
        return Plan(epochs, self.learning_rate)

    @torch.no_grad()
    def vectors(
        self, method: Models, task: Task, encoded: EncodedGraph, trainer: Trainer | None = None
    ) -> Vectors:
        too_small = trainer is not None and self.batch_size < 2 * trainer.context.group.size
        settings.refuse({"`batch_size=` must give each rank two walks or more": too_small})
        nodes = method.nodes(encoded, trainer, self.batch_size) if encoded.store.n_rows else None
        # `level` may change after the fit, so a collection's graphs are fitted either way.
        if method.graphs and (encoded.graph_level or trainer):
            graphs: Array = method.graphs(encoded, nodes, trainer)
        elif encoded.graph_level:
            sizes = np.maximum(encoded.graphs.sizes, 1, dtype=np.float32)
            graphs = pool(encoded, nodes, method.width) / sizes[:, None]
        if encoded.graph_level:
            return graphs
        return encoded.store.collect(nodes) if nodes else np.zeros((0, method.width), np.float32)
