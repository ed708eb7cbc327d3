"""The actions that store or delete something: keeping a session, and deleting a dead one's task files."""

import os
from collections.abc import Iterator
from contextlib import suppress

from loom.effects import CANCEL, Ask, Choice, Effect, Notice
from loom.errors import LoomError
from loom.launch.desk import Desk
from loom.launch.locate import checked_id, locate, transcript_paths


def toggle_keep(desk: Desk, id: str, agent: str, home: str = "", confirmed: bool = False) -> Iterator[Effect]:
    adapter = desk.agents[agent]
    located = locate(adapter, checked_id(id))
    original = bool(located and not located.error)
    if not desk.keeper.holds(adapter, id):
        if confirmed:
            return
        if not original:
            raise (
                located.error
                if located and located.error
                else LoomError("its transcript is gone; nothing to keep")
            )
        desk.keeper.keep(adapter, id, transcript_paths(adapter, id))
        yield Notice(f"keeping a copy of {id[:8]}")
    elif original and desk.options.keep == "all":
        raise LoomError('keep = "all" keeps every session; change that option first')
    elif original or confirmed:
        desk.keeper.unkeep(adapter, id)
        yield Notice(f"no longer keeping {id[:8]}")
    else:
        delete = Choice("Delete it for good", "toggle_keep", {"id": id, "agent": agent, "confirmed": True})
        yield Ask("This is the conversation's last copy", [delete, CANCEL])


def delete_tasks(
    desk: Desk, id: str, agent: str, home: str = "", confirmed: bool = False
) -> Iterator[Effect]:
    """Everything is checked again after the confirmation, as the session may have been resumed meanwhile."""
    block = next((block for block in desk.here.blocks if block.key == (agent, id)), None)
    if not (block and block.checklist.files):
        raise LoomError("it has no task files of its own; x clears it from the board")
    adapter = desk.agents[agent]
    if adapter.tracks_processes:
        presences = adapter.presences(desk.processes, fresh=True)
        if presences is None or (id in presences and presences[id].state != "stopped"):
            raise LoomError("it may still be running, and would lose its tasks; x clears it")
    files = block.checklist.files
    counted = f"{len(files)} task file{'s' * (len(files) != 1)}"
    if not confirmed:
        delete = Choice("Delete", "delete_tasks", {"id": id, "agent": agent, "confirmed": True})
        yield Ask(f"Delete the {counted} of {block.product} {id[:8]}?", [delete, CANCEL])
        return
    for path in files:
        with suppress(FileNotFoundError):
            os.unlink(path)
    yield Notice(f"deleted {counted}")
