"""Codex."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.adapter import Agent, Move
from loom.agents.codex.layout import CodexLayout
from loom.agents.codex.locks import Locks
from loom.agents.codex.transcript import CodexTranscript, HistoryBase, Record
from loom.agents.layout import Layout
from loom.agents.transcript import Message, headline
from loom.model import Checklist, Command, Presence
from loom.paths import Paths

if TYPE_CHECKING:
    from loom.processes import Processes

_PLAN_SETTING = "tools.update_plan.enabled"
_PEEK_BYTES = 8 << 10  # Little more than the first record is to be decoded.
_APPROVAL_TITLE = re.compile(r"\[ [!.] \] Action Required")


class _Name(Struct):
    id: str
    thread_name: str


_NAME = Decoder(_Name)


class Codex(Agent[CodexTranscript]):
    transcript_type = CodexTranscript
    records = Decoder(Record)
    child_variables = (
        "CODEX_THREAD_ID",
        "CODEX_SESSION_ID",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_CI",
    )
    task_tools_advice = f"add {_PLAN_SETTING} = true to config.toml"
    tracks_processes = True

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._locks = Locks(f"{self.root}/thread-writer-locks", self.is_daemon)
        self._rollouts: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._names_cursor = jsonl.Cursor()

    def read(self, transcript: CodexTranscript) -> Iterator[list[Message]]:
        if transcript.cursor.offset == 0:
            for path, end in self._ancestry(transcript.path):
                yield from self._inherit(transcript, path, end)
        yield from super().read(transcript)

    def names(self) -> dict[str, str]:
        path = f"{self.root}/{self.layout.names_file}"
        with suppress(OSError):
            if not self._names_cursor.fits(path):
                self._names, self._names_cursor = {}, jsonl.Cursor()
            for records in jsonl.batches(path, self._names_cursor, _NAME):
                self._names.update((record.id, headline(record.thread_name)) for record in records)
        return self._names

    def checklist(self, transcript: CodexTranscript) -> Checklist:
        if transcript.turn_open and not transcript.plan_hidden:
            for call in reversed(transcript.plans):
                if (tasks := call.plan()) is not None:
                    return Checklist(tasks, call.at)
        return Checklist()

    def activity(self, transcript: CodexTranscript) -> str:
        call = next(iter(transcript.calls.values()), transcript.last_call)
        return call.activity() if call else ""

    def presences(self, processes: Processes, *, fresh: bool) -> dict[str, Presence] | None:
        return self._locks.presences(processes, fresh=fresh)

    def absence(self, transcript: CodexTranscript) -> Presence | None:
        if not transcript.turn_open:
            return None
        return Presence("stopped" if transcript.locks else "unknown")

    def is_daemon(self, arguments: list[str]) -> bool:
        return "app-server" in arguments

    def title_presence(self, title: str) -> Presence | None:
        return Presence("waiting", "needs approval") if _APPROVAL_TITLE.match(title) else None

    def resume(self, transcript: CodexTranscript, cwd: str, *, duplicated: bool) -> Command:
        return Command(("resume", transcript.id, "-C", cwd), id=transcript.id)

    def fork(self, transcript: CodexTranscript, move: Move) -> Command:
        return Command(("fork", transcript.id, "-C", move.cwd))

    def task_tools(self, cwd: str, cmd: list[str], paths: Paths) -> bool | None:
        if sys.version_info >= (3, 11):
            import tomllib
        else:
            import tomli as tomllib

        for word in cmd:
            if _PLAN_SETTING in word:
                return word.endswith("true")
        for path in (f"{cwd}/.codex/config.toml", f"{self.root}/config.toml"):
            with suppress(OSError, ValueError, LookupError, TypeError), jsonl.open_regular(path) as file:
                return bool(tomllib.load(file)["tools"]["update_plan"]["enabled"])
        return None

    def enable_task_tools(self) -> Command:
        return Command(("-c", f"{_PLAN_SETTING}=true"))

    def belongings(self, transcript: CodexTranscript) -> list[str]:
        return [path for path, _ in self._ancestry(transcript.path)]

    def _ancestry(self, path: str) -> list[tuple[str, int]]:
        """The files with a fork's or a rewind's history, oldest first, and the ordinal where each ends."""
        chain: dict[str, int] = {}
        end = sys.maxsize
        base = self._base(path)
        while base and (parent := self._rollout(base.thread_id)) and parent not in (path, *chain):
            chain[parent] = end = min(end, base.end_ordinal_exclusive)
            base = None
            with suppress(OSError):
                base = self._base(parent)
        return list(reversed(chain.items()))

    def _base(self, path: str) -> HistoryBase | None:
        for records in jsonl.batches(path, jsonl.Cursor(), self.records, size=_PEEK_BYTES):
            if records:
                return records[0].payload.history_base if records[0].payload else None
        return None

    def _rollout(self, id: str) -> str | None:
        if not os.path.exists(self._rollouts.get(id, "")):
            with suppress(OSError):
                self._rollouts = {CodexLayout.rollout_id(path): path for path, _ in self.layout.transcripts()}
        return self._rollouts.get(id)

    def _inherit(self, transcript: CodexTranscript, path: str, end: int) -> Iterator[list[Message]]:
        with suppress(OSError):  # Without its history, a fork is still a session.
            for records in jsonl.batches(path, jsonl.Cursor(), self.records):
                inherited = [record for record in records if (record.ordinal or 0) < end]
                said: list[Message] = []
                transcript.absorb([record for record in inherited if record.type != "session_meta"], said)
                yield said
                if len(inherited) < len(records):
                    return


ADAPTER = Codex
