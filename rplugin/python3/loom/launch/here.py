"""The editor as it was when the user asked for something."""

import os

from msgspec import Struct

from loom.errors import LoomError
from loom.model import Block, Key, Terminal


class Here(Struct, frozen=True):
    cwd: str  # It may be gone, as after removing the worktree that the user was in. See `directory`.
    buffer: int
    path: str  # Its $PATH.
    blocks: list[Block]  # Hidden ones too.
    waiting: list[Block]  # The longest-waiting first.
    terminals: list[Terminal]  # Those that still run.
    sessions: dict[int, Key]  # The session in each terminal buffer, running or not.

    @property
    def directory(self) -> str:
        if not os.path.isdir(self.cwd):
            raise LoomError("this window's directory is gone; :cd to another")
        return self.cwd

    def block(self, agent: str, id: str) -> Block | None:
        return next((block for block in self.blocks if block.key == (agent, id)), None)

    def current_terminal(self) -> Terminal | None:
        """The one that the user is at, if loom launched it."""
        return next((each for each in self.terminals if each.buffer == self.buffer and each.agent), None)

    def terminal_of(self, id: str) -> int:
        """The buffer in which a session runs, or the fresh one that stands for it; else 0."""
        for terminal in self.terminals:
            if id in (self.sessions.get(terminal.buffer, ("", ""))[1], terminal.stands_for):
                return terminal.buffer
        return 0

    def existing(self, *directories: str) -> str:
        """The first of the directories that exists, else this one."""
        return next(filter(os.path.isdir, directories), "") or self.directory
