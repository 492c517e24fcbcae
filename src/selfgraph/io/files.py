"""Paths to read, and files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from selfgraph.errors import InputError
from selfgraph.io.drafts import draft_beside


def existing_file(path: str | PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    return path


def check_destination(path: str | PathLike[str]) -> Path:
    """Refuse a path that cannot be written, before any time is spent on its contents."""
    path = Path(path).expanduser()
    folder = Path(os.path.realpath(path)).parent if path.is_symlink() else path.parent
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {folder}.")
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {folder} is read-only.")
    return path


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes `path`'s name only once it is complete and on disk."""
    target = check_destination(path).resolve()
    try:
        with draft_beside(target, lambda new: new.touch(exist_ok=False)) as draft:
            with draft.open("wb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
