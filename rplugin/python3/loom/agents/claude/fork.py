"""Copying a Claude Code conversation under a new id. A second copy under the same id breaks resuming."""

import io
import os
import re
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO

from msgspec import Raw
from msgspec.json import Decoder, Encoder

from loom import files, jsonl
from loom.agents.adapter import Move
from loom.agents.claude.transcript import ClaudeTranscript
from loom.paths import rebase

_Record = dict[str, Raw]

_FIELDS = Decoder(_Record)
_TEXT = Decoder(str)
_ENCODER = Encoder()
# With these, the copy would run in the source's directory.
_LEFT_OUT = ("worktree-state", "relocated")
_LONG_BYTES = 2 << 20  # A longer line is never held whole.
_EDGE_BYTES = 16 << 10  # The fields that change are this near to its start or its end.
_NEXT_FIELD = re.compile(b',"')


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
    moved = _mover(id, move)
    with (
        io.BufferedReader(jsonl.open_regular(source.path), jsonl.BATCH_BYTES) as old,
        files.replacing(path) as new,
    ):
        batch = bytearray()
        ended = True  # What follows a line without an end is only its rest, written meanwhile.
        while ended and (line := old.readline(_LONG_BYTES)):
            ended = line.endswith(b"\n")
            if not ended and len(line) == _LONG_BYTES:
                new.write(batch)
                batch.clear()
                ended = _copy_long_line(line, old, new, moved)
                continue
            try:
                records = [_FIELDS.decode(line)]
            except (ValueError, RecursionError):
                records = []
                jsonl._salvage(line, jsonl.Cursor(), _FIELDS, records)
            for record in records:
                if _text(bytes(record.get("type", b""))) not in _LEFT_OUT:
                    _ENCODER.encode_into(moved(record), batch, -1)
                    batch += b"\n"
            if len(batch) > jsonl.BATCH_BYTES:
                new.write(batch)
                batch.clear()
        new.write(batch)
        new.write(_ENCODER.encode_lines([{"type": "custom-title", "customTitle": title, "sessionId": id}]))


def _copy_long_line(start: bytes, old: BinaryIO, new: BinaryIO, moved: Callable[[_Record], _Record]) -> bool:
    """Decodes only the fields at either end, and passes on the middle. Returns whether the line has an end.

    A piece that is cut at a comma makes an object only if the comma is between the record's own fields.
    """
    position = new.tell()
    rest = start
    for comma in reversed(_commas(start[:_EDGE_BYTES])):
        if fields := jsonl.parse(start[:comma] + b"}", _FIELDS):
            new.write(_ENCODER.encode(moved(fields))[:-1])
            rest = start[comma:]
            break
    while True:
        new.write(rest[:-_EDGE_BYTES])
        rest = rest[-_EDGE_BYTES:]
        if (ended := rest.endswith(b"\n")) or not (more := old.readline(jsonl.BATCH_BYTES)):
            break
        rest += more
    for comma in _commas(rest):
        if fields := jsonl.parse(b"{" + rest[comma + 1 :], _FIELDS):
            rest = rest[: comma + 1] + _ENCODER.encode(moved(fields))[1:]
            break
    if ended or rest.endswith(b"}"):
        new.write(rest.removesuffix(b"\n") + b"\n")
    else:  # It is still being written.
        new.truncate(new.seek(position))
    return ended


def _commas(data: bytes) -> list[int]:
    return [match.start() for match in _NEXT_FIELD.finditer(data)]


def _mover(id: str, move: Move) -> Callable[[_Record], _Record]:
    """Only the fields that change are decoded, and each of their few values once."""
    replaced = {"sessionId": _raw(id)} | ({"gitBranch": _raw(move.branch)} if move.branch else {})
    placed = False

    @lru_cache
    def rebased(cwd: bytes) -> Raw:
        return _raw(rebase(_text(cwd), move.source, move.target))

    def moved(record: _Record) -> _Record:
        nonlocal placed
        for field, value in replaced.items():
            if field in record:
                record[field] = value
        if "cwd" in record:
            # The first one is the session's home.
            record["cwd"] = rebased(bytes(record["cwd"])) if placed else _raw(move.cwd)
            placed = True
        return record

    return moved


@lru_cache
def _text(value: bytes) -> str:
    return jsonl.parse(value, _TEXT) or ""


def _raw(text: str) -> Raw:
    return Raw(_ENCODER.encode(text))
