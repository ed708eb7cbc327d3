"""What every agent's transcript comes down to."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from loom.jsonl import Cursor

Timestamp = Annotated[datetime, Meta(tz=True)]
Kind = Literal["", "headless", "archived", "unresumable", "subagent", "empty"]
Message = tuple[bool, str]  # Whether the user said it, and the text.

TITLE_LIMIT = 200
CALLS_KEPT = 64  # Of those without an answer.
_EDITED_LIMIT = 5000
_TOKEN_LIMIT = 1 << 40
_PAST = {
    "Asking": "Asked",
    "Delegating:": "Delegated:",
    "Editing": "Edited",
    "Fetching": "Fetched",
    "Planning": "Thinking",
    "Reading": "Read",
    "Running": "Ran",
    "Searching": "Searched",
    "Using": "Used",
}


class Transcript(Struct, kw_only=True, omit_defaults=True):
    """What the records read so far say of a session. It can be stored, and read on from there."""

    path: str
    id: str
    cursor: Cursor = field(default_factory=Cursor)
    cwd: str = ""
    branch: str = ""
    model: str = ""
    name: str = ""  # The user's.
    summary: str = ""  # The agent's.
    prompt: str = ""  # The first real one.
    spoken: bool = False
    origin: Kind = ""
    context_tokens: int = 0
    edited: dict[str, None] = {}  # An ordered set.
    updated_at: float = 0
    prompted_at: float = 0
    answered_at: float = 0  # When a turn last ended well.
    turn_open: bool = False
    called_at: float = 0  # When the call that has no answer yet was made.

    @property
    def title(self) -> str:
        return self.name or self.summary or self.prompt

    @property
    def kind(self) -> Kind:
        """Why the session is not listed unless asked for; empty for an ordinary one."""
        return self.origin if self.spoken or self.origin == "subagent" else "empty"

    @property
    def rank(self) -> str:
        """Of the files that one session has, the highest is the current one."""
        resumable = self.origin != "unresumable"
        plain = self.path.endswith(".jsonl")
        return f"{self.spoken:d}{resumable:d} {self.updated_at:016.3f} {plain:d} {self.cursor.offset:015d}"

    def absorb(self, records: list[Any], said: list[Message]) -> None:
        """Takes in the next records, and adds to `said` what the user and the agent said in them."""
        raise NotImplementedError

    def skip_ahead(self) -> None:
        """Forgets what the records that are about to be passed over may have outdated."""
        self.turn_open = False
        self.called_at = self.prompted_at = 0

    def hear(self, text: str, at: float, said: list[Message]) -> None:
        """The user said something, which starts a turn."""
        self.prompted_at = at
        self.turn_open = self.spoken = True
        if text:
            said.append((True, text))
            self.prompt = self.prompt or headline(text)

    def edit(self, path: str) -> None:
        if len(self.edited) < _EDITED_LIMIT:
            self.edited[path if path.startswith("/") or not self.cwd else f"{self.cwd}/{path}"] = None


def headline(text: str) -> str:
    return " ".join(text.lstrip()[: TITLE_LIMIT * 4].split())[:TITLE_LIMIT]


def directory(value: object) -> str:
    """Empty unless the system would take it for a path."""
    return value if isinstance(value, str) and "\0" not in value else ""


def token_count(number: object) -> int:
    """0 unless it is plausible. JSON's numbers have no limit, and the index's do."""
    return number if isinstance(number, int) and 0 < number < _TOKEN_LIMIT else 0


def done(activity: str) -> str:
    """The same line once the call has its answer."""
    verb, space, subject = activity.partition(" ")
    return _PAST.get(verb, verb) + space + subject


def doing(verb: str, subject: object) -> str:
    """A line for what a tool call does. Tools are free to give their arguments any type."""
    return f"{verb} {subject[:TITLE_LIMIT]}" if isinstance(subject, str) else verb
