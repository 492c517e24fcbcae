"""Writing vector files. The extension picks the format."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from selfgraph.errors import InputError
from selfgraph.graph import Array, RowNumbers, as_text
from selfgraph.io.files import check_destination, replacing
from selfgraph.io.ids import escape_formulas
from selfgraph.memory import release
from selfgraph.wording import counted, listed

METADATA_KEY = "selfgraph"

_BLOCK = 2**22  # Numbers written at a time, so that a memory-mapped matrix is never loaded whole.


def check_vector_file(path: str | PathLike[str], ids: Array | None = None) -> None:
    """Refuse a path or ids that `write_vectors` would, before any time is spent on training."""
    kind = _format_of(path)
    if ids is not None:
        kind.check(path, _id_column(ids))


def write_vectors(
    path: str | PathLike[str],
    ids: Array,
    vectors: Array,
    metadata: Mapping[str, Any] | None = None,
) -> list[str]:
    """Write one row per id, whole or not at all, and return notes for the summary.

    Parquet and npz files keep `metadata`, as JSON. The text formats have no place for it.
    """
    kind, column = _format_of(path), _id_column(ids)
    kind.check(path, column)
    if vectors.ndim != 2 or len(vectors) != len(column):
        raise InputError(f"There are {counted(len(column), 'id')} for {vectors.shape} vectors.")
    column, escaped = (
        escape_formulas(column) if kind.spreadsheet and _is_text(column) else (column, 0)
    )
    numbering = {"row_numbers": True} if isinstance(ids, RowNumbers) else {}
    text = json.dumps({**(metadata or {}), **numbering}, default=_plain)
    with replacing(path) as file:
        notes = kind.write(file, _Rows(Path(path), column, vectors, text)) or []
    note = f"Put an apostrophe before {counted(escaped, 'id')} that a spreadsheet would run."
    return [*notes, note] if escaped else notes


def projector_ids(path: Path) -> Path:
    """The second of the projector's two files, which it calls the metadata."""
    return path.with_suffix(".metadata.tsv")


@dataclass(frozen=True, eq=False)
class _Rows:
    path: Path
    ids: pa.Array
    vectors: Array
    metadata: str

    def blocks(self) -> Iterator[tuple[pa.Array, Array]]:
        step = max(1, _BLOCK // self.vectors.shape[1])
        for start in range(0, max(1, len(self.ids)), step):
            rows = slice(start, start + step)
            yield self.ids[rows], np.ascontiguousarray(self.vectors[rows], np.float32)
            release(self.vectors)


def _write_parquet(file: BinaryIO, rows: _Rows) -> None:
    fields = {"id": rows.ids.type, "embedding": pa.list_(pa.float32(), rows.vectors.shape[1])}
    schema = pa.schema(fields, {METADATA_KEY: rows.metadata})
    # Floats neither repeat nor compress, so only the ids are worth the time.
    with pyarrow.parquet.ParquetWriter(
        file, schema, use_dictionary=False, write_statistics=["id"], compression={"id": "snappy"}
    ) as writer:
        for ids, block in rows.blocks():
            writer.write_table(pa.table([ids, _lists(block)], schema=schema))


def _write_npz(file: BinaryIO, rows: _Rows) -> None:
    ids = rows.ids.to_numpy(zero_copy_only=False)
    ids = ids.astype(str) if _is_text(rows.ids) else ids
    vectors = np.asarray(rows.vectors, np.float32)  # NumPy writes it in blocks.
    np.savez(file, ids=ids, vectors=vectors, selfgraph=rows.metadata, allow_pickle=False)


def _write_csv(file: BinaryIO, rows: _Rows) -> None:
    names = ["id", *(f"dim_{index}" for index in range(rows.vectors.shape[1]))]
    for number, (ids, block) in enumerate(rows.blocks()):
        options = pyarrow.csv.WriteOptions(include_header=not number)
        pyarrow.csv.write_csv(pa.table([ids, *block.T], names), file, options)


def _write_word2vec(file: BinaryIO, rows: _Rows) -> None:
    file.write(b"%d %d\n" % rows.vectors.shape)
    for ids, block in rows.blocks():
        _write_lines(file, pc.binary_join_element_wise(ids.cast("str"), _joined(block, " "), " "))


def _write_projector(file: BinaryIO, rows: _Rows) -> list[str]:
    for _, block in rows.blocks():
        _write_lines(file, _joined(block, "\t"))
    # The vectors are safe on disk before the ids take their name, so a full disk splits no pair.
    file.flush()
    os.fsync(file.fileno())
    with replacing(projector_ids(rows.path)) as labels:
        for ids, _ in rows.blocks():
            _write_lines(labels, ids.cast("str"))
    return [f"Wrote the ids to {projector_ids(rows.path)}, the projector's metadata file."]


@dataclass(frozen=True)
class _Format:
    write: Callable[[BinaryIO, _Rows], list[str] | None]
    unfit: str | None = None
    """A pattern for the ids that it cannot hold."""
    spreadsheet: bool = False

    def check(self, path: str | PathLike[str], ids: pa.Array) -> None:
        if self.unfit is None or not _is_text(ids):
            return
        if len(bad := ids.filter(pc.match_substring_regex(ids, self.unfit))):
            raise InputError(
                f"The format of {path} cannot hold the blanks or control characters of the "
                f"ids {listed(bad)}: write .parquet or .csv instead."
            )


_WORD2VEC = _Format(_write_word2vec, unfit=r"^$|[\pZ\pC]")
_FORMATS = {
    ".parquet": _Format(_write_parquet),
    ".csv": _Format(_write_csv, spreadsheet=True),
    ".npz": _Format(_write_npz, unfit=r"\x00$"),
    ".tsv": _Format(_write_projector, unfit=r"^\pZ*$|\p{Cc}", spreadsheet=True),
    **dict.fromkeys((".txt", ".vec", ".emb", ".w2v"), _WORD2VEC),
}


def _format_of(path: str | PathLike[str]) -> _Format:
    suffix = check_destination(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format of {path}: end it in {', '.join(_FORMATS)}.")
    if suffix == ".tsv":
        check_destination(projector_ids(Path(path)))
    return _FORMATS[suffix]


def _id_column(ids: Array) -> pa.Array:
    ids = np.asarray(ids)
    return pa.array(ids) if ids.dtype.kind in "iu" else as_text(ids).cast(pa.string())


def _is_text(ids: pa.Array) -> bool:
    return not pa.types.is_integer(ids.type)


def _plain(value: object) -> object:
    """A NumPy scalar as a number, and a user's module or random state as its class's name."""
    return value.item() if isinstance(value, np.generic) else type(value).__name__


def _lists(block: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(block.ravel(), block.shape[1])


def _joined(block: Array, separator: str) -> pa.Array:
    return pc.binary_join(_lists(block).cast(pa.list_(pa.string())), separator)


def _write_lines(file: BinaryIO, lines: pa.Array) -> None:
    ended = pc.binary_join_element_wise(lines, "", "\n")
    file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), "")[0].as_buffer())
