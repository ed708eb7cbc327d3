"""How soon a change in an agent's files is seen, with a history on disk."""

import random
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.demo.codex import CodexSession
from loom.demo.gemini import GeminiSession
from loom.demo.session import Session
from tests.support.home import Home

from . import timing
from .corpus import YEAR, Corpus
from .crew import crew
from .report import Row
from .scratch import home_with
from .stopwatch import STATUSLINE, TimedEditor
from .tools import SCRIPTS

_ROUNDS = 20
_TOOL_OUTPUT = "A line of a tool's output.\n" * 200


def measure(corpus: Corpus) -> Iterator[Row]:
    for benchmark in (partial(_window, size=1), partial(_window, size=20), _statusline, _resumed, _commands):
        with home_with(corpus) as home:
            yield from benchmark(home)


def _window(home: Home, size: int) -> Iterator[Row]:
    """The time runs from the first agent's first write until all their changes are on screen."""
    phases, figures = random.Random(0), []

    def work(round: int) -> None:
        for agent in agents:
            agent.call("make test").result(_TOOL_OUTPUT).plan((f"Round {round}.", "in_progress"))

    with crew(home, size, tasks=1) as agents, TimedEditor(home, height=5 * size + 30) as editor:
        editor.start_command("LoomTasks")
        opened = editor.frame(f"{size} working").seconds
        editor.settle()
        for round in range(_ROUNDS):
            editor.pause(phases.uniform(0, 0.25))
            editor.start(partial(work, round))
            figures.append(editor.frame(re.compile(rf"(?s)\A(?:.*?▶ Round {round}\.){{{size}}}")).seconds)
    who = "one agent" if size == 1 else f"{size} agents"
    yield Row(f"`:LoomTasks` with no host, {who}", opened, "ms")
    yield Row(f"Change to screen, {who} writing, p50", median(figures), "ms")
    yield Row(f"Change to screen, {who} writing, slowest", max(figures), "ms", 250)


def _statusline(home: Home) -> Iterator[Row]:
    """Each change follows the last one's frame, and so has just missed a tick."""
    figures = []
    with crew(home, 1) as (agent,), TimedEditor(home, init=STATUSLINE) as editor:
        editor.see("[● 1]")
        for count in range(1, 5):
            editor.start(partial(agent.plan, *[("A step", "pending")] * count))
            figures.append(editor.frame(f"✓ 0/{count}]").seconds)
    yield Row("Change to statusline, slowest", max(figures), "s", 2)


def _resumed(home: Home) -> Iterator[Row]:
    """With the window closed. Gemini's are found by a slow sweep, so there are several, in many folders."""

    def old(agent: type[Session], project: str) -> Session:
        session = agent(home.path, home.path / project, clock=Clock(time.time() - YEAR / 2))
        session.prompt("An old question").answer("An old answer").clock = time.time
        return session

    def resume(*sessions: Session) -> None:
        for session in sessions:
            running.callback(session.start().exit)
            session.prompt("Go on")

    def resume_gemini() -> None:
        resume(*gemini)
        for session in gemini:  # It shows no sign of life, so only a list puts it on the statusline.
            session.plan(("A step", "pending"))

    claude, codex = old(ClaudeSession, "old"), old(CodexSession, "old")
    gemini = [old(GeminiSession, f"old-{number}") for number in range(8)]
    with crew(home, 2), ExitStack() as running, TimedEditor(home, init=STATUSLINE) as editor:
        editor.see("[● 2]")
        editor.start(partial(resume, claude))
        yield Row("Old Claude Code session resumed elsewhere", editor.frame("[● 3]").seconds, "s", 2)
        editor.start(partial(resume, codex))
        yield Row("Old Codex session resumed elsewhere", editor.frame("[● 4]").seconds, "s", 2)
        editor.start(resume_gemini)
        yield Row("Old Gemini session, slowest of 8", editor.frame("✓ 0/8]").seconds, "s", 30)


def _commands(home: Home) -> Iterator[Row]:
    with crew(home, 4, tasks=5):
        tasks, status = timing.alternate(
            11,
            lambda _: timing.run(home, [SCRIPTS / "loom-nvim", "tasks"], expect="4 working"),
            lambda _: timing.run(home, [SCRIPTS / "loom-nvim", "status"], expect="● 4  ✓ 0/20"),
        )
    yield Row("`loom-nvim tasks`, 4 agents", tasks, "ms")
    yield Row("`loom-nvim status`, 4 agents", status, "ms")
