"""The editor as it was when the user asked for something."""

from msgspec import Struct

from loom.model import Block, Key, Terminal


class Here(Struct, frozen=True):
    cwd: str
    buffer: int
    path: str  # Its $PATH.
    blocks: list[Block]  # Hidden ones too.
    waiting: list[Block]  # The longest-waiting first.
    terminals: list[Terminal]  # Those that still run.
    sessions: dict[int, Key]  # The session in each terminal buffer, running or not.

    def terminal_of(self, id: str) -> int:
        """The buffer in which a session runs, or 0."""
        for terminal in self.terminals:
            if id in (self.sessions.get(terminal.buffer, ("", ""))[1], terminal.stands_for) and id:
                return terminal.buffer
        return 0
