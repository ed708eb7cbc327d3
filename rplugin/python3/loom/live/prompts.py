"""Tracing a prompt to the terminal that took it, where no file names the session's process.

That is so for Gemini and for Codex's daemon. A terminal is chosen only if the processes, the titles and the
user's whereabouts leave no other choice.
"""

import os
from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct

from loom.agents.transcript import Transcript
from loom.live.feed import Sighting
from loom.live.links import Link, terminal_of
from loom.model import Key, Terminal
from loom.processes import Processes

_TYPING_SECONDS = 10  # How long a prompt may take from the keyboard to a tick.


class _Use(Struct):
    """When a terminal last got the focus, last had it, and last changed its title."""

    entered_at: float = 0
    focused_at: float = 0
    retitled_at: float = 0


class PromptTracer:
    def __init__(self, processes: Processes, links: dict[Key, Link]) -> None:
        self._processes = processes
        self._links = links
        self._open: dict[int, Terminal] = {}
        self._uses: dict[int, _Use] = {}
        self._suspects: dict[tuple[Key, float], dict[int, int]] = {}  # For a prompt, a pid in each buffer.

    def observe(self, terminals: dict[int, Terminal], now: float) -> None:
        self._uses = {buffer: self._use_of(terminal, now) for buffer, terminal in terminals.items()}
        self._open = terminals

    def trace(self, seen: dict[Key, Sighting], now: float) -> Iterator[tuple[Key, Terminal, int]]:
        """Yields a session, its terminal and its pid. Link each at once: that rules its terminal out."""
        # The process table is slow to read, so a prompt's suspects are found once, when it is first seen.
        known, self._suspects = self._suspects, {}
        running = cache(self._processes.running)
        unplaced = [
            each for key, each in seen.items() if key not in self._links and _needs_placing(each, now)
        ]
        for sighting in sorted(unplaced, key=lambda each: -each.transcript.prompted_at):
            prompt = sighting.key, sighting.transcript.prompted_at
            suspects = known[prompt] if prompt in known else self._find_suspects(sighting, running)
            self._suspects[prompt] = suspects
            terminals = [self._open[buffer] for buffer in suspects if buffer in self._open]
            possible = [terminal for terminal in terminals if not self._has_alibi(terminal, sighting, seen)]
            if terminal := self._typed_in(possible, sighting.transcript, now) or _at_work(possible, sighting):
                yield sighting.key, terminal, suspects[terminal.buffer]

    def _use_of(self, terminal: Terminal, now: float) -> _Use:
        known, use = self._open.get(terminal.buffer), self._uses.get(terminal.buffer, _Use())
        was_focused = known is not None and known.focused
        return _Use(
            entered_at=now if terminal.focused and known and not was_focused else use.entered_at,
            focused_at=now if terminal.focused or was_focused else use.focused_at,
            retitled_at=now if known and terminal.title != known.title else use.retitled_at,
        )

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
            if not (terminal := terminal_of(lineage, self._open)):
                return {}
            suspects.setdefault(terminal.buffer, lineage[0])
        return suspects

    def _has_alibi(self, terminal: Terminal, sighting: Sighting, seen: dict[Key, Sighting]) -> bool:
        """Whether the terminal was busy with another session, or its title tells of another turn or none."""
        transcript, retitled_at = sighting.transcript, self._uses[terminal.buffer].retitled_at
        titled = sighting.agent.title_presence(terminal.title)
        for key, link in self._links.items():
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
        return self._open[max(visits)[-1]] if visits and now - at < _TYPING_SECONDS else None


def _needs_placing(sighting: Sighting, now: float) -> bool:
    transcript, presence = sighting.transcript, sighting.presence
    nameless = presence is not None and (presence.daemon or presence.state == "unknown")
    current = transcript.turn_open or now - transcript.prompted_at < _TYPING_SECONDS
    return nameless and current and bool(transcript.cwd and transcript.prompted_at)


def _at_work(terminals: list[Terminal], sighting: Sighting) -> Terminal | None:
    """The only one whose title shows a turn. This places a prompt that came before loom was watching."""
    busy = [terminal for terminal in terminals if sighting.agent.title_presence(terminal.title)]
    return busy[0] if len(busy) == 1 and sighting.transcript.turn_open else None
