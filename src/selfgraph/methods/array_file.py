"""A safetensors file whose large arrays pass through memory in chunks.

The library holds whole files and arrays, and a large graph's positions may be over the budget.
"""

import json
from os import PathLike
from pathlib import Path

import numpy as np
from safetensors import safe_open

from selfgraph.graph import Array
from selfgraph.io import replacing
from selfgraph.memory import row_chunks
from selfgraph.spill import spooled

_MAX_LOADED_BYTES = 2**26
_LENGTH_BYTES = 8  # The file starts with its header's length.


def write_arrays(
    path: str | PathLike[str], arrays: dict[str, Array], metadata: dict[str, str]
) -> None:
    # With the widest types first, every array is aligned.
    ordered = sorted(arrays.items(), key=lambda pair: (-pair[1].itemsize, pair[0]))
    header: dict[str, object] = {"__metadata__": metadata}
    end = 0
    for name, array in ordered:
        kind = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        offsets = end, (end := end + array.nbytes)
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with replacing(path) as file:
        file.write(len(text).to_bytes(_LENGTH_BYTES, "little") + text)
        for _, array in ordered:
            file.writelines(rows.tobytes() for rows in row_chunks(np.atleast_1d(array)))


def read_arrays(path: Path) -> dict[str, Array]:
    """A large array is copied to a temporary file, and is mapped."""
    with safe_open(path, framework="numpy") as file, path.open("rb") as raw:
        length = int.from_bytes(raw.read(_LENGTH_BYTES), "little")
        header = json.loads(raw.read(length))

        def read(name: str) -> Array:
            start, end = header[name]["data_offsets"]
            if end - start <= _MAX_LOADED_BYTES:
                return np.asarray(file.get_tensor(name))
            content = np.memmap(raw, np.uint8, "r", _LENGTH_BYTES + length + start, end - start)
            dtype = file.get_slice(name)[:1].dtype
            return np.reshape(spooled(row_chunks(content)).view(dtype), header[name]["shape"])

        return {name: read(name) for name in file.keys()}  # noqa: SIM118
