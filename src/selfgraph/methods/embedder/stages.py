"""A model as a list of named stages, each with `fit` and `transform`.

A stage makes a block: a matrix with a row for each node, or for each graph. Later stages read the
block by the stage's name, and the last stage's block is the model's vectors.
"""

from abc import ABC, abstractmethod
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from selfgraph.features.missing import missing_rows
from selfgraph.features.state import Saved, State, saved_as
from selfgraph.graph import Array, Graph, Matrix
from selfgraph.methods.embedder.maps import FittedModule
from selfgraph.methods.embedder.walks import Walks
from selfgraph.sparse import BlockStore, RowSource, StoredAdjacency, StoredMatrix
from selfgraph.training import Trainer
from selfgraph.training.finished import FinishedStages


@dataclass(eq=False)
class StageData:
    """What stages read."""

    graph: Graph
    features: Matrix
    """The nodes' feature matrix."""
    store: BlockStore
    """Its rows are the nodes for node stages, and the graphs for graph stages."""
    blocks: dict[str, RowSource] = field(default_factory=dict)
    """The earlier stages' blocks, and "positions" if the model has them."""
    node_vectors: RowSource | None = None
    """For graph stages: the result of the node stages, unless there are no nodes."""
    finished: FinishedStages | None = None
    """Where a fit keeps the blocks that took long."""

    def stored(self, name: str) -> StoredMatrix:
        """A block as a stored matrix, which propagation needs."""
        block = self.blocks[name]
        return block if isinstance(block, StoredMatrix) else self.store.materialize(block)

    @cached_property
    def missing(self) -> Array:
        """A mask of the nodes that have no features."""
        return missing_rows(self.graph, self.features)

    @cached_property
    def isolated(self) -> Array:
        """A mask of the nodes that have no edges."""
        return np.asarray(self.edges.counts.cpu() == 0)

    @cached_property
    def edges(self) -> StoredAdjacency:
        """Every edge, in both directions."""
        return StoredAdjacency.from_graph(self.graph.undirected(), self.store)

    @cached_property
    def incoming(self) -> StoredAdjacency:
        """The edges into each node. In an undirected graph they are `edges`."""
        if not self.graph.directed:
            return self.edges
        return StoredAdjacency.from_graph(self.graph, self.store)


@dataclass(frozen=True, eq=False)
class FitTools:
    """What stages need only while they are fitted."""

    trainer: Trainer
    walks: Walks
    batch_size: int


@dataclass(eq=False)
class Stage(Saved, FittedModule, ABC):
    """Its `saved_as` fields are its settings. What it learns goes in submodules, or in the
    tensors that its class lists, as in `learned = ("axes",)`. No other attribute is saved.

    `state_dict` saves those, so their attribute names are part of the file format.
    """

    refitted: ClassVar[bool] = False
    """Whether a refit calls its `fit` again. Most stages stay as they are, to keep the space."""

    name: str = saved_as("name")

    def __post_init__(self) -> None:
        FittedModule.__init__(self)

    def build(self, generator: torch.Generator) -> None:
        """Create any submodules, untrained."""

    def fit(self, data: StageData, tools: FitTools) -> None:
        """Learn from the data, if there is anything to learn."""

    @abstractmethod
    def transform(self, data: StageData) -> RowSource:
        """The block: a function from row numbers to those rows, stored or computed on demand."""

    def fit_transform(self, data: StageData, tools: FitTools) -> RowSource:
        self.fit(data, tools)
        data.store.context.group.broadcast_state(self)
        return self.transform_or_resume(data)

    def transform_or_resume(self, data: StageData) -> RowSource:
        """The block, which a stopped run may have finished and left on disk."""
        if (finished := data.finished) is None:
            return self.transform(data)
        finished.depend_on(self)

        def restore(state: State) -> RowSource:
            return StoredMatrix([each["values"] for each in state["panels"]], data.store)

        return finished.run(self.name, lambda: self.transform(data), _panels_of, restore)


def _panels_of(block: RowSource) -> State | None:
    """None for a block that is computed on demand."""
    if not isinstance(block, StoredMatrix):
        return None
    arrays = (each.cpu().numpy() if isinstance(each, Tensor) else each for each in block.panels)
    return {"panels": [{"values": each} for each in arrays]}


class Pipeline(torch.nn.Module):
    """Stages that run in order. Each is a submodule under its own name."""

    def __init__(self, stages: list[Stage], generator: torch.Generator) -> None:
        super().__init__()
        self.stages = stages
        for stage in stages:
            stage.build(generator)
            self.add_module(stage.name, stage)

    def fit_transform(self, data: StageData, tools: FitTools) -> RowSource:
        for stage in self.stages:
            if tools.trainer.refitting and not stage.refitted:
                data.blocks[stage.name] = stage.transform_or_resume(data)
            else:
                data.blocks[stage.name] = stage.fit_transform(data, tools)
        return data.blocks[self.stages[-1].name]

    def transform(self, data: StageData) -> RowSource:
        for stage in self.stages:
            data.blocks[stage.name] = stage.transform(data)
        return data.blocks[self.stages[-1].name]


@dataclass(eq=False)
class StagedModel(Saved, torch.nn.Module, kind="staged model"):
    """The stages that give nodes their vectors, and those that then give graphs theirs.

    The model file lists them, so a saved model does not depend on the current recipe.
    """

    width: int = saved_as("width")
    node_stages: list[Stage] = saved_as("node_stages", Stage)
    graph_stages: list[Stage] = saved_as("graph_stages", Stage)
    generator: InitVar[torch.Generator | None] = None

    def __post_init__(self, generator: torch.Generator | None) -> None:
        torch.nn.Module.__init__(self)
        generator = generator or torch.Generator()
        self.nodes = Pipeline(self.node_stages, generator)
        self.graphs = Pipeline(self.graph_stages, generator)
