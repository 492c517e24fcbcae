"""Sizes past which an input is refused before it fills the memory."""

from pathlib import Path

from selfgraph.errors import InputError
from selfgraph.memory import require

# An undirected edge is stored both ways, and its place must fit 32 bits.
MOST = {"nodes": 2 * 10**8, "edges": 10**9, "rows": 10**9, "columns": 10**5, "features": 10**7}

FREE_BYTES = 2**30
"""Any file may unpack to this much; beyond it, to `MOST_RATIO` times its own size."""
MOST_RATIO = 500
MOST_BYTES = 2**36

# The memory that parsing takes for each byte of a format. Measured on graphs without attributes.
_BYTES_PER_BYTE = {
    **dict.fromkeys((".adjlist", ".sif", ".gexf", ".graphml"), 28),
    **dict.fromkeys((".gml", ".json", ".sdf", ".sd", ".xlsx", ".xlsm"), 20),
    **dict.fromkeys((".jsonl", ".ndjson"), 14),
    **dict.fromkeys((".feather", ".arrow", ".mtx"), 4),
    ".net": 60,
}


def check_size(title: object, **counts: int) -> None:
    for what, count in counts.items():
        if count > MOST[what]:
            raise InputError(f"{title} has {count:,} {what}, but the limit is {MOST[what]:,}.")


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a file that takes, or says that it takes, `size` bytes once it is read."""
    most = min(max(FREE_BYTES, MOST_RATIO * path.stat().st_size), MOST_BYTES)
    if size > most:
        raise InputError(f"{path} unpacks to over {most:,} bytes, the limit for its size.")


def check_parsing(kind: str, size: int) -> None:
    """Refuse `size` bytes of a format that is parsed whole, if that is over the budget."""
    require(size * _BYTES_PER_BYTE.get(kind, 2))


def check_declared(path: Path, nodes: int, edges: int) -> None:
    """Refuse the counts in a header, which a few bytes can make as large as they like."""
    check_size(path, nodes=nodes, edges=edges)
    check_unpacked(path, size := 64 * nodes + 16 * edges)
    require(size)
