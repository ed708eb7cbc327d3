"""Following one transcript as it grows."""

import os
import time
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from loom.agents.adapter import GLIMPSE_BYTES, Agent
from loom.agents.transcript import Transcript, done
from loom.model import Checklist


class Reading(Struct, frozen=True):
    """A transcript as it stood when it was last read to its end."""

    transcript: Transcript
    checklist: Checklist
    activity: str


class Follower:
    def __init__(self, agent: Agent[Any], path: str) -> None:
        self.reading: Reading | None = None
        self.due = True  # The file has changed since the reading began.
        self._agent = agent
        self._path = path
        self._transcript: Transcript | None = None
        self._batches: Iterator[object] | None = None

    @property
    def behind(self) -> bool:
        return self.due or self._batches is not None

    def advance(self, deadline: float) -> None:
        """Reads until the end of the file, or of the time (on the monotonic clock)."""
        try:
            if self.due and not self._in_history():
                self._begin()
            for _ in self._batches or ():
                if time.monotonic() > deadline:
                    return
            self._publish(self._transcript)
            self._batches = None
        except Exception as error:
            self._transcript = self._batches = None  # It is read anew when it changes.
            if not isinstance(error, OSError):  # Of those, the index tells the health check.
                raise

    def _in_history(self) -> bool:
        """Whether it is still in the files that a fork inherits. The cursor can't mark a place in those."""
        return bool(self._batches and self._transcript and self._transcript.cursor.offset == 0)

    def _begin(self) -> None:
        self.due = False
        if self._transcript is None or not self._transcript.cursor.fits(self._path):
            self._transcript = self._agent.blank(self._path)
        self._batches = self._agent.read(self._transcript)
        if os.stat(self._path).st_size - self._transcript.cursor.offset > 2 * GLIMPSE_BYTES:
            self._publish(self._agent.glimpse(self._path))

    def _publish(self, transcript: Transcript | None) -> None:
        if transcript is None or _half_written(transcript):
            return
        activity = self._agent.activity(transcript) if transcript.turn_open else ""
        activity = activity if transcript.called_at else done(activity)
        self.reading = Reading(structs.replace(transcript), self._agent.checklist(transcript), activity)


def _half_written(transcript: Transcript) -> bool:
    """Older Geminis write one document anew for each message, and a part of it reads as damage alone."""
    return transcript.cursor.skipped > 0 and transcript.cursor.offset == 0 and not transcript.spoken
