"""The training loop, its batches, inference, and the base classes of a method's networks."""

from selfgraph.training.batch import Batch
from selfgraph.training.batching import MiniBatches, training_batches
from selfgraph.training.checkpoint import Checkpoint
from selfgraph.training.encoded import EncodedGraph
from selfgraph.training.hardware import choose_device, choose_precision
from selfgraph.training.health import Health
from selfgraph.training.inference import infer
from selfgraph.training.loop import Callback, Plan, train
from selfgraph.training.method import EncoderMethod, Learner, Method
from selfgraph.training.sampled import BatchSampler
from selfgraph.training.strategy import (
    Strategy,
    StrategyChoice,
    choose_strategy,
)
from selfgraph.training.trainer import Trainer

__all__ = [
    "Batch",
    "BatchSampler",
    "Callback",
    "Checkpoint",
    "EncodedGraph",
    "EncoderMethod",
    "Health",
    "Learner",
    "Method",
    "MiniBatches",
    "Plan",
    "Strategy",
    "StrategyChoice",
    "Trainer",
    "choose_device",
    "choose_precision",
    "choose_strategy",
    "infer",
    "train",
    "training_batches",
]
