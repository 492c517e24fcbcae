"""One array, sparse matrix or frame of a prepared graph, in files that are mapped and not read."""

import io
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from selfgraph.io.files import replacing
from selfgraph.memory import mapped_input, release
from selfgraph.spill import slices

_CSR = ("data", "indices", "indptr")
_WRITTEN_AT_ONCE = 2**24


def write_part(stem: Path, value: Any) -> dict[str, Any]:
    """It gives what `read_part` must be told."""
    if isinstance(value, sparse.csr_array):
        for name in _CSR:
            write_part(stem.with_name(f"{stem.name}-{name}"), getattr(value, name))
        return {"kind": "sparse", "shape": value.shape}
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        with replacing(stem.with_suffix(".npy")) as file:
            np.save(_Releasing(file), value, allow_pickle=False)
        return {"kind": "array", "shape": value.shape}
    frame = pd.DataFrame(value)
    table = pa.table({str(name): _arrow(column) for name, column in frame.items()})
    with (
        replacing(stem.with_suffix(".arrow")) as file,
        pa.ipc.new_file(_Releasing(file), table.schema) as writer,
    ):
        writer.write_table(table)
    return {"kind": "objects" if isinstance(value, np.ndarray) else "frame", "shape": value.shape}


class _Releasing(io.RawIOBase):
    """Mapped arrays need not stay in memory once they are written."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        content = np.frombuffer(data, np.uint8)
        for rows in slices(len(content), _WRITTEN_AT_ONCE):
            self.file.write(content[rows].data)
        release()
        return len(content)


def _arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        return pa.array(column.to_numpy())  # NaN stays a value, so that it is read without a copy.
    try:
        return pa.array(column)
    except pa.ArrowInvalid, pa.ArrowTypeError:  # Values of several types.
        return pa.array(column.astype(object).map(str, na_action="ignore"))


def read_part(stem: Path, kind: str, shape: list[int]) -> Any:
    if kind == "sparse":
        parts = (read_part(stem.with_name(f"{stem.name}-{name}"), "array", []) for name in _CSR)
        return sparse.csr_array(tuple(parts), (shape[0], shape[1]))
    if kind == "array":
        return mapped_input(np.load(stem.with_suffix(".npy"), mmap_mode="r"))
    content = mapped_input(np.memmap(stem.with_suffix(".arrow"), mode="r"))
    table = pa.ipc.open_file(pa.py_buffer(content)).read_all()
    frame = table.to_pandas(
        split_blocks=True,
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_nested(kind) else None,
    )
    return frame if kind == "frame" else frame.to_numpy(object).reshape(shape)
