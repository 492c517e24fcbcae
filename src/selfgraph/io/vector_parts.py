"""Vectors as a folder of Parquet files, of which each rank writes one."""

import zlib
from pathlib import Path

from selfgraph.errors import InputError
from selfgraph.graph import Embeddings
from selfgraph.launch import launched_rank, launched_size

_HASHED_ROWS = 32
_PATTERN = "part-*-of-*.parquet"


def check_parts_folder(folder: Path) -> None:
    """Refuse a place that cannot hold parts, or that holds anything else."""
    if folder.suffix.lower() != ".parquet":
        raise InputError(f"Parts are Parquet files, so the name {folder} must end in .parquet.")
    if not folder.parent.is_dir():
        raise InputError(f"Cannot write {folder}: there is no folder {folder.parent}.")
    visible = (each for each in folder.glob("*") if not each.name.startswith("."))
    if folder.is_file() or not all(each.match(_PATTERN) for each in visible):
        raise InputError(f"Cannot write parts to {folder}: it exists, and holds something else.")


def own_part(folder: Path, embeddings: Embeddings) -> tuple[Path, Embeddings]:
    """This rank's file and rows. It removes the parts that another number of ranks wrote."""
    check_parts_folder(folder)
    rank, count = launched_rank() or 0, launched_size()
    if (size := len(embeddings.index)) < count:
        raise InputError(f"There are too few vectors for {count} parts: write one file.")
    rows = slice(size * rank // count, size * (rank + 1) // count)
    folder.mkdir(exist_ok=True)
    names = _names(folder, count)
    for stale in set(folder.glob(_PATTERN)) - {*names}:
        stale.unlink(missing_ok=True)
    # Refits and `apply` keep the space, so it cannot tell their parts from those of an earlier run.
    run = f"{size}-{zlib.crc32(embeddings.vectors[:: 1 + size // _HASHED_ROWS].tobytes()):08x}"
    metadata = embeddings.metadata | {"run": run}
    return names[rank], Embeddings(embeddings.index[rows], embeddings.vectors[rows], metadata)


def parts_in(folder: Path) -> list[Path]:
    """All the parts in order, or none if it is not a folder of them."""
    found = sorted(folder.glob(_PATTERN))
    if found and found != (names := _names(folder, int(found[0].stem.rpartition("-")[2]))):
        raise InputError(
            f"{folder} has {len(found)} parts, and not the {len(names)} of one run: "
            "copy each machine's parts into it."
        )
    return found


def _names(folder: Path, count: int) -> list[Path]:
    return [folder / f"part-{rank:05}-of-{count:05}.parquet" for rank in range(count)]
