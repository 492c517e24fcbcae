"""Reading vector files: selfgraph's own, and other tools' ids followed by numbers."""

import csv
import json
import zipfile
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from selfgraph.cells.formulas import unescape_formulas
from selfgraph.cells.ids import as_integers
from selfgraph.errors import BudgetError, InputError
from selfgraph.graph import Array, Embeddings
from selfgraph.index import NodeIndex
from selfgraph.io.files import existing_file
from selfgraph.io.formats.delimited import find_separator, first_lines
from selfgraph.io.vector_parts import parts_in
from selfgraph.io.vectors import METADATA_KEY, projector_ids
from selfgraph.memory import all_finite, require, return_freed_memory
from selfgraph.wording import counted

type _Contents = tuple[Array, Array, dict[str, Any]]

_VALUES_AT_ONCE = 2**20
_BYTES_PER_ID = 150  # A Python string, and its place in the table that finds repeats.
_PARSER_BYTES = 2**27  # Blocks that are read ahead, or are being decoded.
_TEXT_COMPRESSION = 3  # Digits shrink by less than this.


def read_vectors(path: str | PathLike[str]) -> Embeddings:
    """Read what `write_vectors` wrote, or any table of an id column and then numbers."""
    parts = parts_in(Path(path).expanduser())
    path = Path(path).expanduser() if parts else existing_file(path)
    if path.suffix.lower() == ".npy":
        raise InputError(
            f"{path} is a matrix without ids: save it with them, as in "
            "numpy.savez('vectors.npz', ids=graph.ids, vectors=vectors)."
        )
    readers: dict[str, Callable[[Path], _Contents]]
    readers = {".parquet": _read_parquet, ".pq": _read_parquet, ".npz": _read_npz}
    try:
        read = readers.get(path.suffix.lower(), _read_text)
        ids, vectors, metadata = _read_parquet(*parts) if parts else read(path)
        index = NodeIndex.of(ids)
    except BudgetError:
        raise
    except (ValueError, OSError, EOFError, csv.Error, pa.ArrowException, zipfile.BadZipFile) as why:
        raise InputError(f"Cannot read vectors from {path}: {str(why).rstrip('.')}.") from None
    if not vectors.size:
        raise InputError(f"{path} holds no vectors.")
    if len(ids) != len(vectors):
        raise InputError(f"{path} has {counted(len(vectors), 'vector')} for {len(ids):,} ids.")
    if not all_finite(vectors):
        bad = str(ids[np.isfinite(vectors).all(axis=1).argmin()])
        raise InputError(f"{path} has a gap or an infinite value in the vector of {bad!r}.")
    return_freed_memory()
    return Embeddings.restore(index, vectors, metadata)


def _require_vectors(count: float, width: int, copies: int = 1) -> None:
    size = count * (4 * width * copies + _BYTES_PER_ID)
    require(size + min(3 * size, _PARSER_BYTES))


def _read_parquet(*parts: Path) -> _Contents:
    """In batches, as decoding a whole file takes four times the size of its vectors."""
    footers = [*map(pyarrow.parquet.read_metadata, parts)]
    metadata = [json.loads((f.metadata or {}).get(METADATA_KEY.encode(), "{}")) for f in footers]
    if len({each.pop("run", None) for each in metadata}) > 1:
        raise ValueError("its parts are from different runs")
    ids, vectors, end = list[Array](), np.empty((0, 0), np.float32), 0
    for keys, block in (_divided(table) for part in parts for table in _batches(part)):
        if not ids:
            shape = sum(footer.num_rows for footer in footers), block.shape[1]
            _require_vectors(*shape)
            vectors = np.empty(shape, np.float32)
        if block.shape[1] != vectors.shape[1]:
            raise ValueError("its vectors differ in width")
        vectors[end : end + len(block)] = block
        end += len(block)
        ids.append(keys.copy())  # A view would keep Arrow from reusing the batch's memory.
    return np.concatenate(ids or [np.empty(0)]), vectors, metadata[0]


def _batches(path: Path) -> Iterator[pa.Table]:
    with pyarrow.parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            values = sum(group.column(place).num_values for place in range(group.num_columns))
            rows = 1 + _VALUES_AT_ONCE * group.num_rows // max(1, values)
            yield from map(pa.table, file.iter_batches(rows, [number]))


def _divided(table: pa.Table) -> tuple[Array, Array]:
    """Its ids and its vectors."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    key = next(name for name in ["id", *index, *table.column_names] if name in table.column_names)
    values = table.select([name for name in table.column_names if name not in (key, *index)])
    if pa.types.is_floating(table[key].type) or pa.types.is_nested(table[key].type):
        raise ValueError("it has no column of ids")
    lists = [column for column in values.columns if pa.types.is_nested(column.type)]
    vectors = _from_lists(lists[0]) if len(lists) == 1 else _from_columns(values)
    return table[key].to_numpy(), vectors


def _from_lists(column: pa.ChunkedArray) -> Array:
    widths = pc.unique(pc.list_value_length(column))
    if len(widths) != 1 or widths.null_count:
        raise ValueError("its vectors differ in width")
    numbers = np.asarray(pc.list_flatten(column).to_numpy(), np.float32)
    return numbers.reshape(len(column), -1)


def _from_columns(table: pa.Table) -> Array:
    vectors = np.empty(table.shape, np.float32)
    floats = table.cast(pa.schema([(name, pa.float32()) for name in table.column_names]), False)
    start = 0
    for batch in floats.to_batches(2**12) if table.num_columns else []:
        vectors[start : start + len(batch)] = batch.to_tensor(null_to_nan=True).to_numpy()
        start += len(batch)
    return vectors


def _read_npz(path: Path) -> _Contents:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        require(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        if not {"ids", "vectors"} <= {*arrays} or (vectors := arrays["vectors"]).ndim != 2:
            raise ValueError("it needs an array 'ids' and a matrix 'vectors'")
        require(_BYTES_PER_ID * len(vectors) + 4 * vectors.size * (vectors.dtype != np.float32))
        metadata = json.loads(str(arrays.get(METADATA_KEY, "{}")))
        return arrays["ids"], vectors.astype(np.float32, copy=False), metadata


def _read_text(path: Path) -> _Contents:
    with TextIOWrapper(pa.input_stream(path), "utf-8-sig") as file:
        size = path.stat().st_size * (1 if file.seekable() else _TEXT_COMPRESSION)
        head = [line.rstrip("\n") for line in islice(file, 20)]
    if not any(head):
        raise ValueError("it is empty")
    n_lines = size * len(head) / sum(len(line) + 1 for line in head)
    if projector_ids(path).exists() and path.suffix.lower() == ".tsv":
        lines = projector_ids(path).read_text("utf-8-sig").removesuffix("\n").split("\n")
        table = _parse(path, "\t", (n_lines, head[0].count("\t") + 1), skip=0, key=None)
        ids = as_integers(unescape_formulas(pa.array(lines)))
        return np.asarray(ids), _from_columns(table), {}
    count = _word2vec_count(head)
    separator = (
        " " if count is not None else find_separator(first_lines("\n".join(head).encode()))[0]
    )
    line = head[count is not None]
    first = line.split(" ") if separator == " " else next(csv.reader([line], delimiter=separator))
    skip = count is not None or _is_header(first)
    names = [name.strip().lower() for name in first] if skip and count is None else []
    key = str(names.index("id") if "id" in names else 0)
    table = _parse(path, separator, (n_lines, len(first)), skip, key)
    if count not in (None, len(table)):
        raise ValueError(f"it promises {count:,} vectors and holds {len(table):,}")
    ids = table[key].combine_chunks()
    if pc.all(pc.match_substring_regex(ids, r"^-?\d+\.\d+(e.\d+)?$")).as_py() and "id" not in names:
        raise ValueError(f"it has no column of ids, and there is no {projector_ids(path).name}")
    # Spreadsheets leave empty rows and columns, and the first word2vec ends lines with a space.
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    vectors = _from_columns(table.select([name for name in filled if name != key]))
    if pc.any(blank := pc.equal(ids, "")).as_py():
        kept = ~(np.asarray(blank) & np.isnan(vectors).all(axis=1))
        ids, vectors = ids.filter(kept), vectors[kept]
    ids = as_integers(ids if separator == " " else unescape_formulas(ids))
    return np.asarray(ids), vectors, {}


def _word2vec_count(head: list[str]) -> int | None:
    """The number of vectors, if the first line gives it and their width."""
    sizes = head[0].split()
    promises = len(sizes) == 2 <= len(head) and all(map(str.isdecimal, sizes))
    return int(sizes[0]) if promises and len(head[1].split()) == int(sizes[1]) + 1 else None


def _is_header(cells: list[str]) -> bool:
    """Names; or the column numbers that pandas writes."""
    try:
        np.array([cell.replace(",", ".") for cell in cells[1:] if cell], float)
    except ValueError:
        return True
    counts = cells[1:] == [str(position) for position in range(len(cells) - 1)]
    return counts and (len(cells) > 3 or cells[0].lower() in ("", "id", "node"))


def _parse(
    path: Path, separator: str, shape: tuple[float, int], skip: int, key: str | None
) -> pa.Table:
    """`shape` has about the number of lines, and the number of cells in each."""
    n_lines, width = shape
    _require_vectors(n_lines, width, copies=2)
    names = [str(position) for position in range(width)]
    types = dict.fromkeys(names, pa.float32()) | ({key: pa.string()} if key else {})
    with pa.input_stream(path) as stream:
        comma = separator == ";" and stream.read(2**16).partition(b"\n")[2].count(b",") >= width - 1
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=separator != " " and '"',
            newlines_in_values=separator != " ",
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=types, decimal_point="," if comma else "."),
    )
