"""Finding a session's transcript on disk, at the moment when it is needed."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from loom.agents.adapter import Agent
from loom.agents.layout import entries, stems
from loom.agents.transcript import Transcript
from loom.errors import LoomError
from loom.model import Key
from loom.paths import Paths

ID = re.compile(r"[0-9A-Za-z][\w-]{0,127}", re.ASCII)  # What may go on a command line and into a path.
FULL_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Located(Struct, frozen=True):
    transcript: Transcript
    paths: list[str] = []  # Of all the session's transcripts.
    error: OSError | None = None  # The check failed, so the transcript is blank, and may well exist.

    def checked(self) -> Transcript:
        """For what can't go ahead unchecked: raises the check's failure."""
        if self.error:
            raise self.error
        return self.transcript


class _Search:
    """Goes on past what it cannot read, and remembers that it has."""

    def __init__(self, agent: Agent[Any]) -> None:
        self.error: OSError | None = None
        self._agent = agent

    def entries(self, folder: str) -> list[str]:
        try:
            return entries(folder)
        except OSError as error:
            self.error = error
            return []

    def transcripts(self, start: str) -> Iterator[tuple[str, str]]:
        """Those whose names allow for an id that starts so."""
        for path, stem in self._agent.layout.transcripts(self.entries):
            if stem.startswith(start) or stem in stems(start):
                yield path, stem

    def read(self, path: str) -> Transcript | None:
        try:
            transcript: Transcript = self._agent.glimpse(path)
            if not transcript.spoken:  # Only the whole file can prove that.
                transcript = self._agent.blank(path)
                for _ in self._agent.read(transcript):
                    pass
            return transcript
        except FileNotFoundError:
            return None
        except OSError as error:
            self.error = error
            return None


def checked_id(id: str) -> str:
    if not ID.fullmatch(id):
        raise LoomError(f"not a session id: {id!r}")
    return id


def locate(agent: Agent[Any], id: str) -> Located | None:
    """The session's current transcript. None only if it is provably absent, or holds no message."""
    search = _Search(agent)
    read = (search.read(path) for path, _ in search.transcripts(id))
    found = [transcript for transcript in read if transcript and transcript.id in stems(id)]
    best = max(found, key=lambda transcript: transcript.rank, default=None)
    if best and best.spoken:
        return Located(best, [transcript.path for transcript in found])
    return Located(Transcript(path="", id=id), error=search.error) if search.error else None


def sessions_starting(agents: Iterable[Agent[Any]], paths: Paths, start: str) -> tuple[list[Key], list[Key]]:
    """The sessions whose id starts so, kept ones too; and for a full id, those that can't be ruled out."""
    found: set[Key] = set()
    unchecked = []
    for agent in agents:
        search = _Search(agent)
        ids = agent.layout.kept_ids(paths, search.entries)
        for path, stem in search.transcripts(start):
            if len(stem) > 8:
                ids.append(stem)
            elif transcript := search.read(path):
                ids.append(transcript.id)
        found.update((agent.name, id) for id in ids if id.startswith(start))
        if search.error and FULL_ID.fullmatch(start):
            unchecked.append((agent.name, start))
    return sorted(found), unchecked
