"""A `:terminal` buffer as its user meets it: a screen, a title and a keyboard."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.support.editor import Editor

PATIENCE = 60.0  # Seconds. Gemini takes over ten just to start on a busy machine.


@dataclass(frozen=True)
class Terminal:
    """It works on the buffer, so the terminal may be hidden, or covered by one of loom's windows."""

    editor: Editor
    buffer: int

    @classmethod
    def open(cls, editor: Editor, argv: list[str], cwd: Path) -> "Terminal":
        """Start a program in a new tab, without loom."""
        editor.lua("vim.cmd.tabnew(); vim.fn.jobstart(...)", argv, {"term": True, "cwd": cwd})
        return cls.current(editor)

    @classmethod
    def current(cls, editor: Editor) -> "Terminal":
        """Wait for the cursor to be in a terminal, as after `:LoomNew`."""
        in_terminal = "return vim.b.terminal_job_id and vim.api.nvim_get_current_buf()"
        return cls(editor, editor.until(lambda: editor.lua(in_terminal)))

    @property
    def text(self) -> str:
        lines = self.editor.lua("return vim.api.nvim_buf_get_lines(..., 0, -1, false)", self.buffer)
        return "\n".join(lines).rstrip()

    @property
    def title(self) -> str:
        return self.editor.lua("return vim.b[...].term_title", self.buffer)

    @property
    def pid(self) -> int:
        """For Codex and Gemini this is a Node launcher, and the agent is its child."""
        return self.editor.lua("return vim.b[...].terminal_job_pid", self.buffer)

    def send(self, keys: str) -> None:
        self.editor.lua(
            "local buf, keys = ...; vim.fn.chansend(vim.bo[buf].channel, keys)", self.buffer, keys
        )

    def see(self, text: str) -> None:
        self.until(lambda: text in self.text, repr(text))

    def until(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"Gave up waiting for {what}. The terminal:\n{self.text}"
            time.sleep(0.05)
