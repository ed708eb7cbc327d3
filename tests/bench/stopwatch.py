"""A real Neovim with a stopwatch, which stops at the first frame that shows a given text."""

import re
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.editor import Editor
from tests.support.home import Home

from .usage import cpu_seconds

PATIENCE = 600.0
PROBE = Path(__file__).with_name("probe.lua").read_text()
STATUSLINE = """vim.o.statusline = "[%{v:lua.require'loom'.statusline()}]" """


class Frame(NamedTuple):
    seconds: float
    """From the start of the stopwatch until the frame's flush was read."""
    text: str


class TimedEditor(Editor):
    def __init__(self, home: Home, cwd: Path | None = None, init: str = "", height: int = 50) -> None:
        self._frames: deque[Frame] = deque()
        self._started = 0.0
        super().__init__(home, cwd, width=160, height=height, init=init, config={"notify": False})

    def __enter__(self) -> "TimedEditor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def host(self) -> psutil.Process:
        children = psutil.Process(self.pid).children
        return self.until(lambda: next((each for each in children() if "--host" in each.cmdline()), None))

    def start(self, action: str | Callable[[], object]) -> None:
        """Start the stopwatch, then type keys or call a function."""
        self.lines()  # Earlier keys have had their frames.
        self._frames.clear()
        self._started = time.perf_counter()
        if isinstance(action, str):
            self.keys(action)
        else:
            action()

    def start_command(self, command: str) -> None:
        """The stopwatch starts at the <CR>."""
        self.keys(rf"<C-\><C-n>:{command}")
        self.start("<CR>")

    def frame(self, wanted: str | re.Pattern[str], timeout: float = PATIENCE) -> Frame:
        """Wait for the first frame since the start that shows `wanted`, and forget the ones before it."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted

        def found() -> Frame | None:
            while self._frames and not pattern.search(self._frames[0].text):
                self._frames.popleft()
            return self._frames[0] if self._frames else None

        return self._wait(found, f"No frame shows {wanted!r}", timeout)

    def pause(self, seconds: float) -> None:
        """Unlike `time.sleep`, it goes on taking frames, so Neovim never waits for its UI."""
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            self._receive(left)

    def settle(self) -> None:
        """Wait until the host is running, and has finished what it was reading."""
        pid, seconds = self.host.pid, 0.5

        def quiet() -> bool:
            before = cpu_seconds(pid)
            self.pause(seconds)
            return cpu_seconds(pid) - before < 0.15 * seconds

        self.until(quiet, PATIENCE)

    def _receive(self, timeout: float) -> bool:
        before = self.painted_at
        received = super()._receive(timeout)
        if self.painted_at != before:
            self._frames.append(Frame(self.painted_at - self._started, self._screen.text()))
        return received
