"""Which session runs in which of this editor's terminals."""

import os

from msgspec import Struct

from loom.live.feed import Sighting
from loom.model import Key, Presence, Terminal
from loom.processes import Processes

_TYPING_SECONDS = 10
_MEMORY_SECONDS = 24 * 3600


class Link(Struct):
    """A session in a terminal. It outlasts both, as the only proof that a Gemini session has ended."""

    buffer: int
    pid: int
    started_at: float
    ended_at: float = 0
    titled: Presence | None = None  # What the terminal's title says.


class Terminals:
    def __init__(self, processes: Processes) -> None:
        self.open: dict[int, Terminal] = {}
        self.links: dict[Key, Link] = {}
        self._processes = processes
        self._used_at: dict[int, float] = {}
        self._lineages: dict[int, list[int]] = {}
        self._judged: dict[Key, float] = {}

    def report(self, terminals: list[Terminal], now: float) -> None:
        """Takes the editor's word on what terminals it has."""
        for terminal in terminals:
            known = self.open.get(terminal.buffer)
            if terminal.focused or not known or known.focused:
                self._used_at[terminal.buffer] = now
            if terminal.id and not known:
                self._link((terminal.agent, terminal.id), terminal, terminal.pid)
        self.open = {terminal.buffer: terminal for terminal in terminals}

    def running(self, agent: str) -> list[str]:
        return [id for (name, id), link in self.links.items() if name == agent and not link.ended_at]

    def session_in(self, buffer: int) -> Key | None:
        return next((key for key, link in self.links.items() if link.buffer == buffer), None)

    def match(self, sightings: list[Sighting], now: float) -> None:
        if not self.open and not self.links:
            return
        self._match_by_process(sightings)
        for sighting in sightings:
            link = self.links.get(sighting.key)
            if link and link.ended_at and sighting.transcript.prompted_at > link.ended_at:
                del self.links[sighting.key]  # It has been resumed elsewhere.
            if sighting.key not in self.links:
                self._match_by_directory(sighting, now)
        for key, link in list(self.links.items()):
            terminal = self.open.get(link.buffer)
            if not link.ended_at and (not terminal or terminal.exited or not self._processes.lives(link.pid)):
                link.ended_at = now
            if not terminal:
                link.buffer = 0
                if now - link.ended_at > _MEMORY_SECONDS:
                    del self.links[key]
        for sighting in sightings:
            if link := self.links.get(sighting.key):
                self._read_title(link, sighting, now)

    def _match_by_process(self, sightings: list[Sighting]) -> None:
        """A registry entry or a lock names the session's process, which descends from its terminal's."""
        owned = [
            (s, s.presence, s.presence.pid)
            for s in sightings
            if s.presence and s.presence.pid and not s.presence.daemon
        ]
        self._lineages = {pid: self._lineages.get(pid) or self._processes.lineage(pid) for *_, pid in owned}
        best: dict[int, tuple[tuple[int, float], Key, int]] = {}
        for sighting, presence, pid in owned:
            if terminal := self._terminal_of(self._lineages[pid]):
                # Of an agent and one that it started, the outer; of one process's threads, the latest.
                claim = (
                    -self._lineages[pid].index(terminal.pid),
                    max(sighting.transcript.updated_at, presence.since),
                )
                best[terminal.buffer] = max(
                    best.get(terminal.buffer, (claim, ("", ""), 0)), (claim, sighting.key, pid)
                )
        for buffer, (_, key, pid) in best.items():
            link = self.links.get(key)
            if not link or link.ended_at or link.buffer != buffer:
                self._link(key, self.open[buffer], pid)

    def _match_by_directory(self, sighting: Sighting, now: float) -> None:
        """Gemini and Codex's daemon name no terminal. If every candidate runs here, it is the one in use."""
        transcript, presence = sighting.transcript, sighting.presence
        nameless = presence and (presence.daemon or presence.state == "unknown")
        if not nameless or not transcript.cwd or now - transcript.prompted_at > _TYPING_SECONDS:
            return
        if self._judged.get(sighting.key) == transcript.prompted_at:
            return
        self._judged[sighting.key] = transcript.prompted_at
        rivals = [
            (self._terminal_of(self._processes.lineage(pid)), pid)
            for pid, cwd in self._processes.running(sighting.agent.name).items()
            if cwd == os.path.realpath(transcript.cwd)
            and not sighting.agent.is_daemon(self._processes.arguments(pid))
        ]
        here = [(terminal, pid) for terminal, pid in rivals if terminal]
        if here and len(here) == len(rivals):
            terminal, pid = max(here, key=lambda rival: (rival[0].focused, self._used_at[rival[0].buffer]))
            in_use = (
                terminal.focused or transcript.prompted_at - self._used_at[terminal.buffer] < _TYPING_SECONDS
            )
            if in_use and transcript.prompted_at >= terminal.started_at:
                self._link(sighting.key, terminal, pid)

    def _terminal_of(self, lineage: list[int]) -> Terminal | None:
        return next((each for each in self.open.values() if each.pid in lineage and not each.exited), None)

    def _link(self, key: Key, terminal: Terminal, pid: int) -> None:
        if (previous := self.session_in(terminal.buffer)) and previous != key:
            self.links[previous].buffer = 0  # Its id has rotated.
        self.links[key] = Link(terminal.buffer, pid, terminal.started_at)

    def _read_title(self, link: Link, sighting: Sighting, now: float) -> None:
        titled = None if link.ended_at else sighting.agent.title_presence(self.open[link.buffer].title)
        if not (titled and link.titled and titled.state == link.titled.state):
            link.titled = titled and Presence(titled.state, titled.reason, since=now)
