"""Where work runs: the device, the memory budget and the processes that share the work."""

from selfgraph.parallel import collectives
from selfgraph.parallel.context import Context
from selfgraph.parallel.group import ONE_PROCESS, ProcessGroup, current_group, together
from selfgraph.parallel.partition import Partition

__all__ = [
    "ONE_PROCESS",
    "Context",
    "Partition",
    "ProcessGroup",
    "collectives",
    "current_group",
    "together",
]
