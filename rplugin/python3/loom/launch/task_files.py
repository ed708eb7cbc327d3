"""Deleting a dead session's task files, which are the only files of an agent's that loom ever deletes."""

import os
from collections.abc import Iterator
from contextlib import suppress

from loom.effects import CANCEL, Ask, Choice, Effect, Notice
from loom.errors import LoomError
from loom.launch.desk import Desk


def delete_tasks(
    desk: Desk, id: str, agent: str, home: str = "", confirmed: bool = False
) -> Iterator[Effect]:
    """Everything is checked again after the confirmation, as the session may have been resumed meanwhile."""
    block = desk.here.block(agent, id)
    if not (block and block.checklist.files):
        raise LoomError("it has no task files of its own; x clears it")
    # Only `stopped` proves a list unused: by CLAUDE_CODE_TASK_LIST_ID, any session may have any list.
    if desk.agents[agent].tracks_processes and (block.state != "stopped" or desk.here.terminal_of(id)):
        raise LoomError("it may be running and need its tasks; x clears it")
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
