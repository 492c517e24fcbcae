"""The base classes of what the loop trains."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import torch
from torch import Tensor, nn

from selfgraph.nn import Encoder, Stack, drop_edges, mask_features
from selfgraph.sparse import DEGREE_POWERS, NodeFeatures, Operator, Series
from selfgraph.training.batch import Batch
from selfgraph.training.sampled import BatchSampler


class Learner[AnyBatch](nn.Module, ABC):
    """A module with a loss and an embedding, for batches of any type."""

    width: int
    """The width of its vectors."""

    @abstractmethod
    def loss(self, batch: AnyBatch, generator: torch.Generator) -> Tensor: ...

    @abstractmethod
    def embed(self, batch: AnyBatch) -> Tensor:
        """A vector for each node."""


class Method(Learner[Batch]):
    """A learner made of graph encoders, one for each of its views."""

    fanouts: tuple[int, ...] = ()
    """How many neighbours each hop of a sample draws. Without them it trains on whole graphs."""
    max_seed_nodes = 4096
    """The most nodes to sample around in a step, unless `batch_size` is set."""
    row_steps = 1
    """The steps in an epoch with the `rows` strategy, if the graph is large."""
    samples_views = False
    """Whether a sample is some nodes' part of the whole graph's views, and not `sample`'s."""
    separable_views = False
    """Whether a graph's part of each view is the same in any batch, and is worth building once."""
    propagates_once = False
    """Whether its loss reads the graph only through each view's product with the features."""

    @property
    def branches(self) -> list[Encoder]:
        """The encoders that make the vectors, each with a view of its own."""
        return [module for module in self.modules() if isinstance(module, Encoder)]

    @property
    def is_layered(self) -> bool:
        """Whether its encoders can run layer by layer. A user's own module cannot."""
        return all(isinstance(encoder, Stack) for encoder in self.branches)

    @property
    def total_width(self) -> int:
        """The sum of all its layers' widths, for estimating memory."""
        return sum(sum(part.widths) for part in self.modules() if isinstance(part, Encoder))

    def views(self, batch: Batch) -> tuple[Operator, ...]:
        """The operators that stay the same at every step, and so are built once a batch."""
        return tuple(encoder.view(batch.adjacency) for encoder in self.branches)

    def series(self) -> list[Series | None]:
        """Each view as a sum over walks, if it is one."""
        if type(self).views is not Method.views:
            return [None for _ in self.branches]
        return [Series(encoder.view, (0, 1)) for encoder in self.branches]

    def local_series(self) -> list[Series] | None:
        """The same, if all are weighted by degrees alone, so that none needs the whole graph."""
        found = [each for each in self.series() if each and each.step in DEGREE_POWERS]
        return found if self.is_layered and len(found) == len(self.branches) else None

    def join(self, outputs: Iterable[Tensor]) -> Tensor:
        """The nodes' vectors, from what each encoder gives for them."""
        return reduce(torch.add, outputs)

    def embed(self, batch: Batch) -> Tensor:
        sides = zip(self.branches, batch.views, strict=True)
        return self.join(encoder(batch.features, view) for encoder, view in sides)

    def embed_graphs(self, batch: Batch) -> Tensor:
        """A vector for each graph."""
        return batch.graphs.sum(self.embed(batch))

    def sample(self, sampler: BatchSampler, nodes: Tensor, generator: torch.Generator) -> Batch:
        """The batch with which to train on some nodes of a large graph."""
        return sampler.neighbors(nodes, self.fanouts, generator)

    def prepare(self, batch: Batch) -> Batch:
        """The batch with this method's views, unless it has them already."""
        return batch if batch.views else replace(batch, views=self.views(batch))


class EncoderMethod(Method):
    """A method whose vectors are one encoder's. By default it samples ten neighbours a hop."""

    def __init__(self, encoder: Encoder, fanouts: tuple[int, ...] | None = None) -> None:
        super().__init__()
        self.encoder, self.width = encoder, encoder.widths[-1]
        self.fanouts = (10,) * encoder.depth if fanouts is None else fanouts

    @property
    def branches(self) -> list[Encoder]:
        return [self.encoder]  # Any other, such as a teacher, serves only the loss.

    def random_view(
        self, batch: Batch, feature_mask: float, edge_drop: float, generator: torch.Generator
    ) -> tuple[NodeFeatures, Operator]:
        """The encoder's input, after zeroing feature columns and dropping edges at these rates."""
        features, (view,) = mask_features(batch.features, feature_mask, generator), batch.views
        if edge_drop:
            view = self.encoder.view(drop_edges(batch.adjacency, edge_drop, generator))
        return features, view
