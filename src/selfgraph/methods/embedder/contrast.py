"""The trained stage: a small network that keeps what a node shares with the nodes near it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.features.state import saved_as
from selfgraph.graph import Array
from selfgraph.methods.embedder.maps import SoftNormalize
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.nn.parts import Linear, dropout
from selfgraph.parallel import ONE_PROCESS
from selfgraph.parallel.collectives import step_group
from selfgraph.sparse import RowSource
from selfgraph.training import Learner, MiniBatches
from selfgraph.wording import counted

_TEMPERATURE = 0.5
_DROPOUT = 0.3
_COMPARED_WALKS, _MIN_CORRELATION = 4096, 0.2
_GROUP_SIZE = 256  # The loss contrasts walks in groups of this many.


@dataclass(eq=False)
class Contrast(Stage, kind="contrast"):
    """The output of a `NeighborContrast` network, which is trained on a block."""

    refitted = True

    source: str = saved_as("source")
    widths: list[int] = saved_as("widths")
    """Of the network's input, its hidden layer and its output."""
    walk_length: int = saved_as("walk_length")

    def build(self, generator: torch.Generator) -> None:
        inputs, hidden, outputs = self.widths
        self.network = NeighborContrast(inputs, hidden, outputs, generator)
        self.scale = SoftNormalize()

    def fit(self, data: StageData, tools: FitTools) -> None:
        block = data.blocks[self.source]
        if data.graph.n_edges:
            self._train(partial(data.store.take, block), tools)
        self.scale.fit(self.network.embed(block(data.store.sample)))

    def transform(self, data: StageData) -> RowSource:
        block = data.blocks[self.source]
        return lambda rows: self.scale(self.network.embed(block(rows)))

    def _train(self, block: Callable[[Array], Tensor], tools: FitTools) -> None:
        walks, trainer = tools.walks, tools.trainer
        starts, ends = block(walks.starts), block(walks.ends(walks.starts, self.walk_length))
        # Two walks a node, in whole groups, are enough for a step. More would repeat one another.
        size = min(tools.batch_size, _GROUP_SIZE * math.ceil(2 * walks.n_nodes / _GROUP_SIZE))
        batches = MiniBatches(
            torch.arange(len(starts), device=starts.device),
            size,
            lambda some: torch.cat([starts[some], ends[some]]).to(trainer.dtype),
            trainer.share_generator(),
            ONE_PROCESS,
            steps=1,
        )
        walks_per_batch = counted(min(size, len(starts)), "short walk")
        trainer.train(
            self.network,
            batches,
            f"batches of {walks_per_batch}",
            may_collapse=_unrelated(starts, ends),
        )


def _unrelated(starts: Tensor, ends: Tensor) -> bool:
    """Whether walks forget where they began, as in a star. Equal outputs are then the best ones."""
    starts = starts[:_COMPARED_WALKS] - starts[:_COMPARED_WALKS].mean(0)
    return bool((starts * ends[:_COMPARED_WALKS]).sum() <= _MIN_CORRELATION * starts.square().sum())


class NeighborContrast(Learner[Tensor]):
    """An MLP that tells the end of a node's walk from the ends of other walks, by NT-Xent.

    A batch is the rows of some nodes, followed by the rows of their walks' ends. It reads no
    edges, so a step costs the same on any graph.
    """

    def __init__(self, inputs: int, hidden: int, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self.hidden = Linear(inputs, hidden, generator)
        self.output = Linear(hidden, width, generator)
        self.width, self.gain = width, inputs**0.5
        # Training is short, so the weights start small enough for it to outweigh them.
        self.hidden.weight.data *= 0.7
        self.output.weight.data *= 0.45

    def embed(self, batch: Tensor) -> Tensor:
        vectors: Tensor = self.output(self.hidden(batch * self.gain).relu())
        return vectors

    def loss(self, batch: Tensor, generator: torch.Generator) -> Tensor:
        # Use less dropout when there are few columns.
        rate = _DROPOUT * min(1, batch.shape[1] / 64)
        pairs, group = dropout(batch, rate, generator).unflatten(0, (2, -1)), step_group()
        if pairs.shape[1] % (_GROUP_SIZE * group.size) == 0:  # Each rank can take whole groups.
            pairs = pairs.tensor_split(group.size, 1)[group.rank]
        nodes, ends = self.embed(pairs.flatten(0, 1)).chunk(2)
        return nn.pair_loss(nodes, ends, _TEMPERATURE, _GROUP_SIZE)
