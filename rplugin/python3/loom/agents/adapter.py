"""The interface behind which each agent's formats and command line stay."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from msgspec import Struct
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.layout import Layout, entries
from loom.agents.transcript import Message, Transcript
from loom.model import Checklist, Command, Presence
from loom.paths import Paths

if TYPE_CHECKING:
    from loom.processes import Processes

T = TypeVar("T", bound=Transcript)

GLIMPSE_BYTES = 8 << 20
_HEAD_BYTES = 256 << 10


class Move(Struct, frozen=True):
    """Where a fork goes: from one checkout to another, and the directory in which it runs there."""

    source: str
    target: str
    cwd: str
    branch: str = ""


class Agent(Generic[T]):
    transcript_type: type[T]
    records: ClassVar[Decoder[Any]]
    child_variables: ClassVar[tuple[str, ...]] = ()  # They tell a CLI that another agent started it.
    task_tools_advice: ClassVar[str] = ""
    tracks_processes: ClassVar[bool] = False  # It has a folder that shows which sessions are open.

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.name = layout.name
        self.product = layout.product
        self.root = layout.root

    # Transcripts

    def blank(self, path: str) -> T:
        """A transcript of which nothing has been read."""
        return self.transcript_type(path=path, id=self.layout.stem(path))

    def read(self, transcript: T) -> Iterator[list[Message]]:
        """Reads on to the end of the file, and yields what was said a batch at a time."""
        return self._read_file(transcript)

    def glimpse(self, path: str) -> T:
        """Reads a small file whole, and a large one at both ends."""
        transcript = self.blank(path)
        tail = os.stat(path).st_size - GLIMPSE_BYTES
        if tail > GLIMPSE_BYTES and path.endswith(".jsonl"):
            for _ in self._read_file(transcript):
                if transcript.cursor.offset >= _HEAD_BYTES:
                    break
            transcript.skip_ahead()
            transcript.cursor.offset, transcript.cursor.mid_line = tail, True
        for _ in self.read(transcript):
            pass
        return transcript

    def names(self) -> dict[str, str]:
        """The contents of the layout's `names_file`: a name for each session id."""
        return {}

    def _read_file(self, transcript: T) -> Iterator[list[Message]]:
        for records in jsonl.batches(transcript.path, transcript.cursor, self.records):
            said: list[Message] = []
            transcript.absorb(records, said)
            yield said

    # The board

    def checklist(self, transcript: T) -> Checklist:
        """The list that the transcript itself holds, unless the agent has put it aside."""
        return Checklist()

    def activity(self, transcript: T) -> str:
        """What the open turn is doing."""
        return ""

    def list_names(self, id: str) -> tuple[str, ...]:
        """The folders in `lists_folder` that may hold a session's tasks."""
        return (id,)

    def list_alias(self, folder: str, names: list[str]) -> str:
        """The name of the list that a folder with these entries stands for, if it has no tasks of its own."""
        return ""

    def owns_list(self, name: str) -> bool:
        """Whether a folder of this name belongs to one session alone."""
        return True

    def presences(self, processes: Processes, *, fresh: bool) -> dict[str, Presence] | None:
        """The sessions that have a process, or had one that died. None: there is no telling.

        Unless `fresh`, an answer that is costly to get may be a moment old.
        """
        return None

    def absence(self, transcript: T) -> Presence | None:
        """What it means that `presences` lacks a session. None: it has ended cleanly."""
        return None

    def is_daemon(self, arguments: list[str]) -> bool:
        """Whether a process of the agent is a background server, which belongs to no terminal."""
        return False

    def title_presence(self, title: str) -> Presence | None:
        """What the title of the agent's terminal says."""
        return None

    # Launching

    def new(self) -> Command:
        return Command()

    def resume(self, transcript: T, cwd: str, *, duplicated: bool) -> Command:
        raise NotImplementedError

    def fork(self, transcript: T, move: Move) -> Command:
        raise NotImplementedError

    def same_model(self, transcript: T, cmd: list[str]) -> Command:
        """What keeps a continued session on its model, where the CLI does not see to that."""
        return Command()

    def task_tools(self, cwd: str, cmd: list[str], paths: Paths) -> bool | None:
        """Whether the user's own settings switch task lists on or off, if they say."""
        return None

    def enable_task_tools(self) -> Command:
        return Command()

    # Retention

    def retention_days(self) -> float | None:
        """After how long the agent deletes a transcript, if it does."""
        return None

    def expiry_base(self, modified_at: float, updated_at: float) -> float:
        """From when retention counts."""
        return modified_at

    def belongings(self, transcript: T) -> list[str]:
        """The other files that the session needs in order to go on."""
        return []


def files_under(folder: str) -> list[str]:
    paths = [f"{folder}/{name}" for name in entries(folder)]
    nested = (files_under(path) for path in paths if os.path.isdir(path) and not os.path.islink(path))
    return [path for path in paths if os.path.isfile(path)] + [path for group in nested for path in group]
