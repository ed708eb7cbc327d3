"""Finding a session's transcript on disk, at the moment when it is needed."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from loom.agents.adapter import Agent
from loom.agents.layout import entries
from loom.agents.transcript import Transcript
from loom.errors import LoomError
from loom.model import Key
from loom.paths import Paths

_ID = re.compile(r"[0-9A-Za-z][\w-]{0,127}", re.ASCII)
FULL_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Located(Struct, frozen=True):
    transcript: Transcript
    copies: int = 1
    error: OSError | None = None  # The check failed, so the transcript is blank, and may well exist.


def checked_id(id: str) -> str:
    """An id goes on a command line and into paths."""
    if not _ID.fullmatch(id):
        raise LoomError(f"not a session id: {id!r}")
    return id


def transcript_paths(agent: Agent[Any], id: str) -> list[str]:
    return [path for path, stem in agent.layout.transcripts() if stem in (id, id[:8])]


def locate(agent: Agent[Any], id: str) -> Located | None:
    """The session's current transcript. None only if it is provably absent, or holds no message."""
    errors: list[OSError] = []

    def list_folder(folder: str) -> list[str]:
        try:
            return entries(folder)
        except OSError as error:
            errors.append(error)
            return []

    found = []
    for path, stem in agent.layout.transcripts(list_folder):
        if stem in (id, id[:8]):
            try:
                found.append(_read(agent, path))
            except FileNotFoundError:
                continue
            except OSError as error:
                errors.append(error)
    found = [transcript for transcript in found if transcript.id in (id, id[:8])]
    best = max(found, key=lambda transcript: transcript.rank, default=None)
    if best and best.spoken:
        return Located(best, len(found))
    return Located(Transcript(path="", id=id), error=errors[0]) if errors else None


def sessions_starting(agents: Iterable[Agent[Any]], paths: Paths, start: str) -> list[Key]:
    """The sessions whose id starts so, kept ones too. An agent that can't be checked may have any."""
    keys, unchecked = [], []
    for agent in agents:
        try:
            keys += [(agent.name, id) for id in agent.layout.kept_ids(paths) if id.startswith(start)]
            for path, stem in agent.layout.transcripts():
                if stem.startswith(start) or stem == start[:8]:
                    id = stem if len(stem) > 8 else agent.glimpse(path).id
                    keys += [(agent.name, id)] if id.startswith(start) else []
        except OSError:
            unchecked += [(agent.name, start)] if FULL_ID.fullmatch(start) else []
    return list(dict.fromkeys(keys or unchecked))


def _read(agent: Agent[Any], path: str) -> Transcript:
    transcript: Transcript = agent.glimpse(path)
    if not transcript.spoken:  # Only the whole file can prove that.
        transcript = agent.blank(path)
        for _ in agent.read(transcript):
            pass
    return transcript
