"""The one training loop, what it runs on, and what it asks of a method."""

from selfgraph.training.hardware import choose_device, choose_precision, reuse_memory
from selfgraph.training.loop import Callback, Plan, train
from selfgraph.training.method import Batch, Method
from selfgraph.training.progress import progress_bar

__all__ = [
    "Batch",
    "Callback",
    "Method",
    "Plan",
    "choose_device",
    "choose_precision",
    "progress_bar",
    "reuse_memory",
    "train",
]
