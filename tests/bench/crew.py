"""Simulated agents that are running, for the benchmarks of the live board."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from loom.demo.session import Session
from tests.support.home import Home


@contextmanager
def crew(home: Home, size: int, tasks: int = 0) -> Iterator[list[Session]]:
    """Claude Code and Codex by turns, each in the middle of a turn."""
    with ExitStack() as running:
        agents = []
        for number in range(size):
            agent = (ClaudeSession, CodexSession)[number % 2](home.path, home.path)
            running.callback(agent.start().exit)
            agent.prompt(f"Do job {number}")
            if tasks:
                agent.plan(*((f"Step {step} of job {number}", "pending") for step in range(tasks)))
            agents.append(agent)
        yield agents
