"""The default model's estimator. `recipe` says which stages it has."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch

from selfgraph.features import FeatureSet
from selfgraph.features.matrices import are_sparse
from selfgraph.features.structure import PositionalFeatures
from selfgraph.graph import Graph
from selfgraph.memory import check_budget
from selfgraph.methods import settings
from selfgraph.methods.embedder import recipe
from selfgraph.methods.embedder.stages import FitTools, StageData, StagedModel
from selfgraph.methods.embedder.walks import Walks
from selfgraph.methods.estimator import Estimator, Vectors
from selfgraph.methods.task import Task
from selfgraph.sparse import RowSource
from selfgraph.training import EncodedGraph, Plan, Trainer

_FEW_COLUMNS = 64  # Fewer cannot tell a graph's regions apart, so positional features are added.
_MAX_POSITIONAL_NODES = 2**21  # The model keeps a vector for each.


@dataclass(kw_only=True, eq=False, repr=False)
class Embedder(Estimator[StagedModel]):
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

    def fit_features(self, graph: Graph, seed: int, budget: int) -> FeatureSet:
        features = super().fit_features(graph, seed, budget)
        if self.features != "auto" or not features.given or graph.is_collection:
            return features
        if sum(part.width for part in features.given) >= _FEW_COLUMNS:
            return features
        if graph.n_nodes > _MAX_POSITIONAL_NODES:
            reason = f"no positional ones, as the graph has over {_MAX_POSITIONAL_NODES:,} nodes"
            return replace(features, omissions=[*features.omissions, reason])
        check_budget(PositionalFeatures.memory(graph), budget, ", or use `features='given'`")
        return replace(features, positional=PositionalFeatures.fit(graph, seed))

    def build(self, task: Task, generator: torch.Generator) -> StagedModel:
        nodes, graphs = recipe.node_stages(task, self.dim), recipe.graph_stages(task, self.dim)
        return StagedModel(self.dim, nodes, graphs, generator)

    def plan(self, epochs: int) -> Plan:
        return Plan(epochs, self.learning_rate)

    @torch.no_grad()
    def fit_embed(
        self,
        method: StagedModel,
        features: FeatureSet,
        encoded: EncodedGraph,
        task: Task,
        trainer: Trainer,
    ) -> Vectors:
        too_small = self.batch_size < 2 * trainer.context.group.size
        settings.refuse({"`batch_size=` must give each rank two walks or more": too_small})
        data = _node_data(features, encoded)
        tools = FitTools(
            trainer, Walks(data.edges, trainer.seed, data.store.device), self.batch_size
        )
        vectors = nodes = method.nodes.fit_transform(data, tools)
        data = _graph_data(encoded, nodes)
        # `level` may change after the fit, so a collection's graph stages are fitted either way.
        if encoded.graph_level or task.n_graphs > 1:
            vectors = method.graphs.fit_transform(data, tools)
        del tools  # Free the edges before the result takes its memory.
        return data.store.collect(vectors) if encoded.graph_level else encoded.store.collect(nodes)

    @torch.no_grad()
    def embed(self, method: StagedModel, features: FeatureSet, encoded: EncodedGraph) -> Vectors:
        store = encoded.store
        nodes = method.nodes.transform(_node_data(features, encoded)) if store.n_rows else None
        if encoded.graph_level:
            data = _graph_data(encoded, nodes)
            return data.store.collect(method.graphs.transform(data))
        return store.collect(nodes) if nodes else np.zeros((0, method.width), np.float32)


def _node_data(features: FeatureSet, encoded: EncodedGraph) -> StageData:
    matrix, store = encoded.features, encoded.store
    data = StageData(encoded.graph, matrix, store)
    if features.positional:
        positions = features.positional.transform(encoded.graph)
        data.blocks["positions"] = store.materialize(lambda rows: torch.from_numpy(positions[rows]))
        # Only sparse features get IDF weights, and a few categories should get none.
        if not isinstance(matrix, np.ndarray) and not are_sparse([matrix, positions]):
            data.features = store.collect(lambda rows: torch.from_numpy(matrix[rows].toarray()))
    return data


def _graph_data(encoded: EncodedGraph, nodes: RowSource | None) -> StageData:
    store = replace(encoded.store, n_rows=len(encoded.graph.graphs))
    return StageData(encoded.graph, encoded.features, store, node_vectors=nodes)
