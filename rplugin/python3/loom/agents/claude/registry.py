"""Claude Code's registry, in which every running CLI keeps a file that says what it is doing."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.transcript import directory
from loom.model import Presence, State

if TYPE_CHECKING:
    from loom.processes import Processes

_ENTRY_NAME = re.compile(r"[0-9]+\.json")  # The folder holds private keys too.
_STATES: dict[str, State] = {"busy": "working", "waiting": "waiting", "idle": "idle", "shell": "idle"}
_REASONS = {"permission prompt": "needs permission", "input needed": "needs input"}
# Of two processes on one session, the one that comes last here speaks for it.
_URGENCY = ("stopped", "unknown", "idle", None, "working", "waiting")
_LAST_MILLISECOND = 253_402_300_800_000  # The end of the year 9999.


class _Entry(Struct, rename="camel"):
    """The details may have any type: to reject an entry would be to say that its session has ended."""

    pid: int
    session_id: Annotated[str, Meta(pattern=r"\A[\w-]+\Z")]
    cwd: object = None
    status: object = None
    waiting_for: object = None
    started_at: object = None
    updated_at: object = None
    status_updated_at: object = None
    proc_start: object = None
    pid_domain: object = None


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
    state = _STATES.get(_text(entry.status))  # Older versions give none.
    started_at = _seconds(entry.started_at)
    changed_at = (_seconds(entry.status_updated_at) or _seconds(entry.updated_at)) if state else 0
    since, cwd = changed_at or started_at, directory(entry.cwd)
    ticks = str(entry.proc_start) if isinstance(entry.proc_start, str | int) else ""
    if processes.lives(entry.pid, ticks=ticks, started_by=started_at):
        waiting_for = _text(entry.waiting_for) if state == "waiting" else ""
        return Presence(state, _REASONS.get(waiting_for, waiting_for), since, entry.pid, cwd)
    if (domain := _text(entry.pid_domain)) and not domain.endswith(processes.namespace):
        return Presence("unknown", since=since, cwd=cwd)
    return None if state == "idle" else Presence("stopped", since=changed_at, cwd=cwd)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _seconds(milliseconds: object) -> float:
    if isinstance(milliseconds, int | float) and 0 < milliseconds < _LAST_MILLISECOND:
        return milliseconds / 1000
    return 0
