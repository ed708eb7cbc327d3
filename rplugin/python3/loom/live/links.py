"""The ties between sessions, processes and this editor's terminals."""

from msgspec import Struct

from loom.agents.transcript import Transcript
from loom.model import Presence, Terminal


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


def terminal_of(lineage: list[int], terminals: dict[int, Terminal]) -> Terminal | None:
    """The terminal in which a process runs, given that process and its ancestors."""
    return next((each for each in terminals.values() if each.pid in lineage and not each.exited), None)
