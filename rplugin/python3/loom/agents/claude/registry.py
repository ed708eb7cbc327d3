"""Claude Code's registry, in which every running CLI keeps a file that says what it is doing."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.json import Decoder

from loom import jsonl
from loom.model import Presence, State

if TYPE_CHECKING:
    from loom.processes import Processes

_ENTRY_NAME = re.compile(r"[0-9]+\.json")  # The folder holds private keys too.
_STATES: dict[str | None, State] = {"busy": "working", "waiting": "waiting", "idle": "idle", "shell": "idle"}
_REASONS = {"permission prompt": "needs permission", "input needed": "needs input"}
# Of two processes on one session, the one that comes last here speaks for it.
_URGENCY = ("stopped", "unknown", "idle", None, "working", "waiting")


class _Entry(Struct, rename="camel"):
    pid: int
    session_id: str
    cwd: str | None = None
    status: str | None = None
    waiting_for: str | None = None
    started_at: float | None = None
    status_updated_at: float | None = None
    proc_start: str | int | None = None
    pid_domain: str | None = None


_ENTRY = Decoder(_Entry)


class Registry:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._entries: dict[str, _Entry | None] = {}

    def presences(self, processes: Processes) -> dict[str, Presence] | None:
        try:
            names = filter(_ENTRY_NAME.fullmatch, os.listdir(self._folder))
        except OSError:
            return None
        # An entry is rewritten in place, so the last good reading stands in for a torn one.
        self._entries = {
            name: jsonl.optional_document(f"{self._folder}/{name}", _ENTRY) or self._entries.get(name)
            for name in names
        }
        found = [(entry.session_id, _presence(entry, processes)) for entry in self._entries.values() if entry]
        present = [(id, presence) for id, presence in found if presence]
        return dict(sorted(present, key=lambda pair: _URGENCY.index(pair[1].state)))


def _presence(entry: _Entry, processes: Processes) -> Presence | None:
    started_at = (entry.started_at or 0) / 1000
    since = (entry.status_updated_at or 0) / 1000 or started_at
    state = _STATES.get(entry.status)
    cwd = entry.cwd or ""
    if processes.lives(entry.pid, ticks=str(entry.proc_start or ""), started_by=started_at):
        waiting_for = entry.waiting_for or "" if state == "waiting" else ""
        return Presence(state, _REASONS.get(waiting_for, waiting_for), since, entry.pid, cwd)
    if entry.pid_domain and not entry.pid_domain.endswith(processes.namespace):
        return Presence("unknown", since=since, cwd=cwd)
    return None if state == "idle" else Presence("stopped", since=since, cwd=cwd)
