"""The default model's estimator. `recipe` says which stages it has."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from sklearn.utils.validation import check_is_fitted

from selfgraph.features import FeatureSet
from selfgraph.features.link_test import LinkTest
from selfgraph.features.matrices import are_sparse
from selfgraph.features.positions import Positions
from selfgraph.features.relations import relation_weights, reweighted, with_weak_hubs
from selfgraph.graph import Graph
from selfgraph.memory import check_budget
from selfgraph.methods import settings
from selfgraph.methods.embedder import recipe
from selfgraph.methods.embedder.balance import needs_positions
from selfgraph.methods.embedder.nodes import sample_memory
from selfgraph.methods.embedder.relevance import measure
from selfgraph.methods.embedder.stages import FitTools, StageData, StagedModel
from selfgraph.methods.embedder.walks import Walks
from selfgraph.methods.embedder.worth import worth_sentences, worth_table
from selfgraph.methods.estimator import Estimator, Vectors
from selfgraph.methods.task import Task
from selfgraph.sparse import BlockStore, RowSource, baseline_memory
from selfgraph.training import EncodedGraph, Plan, Trainer


@dataclass(kw_only=True, eq=False, repr=False)
class Embedder(Estimator[StagedModel]):
    """The default model, which needs no tuning. Takes the parameters of `Estimator`.

    A node's vector fuses its own features, its neighbours', their diffusion, the diffused output
    of a network trained to tell near nodes from far ones, its position in the graph, and its role.
    Each column and relation is weighted by what it says about the links: see `worth_`. A graph's
    vector fuses its nodes' with its subtree counts. An epoch is one step of that network's
    training, on `batch_size` walks, or fewer on a graph of under half as many nodes.

    Attributes
    ----------
    worth_ : data frame
        What each column, each relation and the structure were found to be worth.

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

    @property
    def worth_(self) -> pd.DataFrame:
        """What each column, each relation and the structure were found to be worth."""
        check_is_fitted(self)
        return worth_table(self.task_)

    def findings(self, task: Task) -> list[str]:
        return worth_sentences(task)

    def fit_features(self, graph: Graph, store: BlockStore) -> FeatureSet:
        return FeatureSet.fit_without_structure(graph, self.features, self.scaling)

    def refit_features(
        self, features: FeatureSet, graph: Graph, store: BlockStore, task: Task
    ) -> FeatureSet:
        graph = with_weak_hubs(graph, store) if task.weak_hubs else graph
        return features.refit(graph, store, relation_weights(task.relations))

    def inspect(self, features: FeatureSet, encoded: EncodedGraph) -> tuple[FeatureSet, Task]:
        """Measure what the relations and the columns are worth, and add positions if they help."""
        needed = baseline_memory(encoded.graph, streamed=True) + sample_memory(encoded.features)
        check_budget(needed, encoded.store.context.budget)
        features, task = super().inspect(features, encoded)
        if len(encoded.graph.index.type_names) > 2:  # With two, a hub is just a popular item.
            task = replace(task, weak_hubs=True)
            encoded = replace(encoded, graph=with_weak_hubs(encoded.graph, encoded.store))
        graph, store = encoded.graph, encoded.store
        task = task.with_atoms(graph, features.columns)
        required = features.requires_structure(graph, self.features)
        guess = None
        if graph.n_edges and not graph.is_collection:
            test, relevance = LinkTest.run(graph, store), None
            guess = test.spectrum.vectors if graph.n_nodes > recipe.LARGE_GRAPH else None
            if task.n_features and not test.is_random:
                relevance = measure(encoded, features.groups(graph), test.spectrum)
            task = replace(task, relations=test.scores, relevance=relevance)
            task = store.context.group.broadcast_object(task)  # All ranks must decide alike.
        if not (required or (self.features == "auto" and needs_positions(task))):
            return features, task
        rank = recipe.position_width(graph.n_nodes, self.dim)
        weights = relation_weights(task.relations)
        positions = Positions.fit(graph, store, required, rank, weights, guess)
        return replace(features, positional=positions), replace(task, n_positions=rank)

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
        settings.refuse({"`batch_size=` must be two walks or more": self.batch_size < 2})
        data = node_data(features, encoded, task)
        data.finished = trainer.finished
        tools = FitTools(trainer, Walks(data.edges, trainer.seed), self.batch_size)
        vectors = nodes = method.nodes.fit_transform(data, tools)
        data.blocks.clear()  # What the vectors still read stays.
        # `level` may change after the fit, so a collection's graph stages are fitted either way.
        if encoded.graph_level or task.n_graphs > 1:
            data = _graph_data(encoded, nodes)
            vectors = method.graphs.fit_transform(data, tools)
        return data.store.collect(vectors) if encoded.graph_level else encoded.store.collect(nodes)

    @torch.no_grad()
    def embed(self, method: StagedModel, features: FeatureSet, encoded: EncodedGraph) -> Vectors:
        store = encoded.store
        nodes = None
        if store.n_rows:
            nodes = method.nodes.transform(node_data(features, encoded, self.task_))
        if encoded.graph_level:
            data = _graph_data(encoded, nodes)
            return data.store.collect(method.graphs.transform(data))
        return store.collect(nodes) if nodes else np.zeros((0, method.width), np.float32)


def node_data(features: FeatureSet, encoded: EncodedGraph, task: Task) -> StageData:
    matrix, store = encoded.features, encoded.store
    if not encoded.graph.is_collection:  # A graph's sums would add up the rounding errors.
        store = store.for_small_values()
    graph = with_weak_hubs(encoded.graph, store) if task.weak_hubs else encoded.graph
    data = StageData(reweighted(graph, relation_weights(task.relations), store), matrix, store)
    if isinstance(features.positional, Positions):
        data.blocks["positions"] = features.positional.place(data.graph, data.edges)
    elif features.positional:  # The model was saved in format 3 or earlier.
        positions = features.positional.transform(encoded.graph)
        data.blocks["positions"] = store.materialize(lambda rows: torch.from_numpy(positions[rows]))
        # Only sparse features get IDF weights, and a few categories should get none.
        if not isinstance(matrix, np.ndarray) and not are_sparse([matrix, positions]):
            data.features = store.collect(lambda rows: torch.from_numpy(matrix[rows].toarray()))
    return data


def _graph_data(encoded: EncodedGraph, nodes: RowSource | None) -> StageData:
    store = replace(encoded.store, n_rows=len(encoded.graph.graphs))
    return StageData(
        encoded.graph,
        encoded.features,
        store,
        node_vectors=nodes and encoded.store.replicated(nodes),
    )
