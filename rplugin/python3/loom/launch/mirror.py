"""Bringing the copy of one file up to date, without ever losing a part of a conversation."""

import os
import shutil
import time

from loom import files, jsonl

_COMPARED_BYTES = 4096
_SET_ASIDE = ".earlier-"


def update(path: str, copy: str, *, precious: bool) -> None:
    """If a `precious` file, one that grows by lines, has been rewritten, its earlier copy is set aside."""
    if is_current(path, copy):
        return
    info = os.stat(path)
    is_log = path.endswith(".jsonl")
    if is_log and continues(path, copy):
        # Cut short at any byte, the copy is still the start of the file.
        with jsonl.open_regular(path) as source, open(copy, "ab") as file:
            source.seek(file.tell())
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
    else:
        if precious and is_log and os.path.exists(copy):
            files.copy(copy, _aside(copy))
        files.copy(path, copy)
    os.utime(copy, ns=(info.st_atime_ns, info.st_mtime_ns))


def retire(copy: str, successors: list[str]) -> None:
    """Drops the copy of a transcript that has moved, or sets it aside if the new one lacks any of it."""
    if any(continues(path, copy) for path in successors):
        os.unlink(copy)
    else:
        os.rename(copy, _aside(copy))


def is_set_aside(copy: str) -> bool:
    return _SET_ASIDE in os.path.basename(copy)


def is_current(path: str, copy: str) -> bool:
    if not os.path.exists(copy):
        return False
    ours, theirs = os.stat(copy), os.stat(path)
    return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns)


def continues(path: str, copy: str) -> bool:
    """Whether the copy is the start of the file, judged by the copy's two ends."""
    if not os.path.exists(copy):
        return False
    size = os.path.getsize(copy)
    length = min(size, _COMPARED_BYTES)
    with jsonl.open_regular(path) as new, jsonl.open_regular(copy) as old:
        return all(
            os.pread(new.fileno(), length, at) == os.pread(old.fileno(), length, at)
            for at in (0, size - length)
        )


def _aside(copy: str) -> str:
    return f"{copy}{_SET_ASIDE}{time.time_ns()}"
