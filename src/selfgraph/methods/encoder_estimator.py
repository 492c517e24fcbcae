"""The estimator of a method that trains graph encoders, as all three papers do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import torch

from selfgraph import nn
from selfgraph.features import FeatureSet
from selfgraph.methods import settings
from selfgraph.methods.estimator import Estimator, Vectors
from selfgraph.methods.task import Task
from selfgraph.training import (
    EncodedGraph,
    Method,
    Plan,
    StrategyChoice,
    Trainer,
    choose_strategy,
    infer,
    training_batches,
)
from selfgraph.wording import listed

_ENCODERS = {"mean-pool": nn.mean_pool, "dense-skip": nn.dense_skip, "gat": nn.gat}
_ENCODER_RULE = settings.Rule(
    f"one of {listed(['gcn', *_ENCODERS])}, or a PyTorch module",
    lambda value: isinstance(value, torch.nn.Module) or value in ("gcn", *_ENCODERS),
)


@dataclass(kw_only=True, eq=False, repr=False)
class EncoderEstimator(Estimator[Method]):
    """Takes the parameters of `Estimator`, and:

    Parameters
    ----------
    encoder : {"gcn", "mean-pool", "dense-skip", "gat"} or torch.nn.Module
        A module is copied and called as `module(x, edge_index)`; its width replaces `dim`.
    layers : int or None
        The encoder's depth. None is the depth in the paper.
    strategy : {"auto", "whole", "rows", "sampled"}
        What a step on one graph reads: all of it, some rows of features that were propagated
        beforehand, or some nodes and sampled neighbours. "auto" goes by its size.
    batch_size : int or None
        Graphs a step for a collection, where None is 64. For one graph, nodes a step with sampled
        neighbours, where None leaves it to `strategy`.
    weight_decay : float
    """

    fixed_settings: ClassVar[tuple[str, ...]] = (*Estimator.fixed_settings, "encoder", "layers")

    encoder: Annotated[str | torch.nn.Module, _ENCODER_RULE] = "gcn"
    layers: settings.OptionalSize = None
    strategy: StrategyChoice = "auto"
    batch_size: settings.OptionalSize = None
    weight_decay: settings.Amount = 0.0

    def gcn(self, task: Task, generator: torch.Generator) -> nn.Encoder:
        """What `encoder="gcn"` means. Each paper has its own."""
        return nn.gcn([task.n_features] + [self.dim] * (self.layers or 2), generator)

    def make_encoder(self, task: Task, generator: torch.Generator) -> nn.Encoder:
        """The encoder that the settings choose."""
        if isinstance(self.encoder, torch.nn.Module):
            return nn.Foreign(self.encoder, task.n_features, self.layers, generator)
        if self.encoder == "gcn":
            return self.gcn(task, generator)
        too_narrow = self.encoder == "mean-pool" and self.dim < 2
        settings.refuse({"`encoder='mean-pool'` needs a `dim=` of 2 or more": too_narrow})
        return _ENCODERS[self.encoder](task.n_features, self.dim, self.layers or 3, generator)

    def plan(self, epochs: int) -> Plan:
        return Plan(epochs, self.learning_rate, self.weight_decay)

    def fanouts(
        self, task: Task, neighbors: int | Sequence[int] | None, usual: Sequence[int]
    ) -> tuple[int, ...]:
        """How many neighbours each hop draws: `neighbors`, or else `usual`, one for each layer."""
        given = neighbors if isinstance(neighbors, Sequence) else [neighbors] * len(usual)
        sampled, depth = self.samples(task), len(usual)
        settings.refuse(
            {
                "`neighbors=` applies only to one graph, with a `batch_size=` or sampling": (
                    bool(neighbors) and not sampled
                ),
                f"`neighbors=` needs one count for each of {depth} layers": len(given) != depth,
            }
        )
        return tuple(count or default for count, default in zip(given, usual, strict=True))

    def samples(self, task: Task) -> bool:
        """Whether the settings ask for steps on a sample of one graph."""
        implied = self.strategy == "auto" and self.batch_size is not None
        return (implied or self.strategy == "sampled") and not task.collection

    def fit_embed(
        self,
        method: Method,
        features: FeatureSet,
        encoded: EncodedGraph,
        task: Task,
        trainer: Trainer,
    ) -> Vectors:
        dtype = trainer.dtype
        how = choose_strategy(
            method, encoded, dtype, self.strategy, self.batch_size, task.collection
        )
        trainer.train(method, training_batches(method, encoded, how, dtype, trainer.generator), how)
        return infer(method, encoded, calibrate=True)

    def embed(self, method: Method, features: FeatureSet, encoded: EncodedGraph) -> Vectors:
        return infer(method, encoded)
