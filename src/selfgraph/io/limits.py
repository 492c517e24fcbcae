"""Sizes far above real use, past which an input is refused before it fills the memory."""

from pathlib import Path

from selfgraph.errors import InputError

# An undirected edge is stored both ways, and its place must fit 32 bits.
MOST = {"nodes": 2 * 10**8, "edges": 10**9, "rows": 10**9, "columns": 10**5, "features": 10**7}

FREE_BYTES = 2**30
"""Any file may unpack to this much; beyond it, to `MOST_RATIO` times its own size."""
MOST_RATIO = 500
MOST_BYTES = 2**36


def check_size(title: object, **counts: int) -> None:
    for what, count in counts.items():
        if count > MOST[what]:
            raise InputError(f"{title} has {count:,} {what}, but the limit is {MOST[what]:,}.")


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a file that takes, or says that it takes, `size` bytes once it is read."""
    most = min(max(FREE_BYTES, MOST_RATIO * path.stat().st_size), MOST_BYTES)
    if size > most:
        raise InputError(f"{path} unpacks to over {most:,} bytes, the limit for its size.")


def check_declared(path: Path, nodes: int, edges: int) -> None:
    """Refuse the counts in a header, which a few bytes can make as large as they like."""
    check_size(path, nodes=nodes, edges=edges)
    check_unpacked(path, 64 * nodes + 16 * edges)
