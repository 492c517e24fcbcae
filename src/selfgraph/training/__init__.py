"""The one training loop, what it runs on, and what it asks of a method."""

from selfgraph.training.batch import Batch
from selfgraph.training.batching import infer, training_batches
from selfgraph.training.hardware import choose_device, choose_precision, reuse_memory
from selfgraph.training.loop import Callback, Plan, train
from selfgraph.training.method import EncoderMethod, Method
from selfgraph.training.progress import progress_bar

__all__ = [
    "Batch",
    "Callback",
    "EncoderMethod",
    "Method",
    "Plan",
    "choose_device",
    "choose_precision",
    "infer",
    "progress_bar",
    "reuse_memory",
    "train",
    "training_batches",
]
