"""Writing files so that a crash or a second editor cannot damage them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

DRAFT = ".loom-draft"


def private(path: str, flags: int) -> int:
    """An `opener` whose files, and the folder that it makes for them, are the user's alone."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    return os.open(path, flags, 0o600)


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Yields a private file that becomes `path` once it is whole and on disk."""
    draft = path + DRAFT
    try:
        with open(draft, "wb", opener=private) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(draft)


def copy(source: str, target: str) -> None:
    with open(source, "rb") as old, replacing(target) as new:
        while chunk := old.read(1 << 20):
            new.write(chunk)


@contextmanager
def locked(path: str, *, wait: bool = True) -> Iterator[BinaryIO]:
    """Waits for an exclusive lock, which the system releases if its holder dies.

    Told not to wait, it raises BlockingIOError.
    """
    with open(path, "ab", opener=private) as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield file


def create(path: str) -> None:
    """Makes an empty private file unless there is one. Closing an existing one would drop SQLite's locks."""
    with suppress(FileExistsError):
        os.close(private(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY))
