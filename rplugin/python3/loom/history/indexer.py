"""Reading changed transcripts into the index, in one process."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from loom import agents, files
from loom.agents.adapter import Agent
from loom.agents.layout import Layout
from loom.agents.transcript import Message, Transcript
from loom.errors import cause
from loom.history import passages
from loom.history.index import Index
from loom.history.scan import Change
from loom.history.writer import Entry, Writer

_BATCH_BYTES = 1 << 20  # Of text; it bounds the memory.
_BATCH_SECONDS = 0.5
_PART_BYTES = 8 << 20  # A large file is saved in parts, so that an interruption loses little.


class Indexer:
    def __init__(self, index: Index, db: sqlite3.Connection, names: dict[str, dict[str, str]]) -> None:
        self._db = db
        self._write_lock = f"{index.path}.write-lock"
        self._names = names
        self._agents: dict[Layout, Agent[Any]] = {}
        self._entries: list[Entry] = []
        self._failures: dict[str, str] = {}
        self._bytes_read = 0

    def run(self, changes: list[Change], deadline: float, committed: Callable[[], None]) -> bool:
        """Returns whether it got through them all before the deadline. What it has read by then is saved."""
        size, commit_at = 0, time.monotonic() + _BATCH_SECONDS
        complete = True
        for entry in chain.from_iterable(map(self._read, changes)):
            self._entries.append(entry)
            size += len(entry.transcript) + sum(map(len, entry.passages))
            if time.monotonic() > deadline:
                complete = entry.row["stamp"] is not None and entry.row["path"] == changes[-1].path
                break
            if size > _BATCH_BYTES or time.monotonic() > commit_at:
                with suppress(BlockingIOError):  # While another worker writes, this one reads on.
                    self._commit(wait=size > 2 * _BATCH_BYTES)
                    committed()
                    size, commit_at = 0, time.monotonic() + _BATCH_SECONDS
        self._commit(wait=True)
        return complete

    def _read(self, change: Change) -> Iterator[Entry]:
        if change.layout not in self._agents:
            self._agents[change.layout] = agents.adapter_for(change.layout)
        agent = self._agents[change.layout]
        try:
            resumed = None if change.new else self._resumed(agent, change.path)
            transcript = resumed or agent.blank(change.path)
            saved = transcript.cursor.offset
            said: list[Message] = []
            for messages in agent.read(transcript):
                said += messages
                if transcript.cursor.offset - saved > _PART_BYTES:
                    yield self._entry(change, transcript, said, saved, complete=False)
                    said, saved = [], transcript.cursor.offset
            yield self._entry(change, transcript, said, saved, complete=True)
        except OSError as error:
            self._failures[change.path] = cause(error)

    def _resumed(self, agent: Agent[Any], path: str) -> Transcript | None:
        query = "SELECT transcript FROM readings JOIN files USING (id) WHERE path = ?"
        if row := self._db.execute(query, (path,)).fetchone():
            with suppress(msgspec.DecodeError):
                transcript: Transcript = msgspec.json.decode(row[0], type=agent.transcript_type)
                return transcript if transcript.cursor.fits(path) else None
        return None

    def _entry(
        self, change: Change, read: Transcript, said: list[Message], start: int, *, complete: bool
    ) -> Entry:
        self._bytes_read += (change.size if complete else read.cursor.offset) - start
        title = self._names.get(change.layout.name, {}).get(read.id) or read.title
        row = {
            "path": change.path,
            "stamp": change.stamp if complete else None,
            "agent": change.layout.name,
            "session": read.id,
            "rank": read.rank,
            "kind": read.kind,
            "title": title,
            "cwd": read.cwd,
            "branch": read.branch,
            "model": read.model,
            "updated_at": read.updated_at or change.modified_at,
            "modified_at": change.modified_at,
            "context_tokens": read.context_tokens,
            "skipped": read.cursor.skipped,
        }
        return Entry(
            row=row,
            anew=start == 0,
            headings=(passages.pack(title), passages.pack(f"{read.id} {read.cwd} {read.branch}")),
            passages=[] if read.kind == "subagent" else list(passages.pack_messages(said)),
            edited="\n".join(read.edited),
            transcript=msgspec.json.encode(read),
        )

    def _commit(self, *, wait: bool) -> None:
        writer = Writer(self._db)
        # SQLite would have the workers poll for their turn, and sleep through much of it.
        with files.locked(self._write_lock, wait=wait), writer.transaction():
            for entry in self._entries:
                writer.put(entry)
            for path, error in self._failures.items():
                writer.fail(path, error)
            self._db.execute("UPDATE facts SET value = value + ? WHERE name = 'done'", (self._bytes_read,))
        self._entries, self._failures, self._bytes_read = [], {}, 0
