"""What the layers pass to each other. Times are seconds since the epoch, and 0 where unknown."""

from typing import Literal

from msgspec import Struct

State = Literal["working", "waiting", "idle", "stopped", "unknown"]
Status = Literal["pending", "in_progress", "completed", "cancelled", "blocked"]
Key = tuple[str, str]  # A session's agent and id.


class Task(Struct, frozen=True):
    id: str
    subject: str
    status: Status
    description: str = ""
    active_form: str = ""
    owner: str = ""
    blocked_by: tuple[str, ...] = ()

    @property
    def finished(self) -> bool:
        return self.status in ("completed", "cancelled")


class Checklist(Struct, frozen=True):
    tasks: tuple[Task, ...] = ()
    updated_at: float = 0
    files: tuple[str, ...] = ()  # Its task files, if they belong to one session alone.

    @property
    def unfinished(self) -> bool:
        return not all(task.finished for task in self.tasks)


class Presence(Struct, frozen=True):
    """What is known of the process behind a session. `stopped` says only that it has died."""

    state: State | None = None  # None: it lives, and the transcript tells what it does.
    reason: str = ""
    since: float = 0
    pid: int = 0
    cwd: str = ""
    daemon: bool = False  # The process serves any number of terminals, and `resume` attaches to it.

    @property
    def alive(self) -> bool:
        return self.state not in ("stopped", "unknown")


class Terminal(Struct, frozen=True):
    """A terminal buffer of this editor. `agent` and `id` are what loom launched in it, if anything."""

    buffer: int
    pid: int = 0
    title: str = ""
    cwd: str = ""
    agent: str = ""
    id: str = ""
    stands_for: str = ""  # The session that was asked for, if a fresh one had to start in its place.
    former_ids: tuple[str, ...] = ()  # The sessions that it has left, as by /clear.
    started_at: float = 0
    focused: bool = False
    exited: bool = False


class Block(Struct, frozen=True, kw_only=True):
    """One session on the board."""

    agent: str
    product: str
    id: str
    state: State
    since: float
    reason: str = ""
    title: str = ""
    cwd: str = ""
    branch: str = ""
    model: str = ""
    activity: str = ""
    called_at: float = 0  # When a call was made that may be running, or awaiting approval.
    checklist: Checklist = Checklist()
    updated_at: float = 0  # What the stale window judges.
    listed_at: float = 0  # The last task update, also one that finished the list.
    prompted_at: float = 0
    buffer: int = 0
    resumable: bool = False

    @property
    def alive(self) -> bool:
        return self.state not in ("stopped", "unknown")

    @property
    def key(self) -> Key:
        return self.agent, self.id


class Command(Struct, frozen=True):
    """What an adapter adds to its CLI's command line and environment."""

    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    id: str = ""  # The session that will run, where that is known beforehand.

    def __add__(self, other: "Command") -> "Command":
        return Command(self.args + other.args, self.env | other.env, self.id or other.id)
