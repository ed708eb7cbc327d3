"""Stand-ins for the agents' CLIs, which record how they were started and what is typed at them."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from loom.demo.gemini import GeminiSession
from loom.demo.session import Session
from loom.paths import Paths
from loom.store import Store
from tests.support.editor import Editor
from tests.support.home import Home

SESSIONS = {"claude": ClaudeSession, "codex": CodexSession, "gemini": GeminiSession}
NOT_FOUND = "session transcript not found; starting a fresh session"
QUIT = "<C-d>"

_PROGRAM = """
import json, os, signal, sys, tty

tty.setraw(0)
folder, name = {folder!r}, os.path.basename(sys.argv[0])
keys = open(f"{{folder}}/{{os.getpid()}}", "wb", buffering=0)
with open(f"{{folder}}/runs", "a") as runs:
    runs.write(json.dumps([name, sys.argv[1:], os.getcwd(), dict(os.environ), os.getpid()]) + "\\n")
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, f"\\033[H{{name}} is up as {{os.getpid()}}.".encode()))
signal.raise_signal(signal.SIGWINCH)
while (typed := os.read(0, 99)) not in (b"", b"\\x04"):
    keys.write(typed)
"""


@dataclass(frozen=True)
class Run:
    agent: str
    args: list[str]
    cwd: Path
    env: dict[str, str]
    pid: int
    keys: Path

    @property
    def banner(self) -> str:
        """What it shows in its terminal."""
        return f"{self.agent} is up as {self.pid}."


class StandIns:
    """Puts `claude`, `codex` and `gemini` on the scratch PATH. Each runs until it gets `QUIT`."""

    def __init__(self, home: Home) -> None:
        self._folder = home.tmp / "stand-ins"
        self._folder.mkdir()
        (self._folder / "runs").touch()
        self._seen = 0
        for name in SESSIONS:
            home.script(name, f"#!{sys.executable} -IS{_PROGRAM.format(folder=str(self._folder))}")

    def runs(self) -> list[Run]:
        rows = map(json.loads, (self._folder / "runs").read_text().split("\n")[:-1])
        return [
            Run(name, args, Path(cwd), env, pid, self._folder / str(pid))
            for name, args, cwd, env, pid in rows
        ]

    def next(self, nvim: Editor) -> Run:
        """Waits for the next one to start, and to be on the screen."""
        __tracebackhide__ = True
        run = nvim.until(lambda: self.runs()[self._seen :])[0]
        self._seen += 1
        nvim.see(run.banner)
        return run


def conversation(home: Home, cwd: Path, agent: str = "claude", **options: object) -> Session:
    """A session that has had one turn."""
    return SESSIONS[agent](home.path, cwd, **options).prompt("Add discount codes").answer("They are in.")


def store(home: Home) -> Store:
    return Store(Paths(home.env).store)


def choose(nvim: Editor, label: str) -> None:
    """Answers Neovim's own `vim.ui.select`."""
    __tracebackhide__ = True
    nvim.see("Type number")
    [number] = [line.partition(":")[0] for line in nvim.lines() if line.endswith(f": {label}")]
    nvim.keys(f"{number}<CR>")


def types_into(nvim: Editor, run: Run) -> None:
    """Asserts that the user's next keys go to this agent."""
    __tracebackhide__ = True
    before = run.keys.read_bytes()
    nvim.until(lambda: nvim.lua("return vim.fn.mode()") == "t" and run.banner in nvim.cursor_line())
    nvim.keys("hello")
    nvim.until(lambda: run.keys.read_bytes() == before + b"hello")


def fingerprint(folder: Path, wanted: Callable[[Path], bool] = bool) -> dict[str, object]:
    """Every file and link under a folder, with its mode and its bytes."""
    return {
        str(path.relative_to(folder)): (
            path.readlink() if path.is_symlink() else (path.stat().st_mode, path.read_bytes())
        )
        for path in folder.rglob("*")
        if (path.is_symlink() or path.is_file()) and wanted(path.relative_to(folder))
    }
