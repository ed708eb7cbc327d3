"""Which session runs in which of this editor's terminals.

There are three ways to know. Loom launched it there; or a registry entry or a lock names a process that
descends from the terminal's; or, for Gemini and Codex's daemon, which name none, the circumstances of a
prompt leave no other choice.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

from msgspec import Struct

from loom.agents.adapter import Agent
from loom.agents.transcript import Transcript
from loom.live.feed import Sighting
from loom.model import Key, Presence, Terminal
from loom.processes import Processes

_TYPING_SECONDS = 10  # How long a prompt may take from the keyboard to a tick.
_MEMORY_SECONDS = 24 * 3600


class Link(Struct):
    """A session in a terminal. It outlasts both, as the only proof that a Gemini session has ended."""

    buffer: int  # 0 once the terminal is gone, or has moved on to another session.
    pid: int
    started_at: float
    ended_at: float = 0
    titled: Presence | None = None  # What the terminal's title says.

    def turn_open(self, transcript: Transcript) -> bool:
        """A turn that a crash cut off has no end in the transcript, even once the session is resumed."""
        return transcript.turn_open and transcript.updated_at >= self.started_at


class _Use(Struct):
    """When a terminal last got the focus, last had it, and last changed its title."""

    entered_at: float = 0
    focused_at: float = 0
    retitled_at: float = 0


class Terminals:
    def __init__(self, processes: Processes) -> None:
        self.open: dict[int, Terminal] = {}
        self.links: dict[Key, Link] = {}
        self._processes = processes
        self._uses: dict[int, _Use] = {}
        self._lineages: dict[int, list[int]] = {}
        self._suspects: dict[tuple[Key, float], dict[int, int]] = {}  # For a prompt, a pid in each buffer.

    def report(self, terminals: list[Terminal], now: float) -> None:
        """Takes the editor's word on what terminals it has."""
        self._uses = {terminal.buffer: self._use_of(terminal, now) for terminal in terminals}
        for terminal in terminals:
            if terminal.id and terminal.buffer not in self.open:
                self._link((terminal.agent, terminal.id), terminal, terminal.pid, now)
        self.open = {terminal.buffer: terminal for terminal in terminals}

    def running(self, agent: str) -> list[str]:
        return [id for (name, id), link in self.links.items() if name == agent and not link.ended_at]

    def match(self, sightings: list[Sighting], now: float) -> None:
        if not self.open and not self.links:
            return
        seen = {sighting.key: sighting for sighting in sightings}
        self._match_by_process(sightings, now)
        self._end_links(seen, now)
        self._match_by_circumstance(seen, now)
        for key, link in self.links.items():
            if key in seen:
                self._read_title(link, seen[key].agent, now)

    def _use_of(self, terminal: Terminal, now: float) -> _Use:
        known, use = self.open.get(terminal.buffer), self._uses.get(terminal.buffer, _Use())
        was_focused = known is not None and known.focused
        return _Use(
            entered_at=now if terminal.focused and known and not was_focused else use.entered_at,
            focused_at=now if terminal.focused or was_focused else use.focused_at,
            retitled_at=now if known and terminal.title != known.title else use.retitled_at,
        )

    def _link(self, key: Key, terminal: Terminal, pid: int, now: float) -> None:
        for link in self.links.values():
            if link.buffer == terminal.buffer:
                link.buffer, link.ended_at = 0, link.ended_at or now
        self.links[key] = Link(terminal.buffer, pid, terminal.started_at)

    def _end_links(self, seen: dict[Key, Sighting], now: float) -> None:
        for key, link in list(self.links.items()):
            terminal = self.open.get(link.buffer)
            if not terminal:
                link.buffer = 0
            if not link.ended_at and (not terminal or terminal.exited or not self._processes.lives(link.pid)):
                link.ended_at = now
            resumed = link.ended_at and key in seen and seen[key].transcript.prompted_at > link.ended_at
            if resumed or (not terminal and now - link.ended_at > _MEMORY_SECONDS):
                del self.links[key]

    def _read_title(self, link: Link, agent: Agent[Any], now: float) -> None:
        titled = None if link.ended_at else agent.title_presence(self.open[link.buffer].title)
        if not (titled and link.titled and titled.state == link.titled.state):
            link.titled = titled and Presence(titled.state, titled.reason, since=now)

    def _terminal_of(self, lineage: list[int]) -> Terminal | None:
        return next((each for each in self.open.values() if each.pid in lineage and not each.exited), None)

    # By process

    def _match_by_process(self, sightings: list[Sighting], now: float) -> None:
        known, self._lineages = self._lineages, {}
        claims = []
        for sighting in sightings:
            presence = sighting.presence
            if presence and presence.pid and not presence.daemon:
                pid = presence.pid
                lineage = self._lineages[pid] = known.get(pid) or self._processes.lineage(pid)
                if terminal := self._terminal_of(lineage):
                    # Of an agent and one that it started, the outer; of one process's threads, the latest.
                    rank = -lineage.index(terminal.pid), max(sighting.transcript.updated_at, presence.since)
                    claims.append((rank, terminal.buffer, sighting.key, pid))
        for buffer, (key, pid) in {buffer: (key, pid) for _, buffer, key, pid in sorted(claims)}.items():
            link = self.links.get(key)
            if not link or link.ended_at or (link.buffer, link.pid) != (buffer, pid):
                self._link(key, self.open[buffer], pid, now)

    # By circumstance

    def _match_by_circumstance(self, seen: dict[Key, Sighting], now: float) -> None:
        """The process table is slow to read, so a prompt's suspects are found once, when it is first seen."""
        known, self._suspects = self._suspects, {}
        running = cache(self._processes.running)
        unplaced = [each for key, each in seen.items() if key not in self.links and _needs_placing(each, now)]
        for sighting in sorted(unplaced, key=lambda each: -each.transcript.prompted_at):
            prompt = sighting.key, sighting.transcript.prompted_at
            suspects = known[prompt] if prompt in known else self._find_suspects(sighting, running)
            self._suspects[prompt] = suspects
            terminals = [self.open[buffer] for buffer in suspects if buffer in self.open]
            possible = [terminal for terminal in terminals if not self._has_alibi(terminal, sighting, seen)]
            if terminal := self._typed_in(possible, sighting.transcript, now) or _at_work(possible, sighting):
                self._link(sighting.key, terminal, suspects[terminal.buffer], now)

    def _find_suspects(self, sighting: Sighting, running: Callable[[str], dict[int, str]]) -> dict[int, int]:
        """The agent's processes that could have taken the prompt; none, if one is outside this editor."""
        agent, transcript = sighting.agent, sighting.transcript
        directory = os.path.realpath(transcript.cwd)
        lineages = [
            self._processes.lineage(pid)
            for pid, cwd in running(agent.name).items()
            if cwd == directory
            and self._processes.lives(pid, started_by=transcript.prompted_at)
            and not agent.is_daemon(self._processes.arguments(pid))
        ]
        suspects: dict[int, int] = {}
        for lineage in sorted(filter(None, lineages), key=len):  # A launcher outlives its children.
            if not (terminal := self._terminal_of(lineage)):
                return {}
            suspects.setdefault(terminal.buffer, lineage[0])
        return suspects

    def _has_alibi(self, terminal: Terminal, sighting: Sighting, seen: dict[Key, Sighting]) -> bool:
        """Whether the terminal was busy with another session, or its title tells of another turn or none."""
        transcript, retitled_at = sighting.transcript, self._uses[terminal.buffer].retitled_at
        titled = sighting.agent.title_presence(terminal.title)
        for key, link in self.links.items():
            if link.buffer == terminal.buffer and not link.ended_at and key in seen:
                other = seen[key].transcript
                titled_by_other = titled and retitled_at < other.updated_at
                if link.turn_open(other) or other.updated_at > transcript.prompted_at or titled_by_other:
                    return True
        if titled and titled.state == "idle":
            return transcript.turn_open or retitled_at < transcript.prompted_at
        return titled is not None and not transcript.turn_open

    def _typed_in(self, terminals: list[Terminal], transcript: Transcript, now: float) -> Terminal | None:
        """The one that the user was in at the time of a recent prompt, though they may have left since."""
        at = transcript.prompted_at
        visits = []
        for terminal in terminals:
            use = self._uses[terminal.buffer]
            focused_at = now if terminal.focused else use.focused_at
            if at - focused_at < _TYPING_SECONDS:
                visits.append((use.entered_at <= at, focused_at, terminal.buffer))
        return self.open[max(visits)[-1]] if visits and now - at < _TYPING_SECONDS else None


def _needs_placing(sighting: Sighting, now: float) -> bool:
    transcript, presence = sighting.transcript, sighting.presence
    nameless = presence is not None and (presence.daemon or presence.state == "unknown")
    current = transcript.turn_open or now - transcript.prompted_at < _TYPING_SECONDS
    return nameless and current and bool(transcript.cwd and transcript.prompted_at)


def _at_work(terminals: list[Terminal], sighting: Sighting) -> Terminal | None:
    """The only one whose title shows a turn. This places a prompt that came before loom was watching."""
    busy = [terminal for terminal in terminals if sighting.agent.title_presence(terminal.title)]
    return busy[0] if len(busy) == 1 and sighting.transcript.turn_open else None
