"""Continuing a copy of a conversation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from loom.agents.adapter import Agent, Move
from loom.effects import Effect, Launch, Notice
from loom.errors import failure_of
from loom.launch.desk import Desk
from loom.launch.locate import Located, checked_id
from loom.launch.resume import NOT_FOUND


class Fork(NamedTuple):
    launch: Launch
    warning: Notice | None = None
    copied: bool = False  # By loom, so the session exists already. Otherwise its CLI has yet to make it.


def fork(desk: Desk, id: str, agent: str, home: str) -> Iterator[Effect]:
    """Forks a session in its own directory, without a worktree."""
    adapter = desk.commands.agent(agent)
    cwd = desk.here.existing(home)
    plan = plan_fork(desk, adapter, desk.recover(adapter, checked_id(id)), Move(home, cwd, cwd))
    yield plan.launch
    yield plan.warning or Notice(f"forked {id[:8]}")


def plan_fork(desk: Desk, agent: Agent[Any], located: Located | None, move: Move) -> Fork:
    """With nothing to fork, or if the copy fails, the launch is of a fresh session, and comes with why."""
    if located is None:
        return Fork(desk.commands.fresh(agent, move.cwd), NOT_FOUND)
    try:
        transcript = located.checked()
        command = agent.fork(transcript, move)
    except OSError as error:
        why = failure_of(error, "no copy made; starting a fresh session")
        return Fork(desk.commands.fresh(agent, move.cwd), Notice(str(why), "WARN"))
    launch = desk.commands.launch(agent, move.cwd, command, continues=transcript)
    return Fork(launch, copied=bool(command.id))
