"""Continuing a copy of a conversation."""

from collections.abc import Iterator
from typing import Any

from loom.agents.adapter import Agent, Move
from loom.effects import Effect, Launch, Notice
from loom.launch.desk import Desk
from loom.launch.failure import failure_of
from loom.launch.locate import Located, checked_id
from loom.launch.resume import NOT_FOUND


def fork(desk: Desk, id: str, agent: str, home: str) -> Iterator[Effect]:
    """In the session's own directory."""
    adapter = desk.commands.agent(agent)
    cwd = desk.here.existing(home)
    launch, failure = plan_fork(desk, adapter, desk.recover(adapter, checked_id(id)), Move(home, cwd, cwd))
    yield launch
    yield failure or Notice(f"forked {id[:8]}")


def plan_fork(
    desk: Desk, agent: Agent[Any], located: Located | None, move: Move
) -> tuple[Launch, Notice | None]:
    """With nothing to fork, or if the copy fails, the launch is of a fresh session, and comes with why."""
    fresh = desk.commands.launch(agent, move.cwd, agent.new())
    if located is None:
        return fresh, NOT_FOUND
    try:
        if located.error:
            raise located.error
        command = agent.fork(located.transcript, move)
    except OSError as error:
        return fresh, Notice(str(failure_of(error, "no copy made; starting a fresh session")), "WARN")
    return desk.commands.launch(agent, move.cwd, command, continues=located.transcript), None
