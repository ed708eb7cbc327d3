"""Copying a Claude Code conversation under a new id. A second copy under the same id breaks resuming."""

import os
import shutil
import uuid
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
    replaced = {"sessionId": _raw(id)} | ({"gitBranch": _raw(move.branch)} if move.branch else {})

    @lru_cache
    def moved(cwd: bytes) -> Raw:
        return _raw(rebase(jsonl.parse(cwd, _TEXT) or "", move.source, move.target))

    placed = False
    with files.replacing(path) as file:
        for records in jsonl.batches(source.path, jsonl.Cursor(), _FIELDS):
            records = [
                each for each in records if jsonl.parse(each.get("type", '""'), _TEXT) not in _LEFT_OUT
            ]
            for record in records:
                record.update({field: value for field, value in replaced.items() if field in record})
                if "cwd" in record:
                    # The first one is the session's home.
                    record["cwd"] = moved(bytes(record["cwd"])) if placed else _raw(move.cwd)
                    placed = True
            file.write(_ENCODER.encode_lines(records))
        title = f"{source.title} ({move.branch or 'fork'})".strip()
        file.write(_ENCODER.encode_lines([{"type": "custom-title", "customTitle": title, "sessionId": id}]))


def _raw(text: str) -> Raw:
    return Raw(_ENCODER.encode(text))
