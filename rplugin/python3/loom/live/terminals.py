"""Which session runs in which of this editor's terminals.

There are three ways to know. Loom launched it there; or a registry entry or a lock names a process that
descends from the terminal's; or `prompts` traces a prompt to it.
"""

from typing import Any

from loom.agents.adapter import Agent
from loom.live.feed import Sighting
from loom.live.links import Link, terminal_of
from loom.live.prompts import PromptTracer
from loom.model import Key, Presence, Terminal
from loom.processes import Processes

_MEMORY_SECONDS = 24 * 3600


class Terminals:
    def __init__(self, processes: Processes) -> None:
        self.open: dict[int, Terminal] = {}
        self.links: dict[Key, Link] = {}
        self._processes = processes
        self._tracer = PromptTracer(processes, self.links)
        self._lineages: dict[int, list[int]] = {}

    def report(self, terminals: list[Terminal], now: float) -> None:
        """Takes the editor's word on what terminals it has."""
        for terminal in terminals:
            if terminal.id and terminal.buffer not in self.open:
                self._link((terminal.agent, terminal.id), terminal, terminal.pid, now)
        self.open = {terminal.buffer: terminal for terminal in terminals}
        self._tracer.observe(self.open, now)

    def running(self, agent: str) -> list[str]:
        return [id for (name, id), link in self.links.items() if name == agent and not link.ended_at]

    def match(self, sightings: list[Sighting], now: float) -> None:
        if not self.open and not self.links:
            return
        seen = {sighting.key: sighting for sighting in sightings}
        self._match_by_process(sightings, now)
        self._end_links(seen, now)
        for key, terminal, pid in self._tracer.trace(seen, now):
            self._link(key, terminal, pid, now)
        for key, link in self.links.items():
            if key in seen:
                self._read_title(link, seen[key].agent, now)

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

    def _match_by_process(self, sightings: list[Sighting], now: float) -> None:
        known, self._lineages = self._lineages, {}
        claims = []
        for sighting in sightings:
            presence = sighting.presence
            if presence and presence.pid and not presence.daemon:
                pid = presence.pid
                lineage = self._lineages[pid] = known.get(pid) or self._processes.lineage(pid)
                if terminal := terminal_of(lineage, self.open):
                    # Of an agent and one that it started, the outer; of one process's threads, the latest.
                    rank = -lineage.index(terminal.pid), max(sighting.transcript.updated_at, presence.since)
                    claims.append((rank, terminal.buffer, sighting.key, pid))
        for buffer, (key, pid) in {buffer: (key, pid) for _, buffer, key, pid in sorted(claims)}.items():
            link = self.links.get(key)
            if not link or link.ended_at or (link.buffer, link.pid) != (buffer, pid):
                self._link(key, self.open[buffer], pid, now)
