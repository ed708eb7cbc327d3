"""The action that keeps a session, or stops keeping it."""

from collections.abc import Iterator

from loom.effects import CANCEL, Ask, Choice, Effect, Notice
from loom.errors import LoomError
from loom.launch.desk import Desk
from loom.launch.failure import failure_of
from loom.launch.locate import checked_id, locate


def toggle_keep(desk: Desk, id: str, agent: str, home: str = "") -> Iterator[Effect]:
    adapter = desk.agents[agent]
    located = locate(adapter, checked_id(id))
    if not desk.keeper.holds(adapter, id):
        if located is None:
            raise LoomError("the transcript is gone; nothing to keep")
        try:
            if located.error:
                raise located.error
            desk.keeper.keep(adapter, id, located.paths)
        except OSError as error:
            raise failure_of(error, "no copy kept") from error
        yield Notice(f"keeping a copy of {id[:8]}")
    elif located is None or located.error:
        delete = Choice("Delete it for good", "unkeep", {"id": id, "agent": agent})
        yield Ask(f"This {'may be' if located else 'is'} the conversation's last copy", [delete, CANCEL])
    elif desk.options.keep == "all":
        raise LoomError('keep = "all" keeps every session; change that option first')
    else:
        yield from unkeep(desk, id, agent)


def unkeep(desk: Desk, id: str, agent: str) -> Iterator[Effect]:
    desk.keeper.unkeep(desk.agents[agent], checked_id(id))
    yield Notice(f"no longer keeping {id[:8]}")
