"""What torchrun tells a process. It is apart from `parallel`, so that asking loads no torch."""

import os


def launched_rank() -> int | None:
    """This process's rank, if it was started as one of several."""
    several = os.environ.get("WORLD_SIZE", "1") != "1" and "MASTER_ADDR" in os.environ
    return int(os.environ["RANK"]) if several and "RANK" in os.environ else None
