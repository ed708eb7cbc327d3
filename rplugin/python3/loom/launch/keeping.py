"""The action that keeps a session, or stops keeping it."""

from collections.abc import Iterator
from typing import Any

from loom.agents.adapter import Agent
from loom.effects import CANCEL, Ask, Choice, Effect, Notice
from loom.errors import LoomError, failure_of
from loom.launch.desk import Desk
from loom.launch.locate import Located, checked_id, locate


def toggle_keep(desk: Desk, id: str, agent: str, home: str = "") -> Iterator[Effect]:
    adapter = desk.agents[agent]
    located = locate(adapter, checked_id(id))
    delete = Choice("Delete it for good", "unkeep", {"id": id, "agent": agent})
    if not desk.keeper.holds(adapter, id):
        yield _keep(desk, adapter, id, located)
    elif located is None or located.error:
        yield Ask(f"This {'may be' if located else 'is'} the conversation's last copy", [delete, CANCEL])
    elif desk.options.keep == "all":
        raise LoomError('keep = "all" keeps every session; change that option first')
    elif desk.keeper.holds_earlier(adapter, id):
        yield Ask(
            "The agent has rewritten this conversation; only the copy has it as it was", [delete, CANCEL]
        )
    else:
        yield from unkeep(desk, id, agent)


def unkeep(desk: Desk, id: str, agent: str) -> Iterator[Effect]:
    desk.keeper.unkeep(desk.agents[agent], checked_id(id))
    yield Notice(f"no longer keeping {id[:8]}")


def _keep(desk: Desk, agent: Agent[Any], id: str, located: Located | None) -> Notice:
    if located is None:
        raise LoomError("the transcript is gone; nothing to keep")
    try:
        located.checked()
        desk.keeper.keep(agent, id, located.paths)
    except OSError as error:
        raise failure_of(error, "no copy kept") from error
    return Notice(f"keeping a copy of {id[:8]}")
