"""The execution context, which an estimator makes for each `fit` or `transform` and passes down."""

from dataclasses import dataclass

import torch

from selfgraph.parallel.group import ONE_PROCESS, ProcessGroup


@dataclass(frozen=True)
class Context:
    device: torch.device
    budget: int
    """Bytes of host memory for each rank. It may set block sizes, but never changes the model."""
    group: ProcessGroup = ONE_PROCESS
    device_budget: int = 0
    """Bytes of a GPU's memory for each rank. With none, matrices are stored on the host."""
