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

from selfgraph.cells.formulas import escape_formulas
from selfgraph.cells.ids import spelled
from selfgraph.errors import InputError
from selfgraph.graph import Array, Embeddings
from selfgraph.index import NodeIndex
from selfgraph.io.files import check_destination, replacing
from selfgraph.io.vector_parts import own_part
from selfgraph.memory import release
from selfgraph.wording import counted, listed

METADATA_KEY = "selfgraph"

_MAX_PADDING = 2**26  # Bytes. NumPy pads every id to the length of the longest.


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
    *,
    parts: bool = False,
) -> list[str]:
    """Write one row per id, whole or not at all, and return notes for the summary.

    Parquet and npz files keep `metadata`, as JSON. The text formats have no place for it.
    With `parts`, the path is a folder in which each of torchrun's ranks writes one Parquet file.
    """
    index = ids if isinstance(ids, NodeIndex) else NodeIndex(np.asarray(ids))
    return write_embeddings(path, Embeddings(index, vectors, dict(metadata or {})), parts=parts)


def write_embeddings(
    path: str | PathLike[str],
    embeddings: Embeddings,
    block_values: int = 2**22,
    parts: bool = False,
) -> list[str]:
    """It writes `block_values` numbers at a time, so that a mapped matrix is never loaded whole."""
    if parts:
        path, embeddings = own_part(Path(path).expanduser(), embeddings)
    index, kind, ids = embeddings.index, _format_of(path), _id_column(embeddings.ids)
    kind.check(path, ids)
    ids, escaped = escape_formulas(ids) if kind.spreadsheet and _is_text(ids) else (ids, 0)
    types = None if index.types is None else pa.array(index.types).cast(pa.string())
    text = json.dumps(embeddings.description(), default=_plain)
    with replacing(path) as file:
        rows = _Contents(Path(path), ids, types, embeddings.vectors, text, block_values)
        notes = kind.write(file, rows) or []
    note = f"Put an apostrophe before {counted(escaped, 'id')} that a spreadsheet would run."
    return [*notes, note] if escaped else notes


def files_of(path: Path) -> list[Path]:
    """All the files that hold the vectors at this path."""
    return [path, projector_ids(path)] if path.suffix.lower() == ".tsv" else [path]


def projector_ids(path: Path) -> Path:
    """The second of the projector's two files, which it calls the metadata."""
    return path.with_suffix(".metadata.tsv")


@dataclass(frozen=True, eq=False)
class _Contents:
    path: Path
    ids: pa.Array
    types: pa.Array | None
    vectors: Array
    metadata: str
    block_values: int

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        step = max(1, self.block_values // self.vectors.shape[1])
        for start in range(0, max(1, len(self.ids)), step):
            rows = slice(start, start + step)
            yield rows, np.ascontiguousarray(self.vectors[rows], np.float32)
            release(self.vectors)


def _write_parquet(file: BinaryIO, contents: _Contents) -> None:
    fields = {
        "id": contents.ids.type,
        "embedding": pa.list_(pa.float32(), contents.vectors.shape[1]),
    }
    types = [] if contents.types is None else [contents.types]
    schema = pa.schema(
        fields | dict.fromkeys(["type"] * len(types), pa.string()),
        {METADATA_KEY: contents.metadata},
    )
    # Floats neither repeat nor compress, so only the ids are worth the time.
    with pyarrow.parquet.ParquetWriter(
        file, schema, use_dictionary=["type"], write_statistics=["id"], compression={"id": "snappy"}
    ) as writer:
        for rows, block in contents.blocks():
            columns = [contents.ids[rows], _lists(block), *(each[rows] for each in types)]
            writer.write_table(pa.table(columns, schema=schema))


def _write_npz(file: BinaryIO, contents: _Contents) -> None:
    ids = contents.ids.to_numpy(zero_copy_only=False)
    ids = ids.astype(str) if _is_text(contents.ids) else ids
    vectors = np.asarray(contents.vectors, np.float32)  # NumPy writes it in blocks.
    types = {} if contents.types is None else {"types": np.array(contents.types).astype(str)}
    np.savez(
        file, ids=ids, vectors=vectors, selfgraph=contents.metadata, allow_pickle=False, **types
    )


def _write_csv(file: BinaryIO, contents: _Contents) -> None:
    names = ["id", *(f"dim_{index}" for index in range(contents.vectors.shape[1]))]
    for number, (rows, block) in enumerate(contents.blocks()):
        options = pyarrow.csv.WriteOptions(include_header=not number)
        pyarrow.csv.write_csv(pa.table([contents.ids[rows], *block.T], names), file, options)


def _write_word2vec(file: BinaryIO, contents: _Contents) -> None:
    file.write(b"%d %d\n" % contents.vectors.shape)
    for rows, block in contents.blocks():
        _write_lines(
            file,
            pc.binary_join_element_wise(contents.ids[rows].cast("str"), _joined(block, " "), " "),
        )


def _write_projector(file: BinaryIO, contents: _Contents) -> list[str]:
    for _, block in contents.blocks():
        _write_lines(file, _joined(block, "\t"))
    # The vectors are safe on disk before the ids take their name, so a full disk splits no pair.
    file.flush()
    os.fsync(file.fileno())
    with replacing(projector_ids(contents.path)) as labels:
        for rows, _ in contents.blocks():
            _write_lines(labels, contents.ids[rows].cast("str"))
    return [f"Wrote the ids to {projector_ids(contents.path)}, the projector's metadata file."]


@dataclass(frozen=True)
class _Format:
    write: Callable[[BinaryIO, _Contents], list[str] | None]
    unfit: str | None = None
    """A pattern for the ids that it cannot hold."""
    spreadsheet: bool = False
    padded: bool = False

    def check(self, path: str | PathLike[str], ids: pa.Array) -> None:
        if self.unfit is None or not _is_text(ids):
            return
        longest = pc.max(pc.utf8_length(ids)).as_py() or 0
        if self.padded and 4 * longest * len(ids) > max(_MAX_PADDING, 40 * ids.nbytes):
            raise InputError(
                f"The format of {path} would pad every id to the longest, which has "
                f"{longest:,} characters: write Parquet instead."
            )
        if len(bad := ids.filter(pc.match_substring_regex(ids, self.unfit))):
            raise InputError(
                f"The format of {path} cannot hold the blanks or control characters of the "
                f"ids {listed(bad)}: write .parquet or .csv instead."
            )


_WORD2VEC = _Format(_write_word2vec, unfit=r"^$|[\pZ\pC]")
_FORMATS = {
    ".parquet": _Format(_write_parquet),
    ".csv": _Format(_write_csv, spreadsheet=True),
    ".npz": _Format(_write_npz, unfit=r"\x00$", padded=True),
    ".tsv": _Format(_write_projector, unfit=r"^\pZ*$|\p{Cc}", spreadsheet=True),
    **dict.fromkeys((".txt", ".vec", ".emb", ".w2v"), _WORD2VEC),
}


def _format_of(path: str | PathLike[str]) -> _Format:
    suffix = check_destination(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format of {path}: end it in {', '.join(_FORMATS)}.")
    for file in files_of(Path(path)):
        check_destination(file)
    return _FORMATS[suffix]


def _id_column(ids: Array) -> pa.Array:
    ids = np.asarray(ids)
    return pa.array(ids) if ids.dtype.kind in "iu" else spelled(ids).cast(pa.string())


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
