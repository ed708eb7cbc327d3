"""Copying a Claude Code conversation under a new id. A second copy under the same id breaks resuming."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from msgspec import Raw
from msgspec.json import Decoder, Encoder

from loom import files, jsonl
from loom.agents.adapter import Move
from loom.agents.claude.transcript import ClaudeTranscript
from loom.paths import rebase

_FIELDS = Decoder(dict[str, Raw])
_TEXT = Decoder(str)
_ENCODER = Encoder()
# With these, the copy would run in the source's directory.
_LEFT_OUT = ("worktree-state", "relocated")


def copy_session(
    source: ClaudeTranscript, task_files: list[str], move: Move, project: str, tasks: str
) -> str:
    """Writes the copy into the folder `project`, and its list into `tasks`. Returns its id."""
    id = str(uuid.uuid4())
    try:
        for path in task_files:
            with suppress(FileNotFoundError):  # The source may be at work.
                files.copy(path, f"{tasks}/{id}/{os.path.basename(path)}")
        _copy_transcript(source, id, move, f"{project}/{id}.jsonl")
    except OSError:
        shutil.rmtree(f"{tasks}/{id}", ignore_errors=True)
        raise
    return id


def _copy_transcript(source: ClaudeTranscript, id: str, move: Move, path: str) -> None:
    title = f"{source.title} ({move.branch or 'fork'})".strip()
    with files.replacing(path) as file:
        for records in _moved_records(source.path, id, move):
            file.write(_ENCODER.encode_lines(records))
        file.write(_ENCODER.encode_lines([{"type": "custom-title", "customTitle": title, "sessionId": id}]))


def _moved_records(path: str, id: str, move: Move) -> Iterator[list[dict[str, Raw]]]:
    """A batch at a time. Only the fields that change are decoded, and each of their few values once."""
    replaced = {"sessionId": _raw(id)} | ({"gitBranch": _raw(move.branch)} if move.branch else {})

    @lru_cache
    def moved(cwd: bytes) -> Raw:
        return _raw(rebase(_text(cwd), move.source, move.target))

    placed = False
    cursor = jsonl.Cursor()
    for batch in jsonl.batches(path, cursor, _FIELDS):
        if cursor.oversized:  # Each record names the one before it, so a gap would hide all that is earlier.
            raise OSError(errno.EFBIG, f"A record is over {jsonl.RECORD_LIMIT >> 20} MiB")
        records = [record for record in batch if _text(bytes(record.get("type", b""))) not in _LEFT_OUT]
        for record in records:
            for field, value in replaced.items():
                if field in record:
                    record[field] = value
            if "cwd" in record:
                # The first one is the session's home.
                record["cwd"] = moved(bytes(record["cwd"])) if placed else _raw(move.cwd)
                placed = True
        yield records


@lru_cache
def _text(value: bytes) -> str:
    return jsonl.parse(value, _TEXT) or ""


def _raw(text: str) -> Raw:
    return Raw(_ENCODER.encode(text))
