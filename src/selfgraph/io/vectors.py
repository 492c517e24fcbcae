"""Vector files. The extension picks the format."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.files import check_destination, replacing
from selfgraph.io.ids import escape_formulas
from selfgraph.wording import counted


def check_vector_file(path: str | PathLike[str]) -> None:
    """Refuse a path that `write_vectors` would, before any time is spent on training."""
    if check_destination(path).suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell the format of {path}: end it in {' or '.join(_WRITERS)}.")


def write_vectors(path: str | PathLike[str], ids: Array, vectors: Array) -> list[str]:
    """Write one row per id, whole or not at all, and return notes for the summary."""
    check_vector_file(path)
    column = pa.array(ids if ids.dtype.kind in "iu" else [str(node) for node in ids])
    with replacing(path) as file:
        return _WRITERS[Path(path).suffix.lower()](file, column, vectors)


def _write_parquet(file: BinaryIO, ids: pa.Array, vectors: Array) -> list[str]:
    embedding = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    # Floats neither repeat nor compress, so only the ids are worth the time.
    pyarrow.parquet.write_table(
        pa.table({"id": ids, "embedding": embedding}),
        file,
        use_dictionary=False,
        write_statistics=["id"],
        compression={"id": "snappy"},
    )
    return []


def _write_csv(file: BinaryIO, ids: pa.Array, vectors: Array) -> list[str]:
    ids, escaped = escape_formulas(ids) if pa.types.is_string(ids.type) else (ids, 0)
    columns = {f"dim_{index}": column for index, column in enumerate(vectors.T)}
    pyarrow.csv.write_csv(pa.table({"id": ids, **columns}), file)
    note = f"Put an apostrophe before {counted(escaped, 'id')} that a spreadsheet would run."
    return [note] if escaped else []


_WRITERS: dict[str, Callable[[BinaryIO, pa.Array, Array], list[str]]] = {
    ".parquet": _write_parquet,
    ".csv": _write_csv,
}
