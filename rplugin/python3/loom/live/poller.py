"""The tick: from every agent's files to every session's block."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from loom.agents.adapter import Agent
from loom.live.feed import Feed, Sighting
from loom.live.states import block_for
from loom.live.terminals import Terminals
from loom.model import Block
from loom.processes import Processes

_SWEEP_SECONDS = 24  # Each file of an agent that shows no open sessions is looked at this often.
_SLICE_SECONDS = 0.004


class Poller:
    def __init__(
        self, agents: Iterable[Agent[Any]], processes: Processes, clock: Callable[[], float]
    ) -> None:
        self.terminals = Terminals(processes)
        self.sightings: list[Sighting] = []
        self.blocks: list[Block] = []
        self.failures: list[Exception] = []  # Each cost one file or one agent. The caller takes them.
        self.feeds = [Feed(agent, processes, self._guard) for agent in agents]
        self.polled_at = clock()
        self._clock = clock

    @property
    def behind(self) -> bool:
        """Whether some transcript is still to be read to its end."""
        return any(feed.transcripts.behind for feed in self.feeds)

    def poll(self, window: float, *, complete: bool = False) -> None:
        """Takes in what changed in the last `window` seconds. Unless `complete`, reading may fall behind."""
        now = self._clock()
        share = min(abs(now - self.polled_at) / _SWEEP_SECONDS, 1)
        self.polled_at = now
        for feed in self.feeds:
            with self._guard():
                feed.poll(now, now - window, share, self.terminals.running(feed.agent.name))
        self.catch_up(float("inf") if complete else 2 * _SLICE_SECONDS)
        self.sightings = []
        for feed in self.feeds:
            with self._guard():
                self.sightings += feed.sightings(now - window)
        with self._guard():
            self.terminals.match(self.sightings, now)
        blocks = (block_for(sighting, self.terminals.links.get(sighting.key)) for sighting in self.sightings)
        self.blocks = [block for block in blocks if block]

    def catch_up(self, seconds: float = _SLICE_SECONDS) -> None:
        for feed in self.feeds:
            feed.transcripts.read(time.monotonic() + seconds)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failures.append(error)
