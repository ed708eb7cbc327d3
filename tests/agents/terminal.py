"""A `:terminal` buffer as its user meets it: a screen and a keyboard."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from tests.support.editor import Editor

PATIENCE = 60.0  # Seconds. Gemini takes over ten just to start on a busy machine.


@dataclass(frozen=True)
class Terminal:
    editor: Editor
    buffer: int

    @property
    def text(self) -> str:
        lines = self.editor.lua("return vim.api.nvim_buf_get_lines(..., 0, -1, false)", self.buffer)
        return "\n".join(lines).rstrip()

    @property
    def has_keyboard(self) -> bool:
        return self.editor.lua("return vim.fn.mode() == 't' and vim.fn.bufnr() == ...", self.buffer)

    @property
    def process(self) -> psutil.Process:
        """For Codex and Gemini this is a Node launcher, and the agent is its child."""
        return psutil.Process(self.editor.lua("return vim.b[...].terminal_job_pid", self.buffer))

    def type(self, keys: str) -> None:
        """Go to the terminal's window, if need be, and type there."""
        if not self.has_keyboard:
            self.editor.command(f"call win_gotoid(win_findbuf({self.buffer})[0]) | startinsert")
            self.until(lambda: self.has_keyboard, "Terminal mode")
        self.editor.keys(keys)

    def submit(self, line: str) -> None:
        """Type text that is short enough to fit on one line, and Enter."""
        shown = self.text.count(line)
        self.type(line)
        self.until(lambda: self.text.count(line) > shown, f"the echo of {line!r}")
        self.press_enter()

    def press_enter(self) -> None:
        # The CLIs take an Enter that comes at once for part of a paste, or for a slip of the hand.
        # They go by the clock, and nothing shows when they are ready for it.
        self.type("")
        time.sleep(0.5)
        self.type("<CR>")

    def kill(self) -> None:
        """`kill -9` the terminal's job and all that it has started."""
        for process in [*self.process.children(recursive=True), self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.wait_for_exit()

    def wait_for_exit(self) -> None:
        running = "return vim.fn.jobwait({ vim.bo[...].channel }, 0)[1] == -1"
        self.until(lambda: not self.editor.lua(running, self.buffer), "the exit")

    def see(self, text: str) -> None:
        self.until(lambda: text in self.text, repr(text))

    def until(self, condition: Callable[[], object], what: str) -> None:
        __tracebackhide__ = True
        try:
            self.editor.until(condition, PATIENCE)
        except AssertionError as error:
            raise AssertionError(f"Gave up waiting for {what}. The terminal:\n{self.text}") from error
