"""Work that is too large for the budget: it is done in blocks of rows, and goes to files.

Outside a `memory_limit`, or if the work is small, there is one block and nothing is written. The
files have no names, so they vanish with the process, and what is mapped from them is read-only.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import finalize

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.arrays import Array, Features
from selfgraph.memory import current_limit, mapped_input, mapping_of, release

ROW_BYTES = 64
"""What a few passes of NumPy or Arrow take for each row, with their input and their result."""
_BLOCK_SHARE = 1 / 4  # Of the budget.
_BATCH_BYTES = 2**25


def block_rows(row_bytes: float = ROW_BYTES) -> int:
    """How many rows to work on at once, if each takes this much memory."""
    return max(1, int(current_limit() * _BLOCK_SHARE / max(1, row_bytes)))


def is_large(count: int, row_bytes: float = ROW_BYTES) -> bool:
    return count > block_rows(row_bytes)


def blocks(count: int, row_bytes: float = ROW_BYTES) -> Iterator[slice]:
    return slices(count, block_rows(row_bytes))


def slices(count: int, step: int) -> Iterator[slice]:
    """At least one. If there are several, mapped pages are released after each."""
    for start in range(0, count or 1, step):
        yield slice(start, min(start + step, count))
        if count > step:
            release()


def size_of(frame: pd.DataFrame) -> int:
    """About its bytes, with eight for each of NumPy's cells, whose columns may be very many."""
    others = [place for place, kind in enumerate(frame.dtypes) if not isinstance(kind, np.dtype)]
    sizes = (frame.iloc[:, place].nbytes for place in others)
    return 8 * len(frame) * (frame.shape[1] - len(others)) + sum(sizes)


def feature_bytes(by_type: Mapping[Any, Features]) -> int:
    """About the bytes of each type's table or matrix, with eight for each stored number."""
    return sum(size_of(f) if isinstance(f, pd.DataFrame) else 8 * f.size for f in by_type.values())


class Spool:
    """An array that grows in a file. What is written there takes none of the process's memory."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.close = finalize(self, self.file.close)
        self.dtype = np.dtype(np.uint8)

    def append(self, values: Array) -> None:
        self.dtype = values.dtype
        with _naming_the_folder():
            self.file.write(np.ascontiguousarray(values).ravel().view(np.uint8).data)

    def finish(self) -> Array:
        with _naming_the_folder():
            self.file.flush()
        size = self.file.tell()
        array = mapped_input(np.memmap(self.file, self.dtype, "r")) if size else np.empty(0)
        self.close()
        return np.asarray(array, self.dtype)


def spooled(parts: Iterable[Array]) -> Array:
    """The parts end to end, in a file."""
    spool = Spool()
    for part in parts:
        spool.append(part)
    return spool.finish()


def by_blocks(count: int, compute: Callable[[slice], Array]) -> Array:
    """What `compute` gives for all rows."""
    return spooled(map(compute, blocks(count))) if is_large(count) else compute(slice(0, count))


def filtered(array: Array, kept: Array, step: int) -> Array:
    """`array[kept]`, which is in a file if there are more than `step` rows to go through."""
    if len(array) <= step:
        return np.asarray(array[kept])
    return spooled(array[rows][kept[rows]] for rows in slices(len(array), step))


def take_rows(frame: pd.DataFrame, rows: Array) -> pd.DataFrame:
    """Rows from all over a mapped column map all of it, so a few columns are read at a time."""
    step = 1 + _BATCH_BYTES // (8 * len(frame) + 1)
    parts = [frame.iloc[:, columns].take(rows) for columns in slices(frame.shape[1], step)]
    return parts[0] if len(parts) == 1 else pd.concat(parts, axis=1)


def spooled_table(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    spool = Spool()
    with _naming_the_folder(), pa.ipc.new_stream(spool.file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
            release()
    return pa.ipc.open_stream(pa.py_buffer(spool.finish())).read_all()


def spilled_array(array: Array) -> Array:
    """The same values in a file, unless they are in one already or are objects."""
    if array.dtype.kind == "O" or mapping_of(array) is not None:
        return array
    if array.ndim == 2 and not array.flags.c_contiguous and array.flags.f_contiguous:
        return spilled_array(array.T).T
    step = 1 + _BATCH_BYTES * len(array) // max(1, array.nbytes)
    return spooled(array[rows] for rows in slices(len(array), step)).reshape(array.shape)


def spilled_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """The same frame, with its floats and its Arrow columns in files."""
    floats: dict[np.dtype, list[Any]] = {}
    arrow, others = list[Any](), list[Any]()
    for name, kind in frame.dtypes.items():
        if isinstance(kind, np.dtype) and kind.kind == "f":
            floats.setdefault(kind, []).append(name)
        else:
            (arrow if getattr(kind, "storage", None) == "pyarrow" else others).append(name)
    parts = [frame[others]]
    for names in floats.values():
        matrix = spilled_array(frame[names].to_numpy())
        parts.append(pd.DataFrame(matrix, frame.index, names, copy=False))
    if arrow:
        table = pa.table({name: pa.array(frame[name]) for name in arrow})
        table = spooled_table(table.to_batches(), table.schema)
        columns: dict[Any, Any] = {n: frame[n].dtype.__from_arrow__(table[n]) for n in arrow}
        parts.append(pd.DataFrame(columns, frame.index, copy=False))
    return pd.concat(parts, axis=1)[frame.columns]


@contextmanager
def _naming_the_folder() -> Iterator[None]:
    """So that the message says which disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error
