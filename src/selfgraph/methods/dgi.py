"""Deep Graph Infomax (Veličković et al., ICLR 2019)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor

from selfgraph import nn
from selfgraph.methods import settings
from selfgraph.methods.encoder_estimator import EncoderEstimator
from selfgraph.methods.task import Task
from selfgraph.nn.activation import allow_low_rank_grad
from selfgraph.training import Batch, BatchSampler, EncoderMethod, Method, Plan

type Corruption = Literal["shuffle", "edges", "both", "graph"]


class DGIMethod(EncoderMethod):
    """Tell a graph's nodes from those of a corrupted graph, given a summary of the real one."""

    def __init__(
        self,
        encoder: nn.Encoder,
        fanouts: tuple[int, ...],
        corruption: Corruption,
        rate: float | None,
        generator: torch.Generator,
    ) -> None:
        super().__init__(encoder, fanouts if corruption == "shuffle" else ())
        self.propagates_once = corruption == "shuffle" and encoder.propagates_once
        self.discriminator = nn.Discriminator(self.width, generator)
        self.corruption, self.rate = corruption, rate

    def loss(self, batch: Batch, generator: torch.Generator) -> Tensor:
        graphs, real, (view,) = batch.graphs, batch.features, batch.views
        owners = graphs.global_indices[graphs.owners]
        fake, fake_view, negative_of = real, view, owners
        if self.corruption in ("shuffle", "both"):
            real, fake = real.with_shuffled(
                nn.random_order(real.shape[0], generator, batch.patches)
            )
        if self.corruption in ("edges", "both"):
            fake_view = self.encoder.view(
                nn.flip_edges(batch.adjacency, graphs, self.rate, generator)
            )
        if self.corruption == "graph":
            # Each graph is the negative of the next one in its batch, which was drawn at random.
            fake = nn.drop_features(real, 0.5 if self.rate is None else self.rate, generator)
            negative_of = (negative_of + 1) % graphs.global_count
        clean = allow_low_rank_grad(self.encoder(real, view, generator))
        summaries = graphs.all_gather(graphs.mean(clean).sigmoid())

        def encodings() -> Iterator[Tensor]:  # Each is scored while it is still in the cache.
            yield clean
            yield allow_low_rank_grad(self.encoder(fake, fake_view, generator))

        scores = self.discriminator(encodings(), summaries)
        return nn.infomax_loss(
            *scores.gather(1, torch.cat([owners, negative_of])[:, None]).chunk(2)
        )

    def sample(self, sampler: BatchSampler, nodes: Tensor, generator: torch.Generator) -> Batch:
        return sampler.patches(nodes, self.fanouts, generator)


@dataclass(kw_only=True, eq=False, repr=False)
class DGI(EncoderEstimator):
    """Deep Graph Infomax. Its GCN has one layer; a graph's vector is the sum of its nodes'.

    Takes the parameters of `EncoderEstimator`, and:

    Parameters
    ----------
    corruption : {"shuffle", "edges", "both", "graph"}
        Shuffle the features' rows, flip entries of the adjacency, do both, or take another graph
        of the collection with dropout on its features.
    corruption_rate : float or None
        The probability of a flip, where None is about one over the number of nodes; or of a
        feature's dropout, where None is 0.5.
    neighbors : int, one int per layer, or None
        When sampling one graph, how many neighbours each hop of a patch draws. None is 10,
        and 25 for the last hop.
    patience : int or None
        Stop after this many epochs without a new lowest loss, and keep the best weights.

    Examples
    --------
    >>> from selfgraph import Graph
    >>> path = Graph([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
    >>> DGI(dim=8, epochs=5, random_state=0).fit_transform(path).shape
    (3, 8)
    """

    name: ClassVar[str] = "dgi"

    corruption: Corruption = "shuffle"
    corruption_rate: settings.OptionalRate = None
    neighbors: settings.Fanouts = None
    patience: settings.OptionalSize = 20

    def gcn(self, task: Task, generator: torch.Generator) -> nn.Encoder:
        widths = [task.n_features] + [self.dim] * (self.layers or 1)
        return nn.gcn(widths, generator, mirrored=not task.collection)

    def build(self, task: Task, generator: torch.Generator) -> Method:
        kind, sampled = self.corruption, self.samples(task)
        settings.refuse(
            {
                "`corruption='graph'` needs a collection, and a `batch_size=` of 2 or more": (
                    kind == "graph" and not task.has_other_graphs(self.batch_size)
                ),
                f"`corruption={kind!r}` needs whole graphs, not a `batch_size=` or sampling": (
                    kind in ("edges", "both") and sampled
                ),
                "`corruption='shuffle'` has no `corruption_rate=`": (
                    kind == "shuffle" and self.corruption_rate is not None
                ),
            }
        )
        encoder = self.make_encoder(task, generator)
        usual = [10] * (encoder.depth - 1) + [25] * (encoder.depth > 0)
        fanouts = self.fanouts(task, self.neighbors, usual)
        return DGIMethod(encoder, fanouts, kind, self.corruption_rate, generator)

    def plan(self, epochs: int) -> Plan:
        return Plan(epochs, self.learning_rate, self.weight_decay, patience=self.patience)
