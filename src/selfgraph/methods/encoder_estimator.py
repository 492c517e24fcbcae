"""The estimator of a method that trains graph encoders, as all three papers do."""

from dataclasses import dataclass

from selfgraph.methods import settings
from selfgraph.methods.encoders import EncoderChoice
from selfgraph.methods.estimator import Estimator, Vectors
from selfgraph.methods.task import Task
from selfgraph.training import (
    Job,
    Method,
    Run,
    StrategyChoice,
    choose_strategy,
    infer,
    training_batches,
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
        beforehand, or some nodes and sampled neighbours. "auto" goes by its size and `memory`.
    batch_size : int or None
        Graphs a step for a collection, where None is 64. For one graph, nodes a step with sampled
        neighbours, where None leaves it to `strategy`.
    weight_decay : float
    """

    encoder: EncoderChoice = "gcn"
    layers: settings.OptionalSize = None
    strategy: StrategyChoice = "auto"
    batch_size: settings.OptionalSize = None
    weight_decay: settings.Amount = 0.0

    def samples(self, task: Task) -> bool:
        """Whether the settings ask for steps on a sample of one graph."""
        implied = self.strategy == "auto" and self.batch_size is not None
        return (implied or self.strategy == "sampled") and not task.collection

    def vectors(self, method: Method, task: Task, job: Job, run: Run | None = None) -> Vectors:
        if run is not None:
            how = choose_strategy(
                method, job, run.dtype, self.strategy, self.batch_size, task.collection
            )
            run.train(method, training_batches(method, job, how, run.dtype, run.generator), how)
        return infer(method, job, calibrate=run is not None)
