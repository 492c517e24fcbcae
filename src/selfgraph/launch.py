"""What torchrun told this process. Unlike `parallel`, this does not import torch."""

import os


def launched_rank() -> int | None:
    """This process's rank, if it was started as one of several."""
    several = os.environ.get("WORLD_SIZE", "1") != "1" and "MASTER_ADDR" in os.environ
    return int(os.environ["RANK"]) if several and "RANK" in os.environ else None


def launched_size() -> int:
    """The number of processes, with this one."""
    return 1 if launched_rank() is None else int(os.environ["WORLD_SIZE"])
