"""Starting and resuming sessions, never with a silently split or empty conversation."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from loom.agents.adapter import Agent
from loom.effects import CANCEL, Ask, Choice, Effect, Focus, Notice
from loom.errors import LoomError, failure_of
from loom.launch.desk import Desk
from loom.launch.locate import FULL_ID, checked_id, sessions_starting
from loom.launch.rivals import find_rival
from loom.launch.whereabouts import Whereabouts
from loom.model import Key, Presence

NOT_FOUND = Notice("session transcript not found; starting a fresh session", "WARN")
_CHOICE_LIMIT = 9


def new(desk: Desk, agent: str = "", choose: bool = False) -> Iterator[Effect]:
    if choose and len(installed := desk.commands.installed()) > 1:
        yield Ask("New session", [Choice(each.product, "new", {"agent": each.name}) for each in installed])
    else:
        yield desk.commands.fresh(desk.commands.agent(agent), desk.here.directory)


def toggle(desk: Desk) -> Iterator[Effect]:
    """Hides this terminal, else toggles this directory's session: its pin, its newest, or a new one."""
    here = desk.here
    if terminal := here.current_terminal():
        yield Focus(terminal.buffer, toggle=True)
        return
    if pin := desk.pinned():
        # After /clear the pin stays on the old id until the new one has had a turn.
        cleared = (each.buffer for each in here.terminals if pin[1] in each.former_ids)
        buffer = here.terminal_of(pin[1]) or max(cleared, default=0)
    else:
        buffer = max((each.buffer for each in here.terminals if each.cwd == here.directory), default=0)
    if buffer:
        yield Focus(buffer, toggle=True)
    elif key := pin or desk.newest():
        yield from resume(desk, id=key[1], agent=key[0], home=here.directory)
    else:
        yield from new(desk)


def resume(
    desk: Desk, id: str, agent: str = "", home: str = "", cwd: str = "", anyway: bool = False
) -> Iterator[Effect]:
    """`home` is the session's directory as last known; `cwd` and `anyway` are the user's answers."""
    if buffer := desk.here.terminal_of(checked_id(id)):
        yield Focus(buffer)
        return
    if not agent:
        yield from _resume_by_id(desk, id.lower() if FULL_ID.fullmatch(id) else id)
        return
    adapter = desk.commands.agent(agent)
    pinned_in = _pins(desk).get((agent, id), "")
    located = desk.recover(adapter, id)
    if located is None:
        yield from _start_afresh(desk, adapter, id, desk.here.existing(home, pinned_in))
        return
    transcript = located.transcript
    if transcript.origin == "unresumable":
        raise LoomError(f"{adapter.product} cannot resume this session's file; it can only be read")
    home = transcript.cwd = transcript.cwd or home or pinned_in or desk.here.directory
    request = {"id": id, "agent": agent, "home": home, "cwd": cwd, "anyway": anyway}
    # If its directory is gone, a pin shows where the user has taken it since.
    cwd = next(filter(os.path.isdir, (cwd, home, pinned_in)), "")
    rival = None if anyway else find_rival(desk, adapter, transcript)
    if rival and not rival.daemon:
        yield _running_elsewhere(desk, rival, request)
    elif not cwd:
        yield _directory_gone(desk, home, request)
    else:
        command = adapter.resume(transcript, cwd, duplicated=len(located.paths) > 1)
        yield desk.commands.launch(adapter, cwd, command, continues=transcript, attaches=bool(rival))
        if located.error:
            yield Notice(str(failure_of(located.error, "resuming unchecked")), "WARN")


def _resume_by_id(desk: Desk, start: str) -> Iterator[Effect]:
    pinned = [key for key in _pins(desk) if key[1].startswith(start)]
    found, unchecked = sessions_starting(desk.agents.values(), desk.paths, start)
    keys = found or pinned or unchecked
    if len(keys) == 1:
        yield from resume(desk, id=keys[0][1], agent=keys[0][0])
    elif len(keys) > _CHOICE_LIMIT:
        raise LoomError(f"{len(keys)} session ids start with {start}; give more of it")
    elif keys:
        choices = [Choice(f"{agent} {id}", "resume", {"agent": agent, "id": id}) for agent, id in keys]
        yield Ask("Resume which session?", choices)
    elif FULL_ID.fullmatch(start):
        yield from _start_afresh(desk, desk.commands.agent(), start, desk.here.directory)
    else:
        raise LoomError(f"no session id starts with {start}; try :LoomSessions!")


def _pins(desk: Desk) -> dict[Key, str]:
    """The directory of each pinned session. A damaged store is no reason not to resume, so it has none."""
    with suppress(LoomError):
        return {key: directory for directory, key in desk.store.pins().items()}
    return {}


def _start_afresh(desk: Desk, agent: Agent[Any], id: str, cwd: str) -> Iterator[Effect]:
    yield desk.commands.fresh(agent, cwd, stands_for=id)
    yield NOT_FOUND


def _running_elsewhere(desk: Desk, rival: Presence, request: dict[str, Any]) -> Ask:
    session = {name: request[name] for name in ("id", "agent", "home")}
    where = Whereabouts(rival.pid, desk.processes, desk.paths.env).describe()
    choices = [Choice("Fork it", "fork", session), Choice("Fork it into a worktree", "worktree", session)]
    if rival.alive:
        return Ask(f"This session is running {where}", [*choices, CANCEL])
    anyway = Choice("Resume it anyway", "resume", request | {"anyway": True})
    return Ask(f"This session may be running {where}", [*choices, anyway, CANCEL])


def _directory_gone(desk: Desk, home: str, request: dict[str, Any]) -> Ask:
    parent = os.path.abspath(home)
    while not os.path.isdir(parent):
        parent = os.path.dirname(parent)
    choices = [
        Choice(f"Resume in {desk.paths.shorten(directory)}", "resume", request | {"cwd": directory})
        for directory in dict.fromkeys(filter(os.path.isdir, (desk.here.cwd, parent)))
    ]
    return Ask(f"The directory {desk.paths.shorten(home)} is gone", [*choices, CANCEL])
