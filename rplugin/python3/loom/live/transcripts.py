"""Choosing which of an agent's transcripts to follow, and sharing the reading time between them."""

import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from loom.agents.adapter import Agent
from loom.agents.layout import stems
from loom.live.follower import Follower, Reading
from loom.live.watch import ACTIVE_SECONDS, Watch

Guard = Callable[[], AbstractContextManager[None]]  # Keeps a failure from spreading.


class Transcripts:
    """Sessions go by their stems here: as much of an id as the file's name tells."""

    def __init__(self, agent: Agent[Any], guard: Guard) -> None:
        self.readings: dict[str, Reading] = {}
        self.changed: set[str] = set()  # The files that the last poll found changed.
        self._agent = agent
        self._guard = guard
        self._watch = Watch(agent.layout.folders, agent.layout.stem)
        self._paths: dict[str, tuple[str, ...]] = {}
        self._followed: dict[str, dict[str, Follower]] = {}
        self._queue: dict[str, None] = {}  # The last one is read first.
        self._horizon = float("inf")

    @property
    def behind(self) -> bool:
        return bool(self._queue)

    def stem(self, id: str) -> str:
        """Empty if the session has no transcript."""
        return next((stem for stem in stems(id) if stem in self._paths), "")

    def poll(self, now: float, horizon: float, share: float, open_ids: list[str], ids: Iterable[str]) -> None:
        """Follows what changed since `horizon`, the open sessions and, less closely, the other `ids`."""
        open_stems = set(map(self.stem, open_ids))
        watched = [path for stem in open_stems for path in self._paths.get(stem, ())]
        stamps = self._watch.stamps
        watched += [path for path in self._watch.latest if now - stamps[path][0] < ACTIVE_SECONDS]
        # The first transcript of an open session may turn up in any folder.
        self.changed = self._watch.poll(watched, share, search="" in open_stems)
        for path in self.changed:
            self._note_change(path)
        candidates = stamps if horizon < self._horizon else self.changed & stamps.keys()
        self._horizon = horizon
        recent = [path for path in candidates if stamps[path][0] >= horizon]
        for path in sorted(recent, key=stamps.__getitem__):
            self._follow(self._agent.layout.stem(path))
        for stem in map(self.stem, [*ids, *open_ids]):
            if stem and stem not in self.readings:
                self._follow(stem)

    def read(self, deadline: float) -> None:
        while self._queue and time.monotonic() < deadline:
            stem, _ = self._queue.popitem()
            followers = self._followed[stem].values()
            for follower in followers:
                if follower.behind:
                    with self._guard():
                        follower.advance(deadline)
            if readings := [follower.reading for follower in followers if follower.reading]:
                self.readings[stem] = max(readings, key=lambda reading: reading.transcript.rank)
            if any(follower.behind for follower in followers):
                self._queue = {stem: None} | self._queue

    def is_pending(self, id: str) -> bool:
        stem = self.stem(id)
        return stem in self._queue and stem not in self.readings

    def forget(self, needed: Callable[[Reading], bool]) -> None:
        """Lets go of the other sessions, except the latest: they are likely to grow, and be read on."""
        latest = set(self._watch.latest)
        for stem, reading in list(self.readings.items()):
            if latest.isdisjoint(self._paths[stem]) and stem not in self._queue and not needed(reading):
                del self.readings[stem], self._followed[stem]

    def _note_change(self, path: str) -> None:
        stem = self._agent.layout.stem(path)
        others = tuple(other for other in self._paths.pop(stem, ()) if other != path)
        if paths := others + ((path,) if path in self._watch.stamps else ()):
            self._paths[stem] = paths
        if stem in self._followed:
            if follower := self._followed[stem].get(path):
                follower.due = True
            self._follow(stem)

    def _follow(self, stem: str) -> None:
        known = self._followed.pop(stem, {})
        self._queue.pop(stem, None)
        if stem in self._paths:
            self._followed[stem] = {
                path: known.get(path) or Follower(self._agent, path) for path in self._paths[stem]
            }
            self._queue[stem] = None
        else:
            self.readings.pop(stem, None)
