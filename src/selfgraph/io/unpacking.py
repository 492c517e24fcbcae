"""A file's format and contents, whatever it was compressed with."""

import json
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, cast
from zipfile import ZipFile

import numpy as np
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.io.limits import check_parsing, check_unpacked
from selfgraph.memory import mapped_input, require

type Bytes = bytes | mmap.mmap

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


def inner_name(path: Path) -> Path:
    """`edges.csv` for `edges.csv.gz`."""
    return Path(path.stem if path.suffix.lower() in (*_CODECS, ".zip") else path.name)


def format_of(path: Path) -> str:
    return inner_name(path).suffix.lower()


def parts_of(folder: Path) -> list[Path]:
    """The files of one table, as Spark and Hadoop write it. Any other folder has none."""
    files = sorted(file for file in folder.glob("*") if file.name[0] not in "._")
    text = ("", ".csv", ".tsv", ".txt", ".json", ".jsonl")
    return files if all(f.name.startswith("part-") and format_of(f) in text for f in files) else []


def _joined(parts: list[Path]) -> bytes:
    """End to end. A line that starts every part is their header, and is given once."""
    check_parsing(format_of(parts[0]), 2 * sum(part.stat().st_size for part in parts))
    texts = [text.removesuffix(b"\n") + b"\n" for text in map(read_bytes, parts) if text]
    if len({text[: text.index(b"\n")] for text in texts}) == 1:
        texts[1:] = [text.partition(b"\n")[2] for text in texts[1:]]
    return b"".join(texts)


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Put in one sentence whatever a parser raises, which for a damaged file can be anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(f"Cannot read {path} as {kind} ({cause}).") from error


def open_zip(path: Path) -> ZipFile:
    with parsing(path, "a zip archive"):
        archive = ZipFile(path)
    try:
        check_unpacked(path, size := sum(member.file_size for member in archive.infolist()))
        check_parsing(format_of(path), size)
    except InputError:
        archive.close()
        raise
    return archive


def members(archive: ZipFile) -> list[str]:
    """Its files, less those that start with a dot, which macOS leaves in archives."""
    files = (member.filename for member in archive.infolist() if not member.is_dir())
    return [name for name in files if not PurePosixPath(name).name.startswith(".")]


def read_bytes(path: Path) -> bytes:
    if path.is_dir():
        return _joined(parts_of(path))
    suffix = path.suffix.lower()
    if suffix not in (*_CODECS, ".zip"):
        check_parsing(suffix, path.stat().st_size)
        return path.read_bytes()
    with parsing(path, "a compressed file"):
        if suffix == ".zip":
            with open_zip(path) as archive:
                if len(names := members(archive)) != 1:
                    raise InputError(f"{path} holds neither one file nor a TU set: unzip it.")
                return archive.read(names[0])
        blocks, size = [], 0
        with pa.input_stream(path, _CODECS[suffix]) as stream:
            while block := stream.read(2**24):
                check_unpacked(path, size := size + len(block))
                require(size)  # Joining the blocks copies them.
                blocks.append(block)
        check_parsing(format_of(path), size)
        return b"".join(blocks)


def utf8(path: Path, encoding: str | None) -> Bytes:
    """Its text as UTF-8. A large plain file stays in the system's cache and is not copied."""
    if encoding is not None:
        return read_text(path, encoding).encode()
    if inner_name(path).name != path.name or path.is_dir() or path.stat().st_size < 2**24:
        return read_bytes(path)
    return cast(mmap.mmap, mapped_input(np.memmap(path, mode="r")).base)


def decoded(path: Path, data: Bytes, encoding: str | None = None) -> str:
    require(4 * len(data))  # The bytes, and text in which one rare letter widens all.
    try:
        text = str(data, encoding or "utf-8").removeprefix("\ufeff")
        line = text.count("\n", 0, text.index("\0")) + 1 if "\0" in text else None
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.") from None
    if line is not None:
        raise InputError(
            f"{path}, line {line}, is not {encoding or 'UTF-8'} text: name its encoding, as in "
            "`encoding='cp1252'` or `encoding='utf-16'`."
        )
    return text


def read_text(path: Path, encoding: str | None) -> str:
    return decoded(path, read_bytes(path), encoding).replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path, encoding: str | None) -> Any:
    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            repeated = next(key for key, _ in pairs if found.pop(key, pairs) is pairs)
            raise InputError(f"{path} repeats the key {repeated!r}.")
        return found

    with parsing(path, "JSON"):
        return json.loads(read_text(path, encoding), object_pairs_hook=distinct)
