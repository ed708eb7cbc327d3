"""Putting one agent's transcripts, task lists and processes together, session by session."""

from typing import Any

from msgspec import Struct

from loom.agents.adapter import Agent
from loom.agents.transcript import Transcript
from loom.live.follower import Reading
from loom.live.lists import TaskLists
from loom.live.transcripts import Guard, Transcripts
from loom.model import Checklist, Key, Presence
from loom.processes import Processes

_UNKNOWN = Presence("unknown")


class Sighting(Struct, kw_only=True):
    """All that the files say of one session."""

    agent: Agent[Any]
    transcript: Transcript  # A blank one if there is none.
    presence: Presence | None  # None: it has ended cleanly.
    checklist: Checklist = Checklist()
    title: str = ""
    activity: str = ""

    @property
    def key(self) -> Key:
        return self.agent.name, self.transcript.id


class Feed:
    def __init__(self, agent: Agent[Any], processes: Processes, guard: Guard) -> None:
        self.agent = agent
        self.transcripts = Transcripts(agent, guard)
        self._processes = processes
        self._lists = TaskLists(agent)
        self._presences: dict[str, Presence] | None = None
        self._open: dict[str, None] = {}  # An ordered set.
        self._seen: set[str] = set()

    def poll(self, now: float, horizon: float, share: float, in_terminals: list[str]) -> None:
        self._presences = self.agent.presences(self._processes, fresh=False)
        was_open, self._open = self._open, dict.fromkeys([*(self._presences or ()), *in_terminals])
        watched = list(was_open | self._open)  # One that has just closed may have written its last words.
        self._lists.poll(now, horizon, share, watched)
        if self._presences is not None:
            share /= 5  # A session that is resumed shows there, so the sweep is only a safety net.
        unfinished = [name for name, checklist in self._lists.checklists().items() if checklist.unfinished]
        self.transcripts.poll(now, horizon, share, watched, unfinished)

    def sightings(self, horizon: float) -> list[Sighting]:
        self.transcripts.forget(lambda reading: self._needs(reading, horizon))
        lists = self._lists.checklists()
        names = self.agent.names() if self.transcripts.readings else {}
        found = {}
        for reading in self.transcripts.readings.values():
            transcript = reading.transcript
            found[transcript.id] = Sighting(
                agent=self.agent,
                transcript=transcript,
                presence=self._presence(transcript),
                checklist=reading.checklist,
                title=names.get(transcript.id) or transcript.title,
                activity=reading.activity,
            )
        for id in self._open:
            # One that was seen before its first prompt stays while that is being read.
            if id not in found and (id in self._seen or not self.transcripts.is_pending(id)):
                found[id] = self._bare(id)
        # After /clear, a team's list has several sessions. It is shown once, with the one that uses it.
        for sighting in sorted(found.values(), key=_claim, reverse=True):
            if checklist := lists.pop(self._lists.name_for(sighting.transcript.id), None):
                sighting.checklist = checklist
        for name, checklist in lists.items():
            if checklist.unfinished and name not in found and not self.transcripts.is_pending(name):
                found[name] = self._bare(name)
                found[name].checklist = checklist
        self._seen = set(found)
        return [sighting for sighting in found.values() if sighting.transcript.kind != "subagent"]

    def _needs(self, reading: Reading, horizon: float) -> bool:
        """Whether the session may have a block, or proves that a list should have none."""
        transcript = reading.transcript
        if transcript.id in self._open or self._lists.name_for(transcript.id):
            return True
        unfinished = transcript.turn_open or reading.checklist.unfinished
        stale = 0 < max(transcript.updated_at, reading.checklist.updated_at) < horizon
        return unfinished and not stale and self._presence(transcript) is not None

    def _presence(self, transcript: Transcript) -> Presence | None:
        if self._presences is None:
            return _UNKNOWN
        return self._presences.get(transcript.id) or self.agent.absence(transcript)

    def _bare(self, id: str) -> Sighting:
        presence = (self._presences or {}).get(id, _UNKNOWN)
        return Sighting(agent=self.agent, transcript=Transcript(path="", id=id), presence=presence)


def _claim(sighting: Sighting) -> tuple[bool, float]:
    return bool(sighting.presence and sighting.presence.alive), sighting.transcript.updated_at
