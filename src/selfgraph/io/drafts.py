"""Drafts: files and folders that are still being written, and those that killed runs left.

A run holds a lock on each of its drafts, which the system frees however the run ends. Unlike a
process id, that also tells a live run from a dead one in another container.
"""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NAME = ".selfgraph-{}.tmp"


@contextmanager
def draft_beside(target: Path, create: Callable[[Path], object]) -> Iterator[Path]:
    """A new file or folder, which `create` makes. It is removed unless it has been renamed."""
    for other in target.parent.glob(_NAME.format("[0-9a-f]" * 16)):
        with suppress(OSError), _lock(other, wait=False) as is_abandoned:
            if is_abandoned:
                _remove(other)
    while True:
        draft = target.with_name(_NAME.format(secrets.token_hex(8)))
        try:
            create(draft)
            with _lock(draft, wait=True):
                if draft.exists():  # Another run may have removed it before it was locked.
                    yield draft
                    return
        finally:
            _remove(draft)


@contextmanager
def _lock(path: Path, wait: bool) -> Iterator[bool]:
    """Whether the lock was taken. Where there are no such locks, nothing counts as abandoned."""
    descriptor, is_locked = None, False
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_locked = True
    try:
        yield is_locked
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
