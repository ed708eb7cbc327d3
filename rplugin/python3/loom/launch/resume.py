"""Starting and resuming sessions, never with a silently split or empty conversation."""

import os
from collections.abc import Iterator
from typing import Any

from loom.agents.adapter import Agent, Move
from loom.agents.transcript import Transcript
from loom.effects import CANCEL, Ask, Choice, Effect, Focus, Notice
from loom.errors import LoomError, cause
from loom.launch.desk import Desk
from loom.launch.locate import FULL_ID, Located, checked_id, locate, sessions_starting, transcript_paths
from loom.launch.whereabouts import Whereabouts
from loom.model import Presence

NOT_FOUND = Notice("session transcript not found; starting a fresh session", "WARN")


def new(desk: Desk, agent: str = "", choose: bool = False) -> Iterator[Effect]:
    if choose and len(installed := desk.commands.installed()) > 1:
        yield Ask("New session", [Choice(each.product, "new", {"agent": each.name}) for each in installed])
    else:
        chosen = desk.commands.agent(agent) if agent else desk.commands.default()
        yield desk.commands.launch(chosen, desk.here.cwd, chosen.new())


def toggle(desk: Desk) -> Iterator[Effect]:
    """Shows or hides this directory's session: the pinned one, else the newest, else a new one."""
    here = desk.here
    launched = [terminal for terminal in here.terminals if terminal.agent]
    key = desk.pinned()
    buffer = next((terminal.buffer for terminal in launched if terminal.buffer == here.buffer), 0)
    if key:
        buffer = buffer or here.terminal_of(key[1])
    else:
        buffer = buffer or max((each.buffer for each in launched if each.cwd == here.cwd), default=0)
    if buffer:
        yield Focus(buffer, toggle=True)
    elif key := key or desk.newest():
        yield from resume(desk, id=key[1], agent=key[0], home=here.cwd)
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
        yield from _resume_by_id(desk, id)
        return
    adapter = desk.commands.agent(agent)
    located = recover(desk, adapter, id)
    home = (located and located.transcript.cwd) or home or desk.here.cwd
    if located is None:
        yield desk.commands.launch(
            adapter, home if os.path.isdir(home) else desk.here.cwd, adapter.new(), stands_for=id
        )
        yield NOT_FOUND
        return
    transcript = located.transcript
    if transcript.origin == "unresumable":
        raise LoomError(f"{adapter.product} cannot resume this session's file; it can only be read")
    request = {"id": id, "agent": agent, "home": home, "cwd": cwd, "anyway": anyway}
    rival = None if anyway else _rival(desk, adapter, transcript)
    if rival and not rival.daemon:
        yield _running_elsewhere(desk, rival, request)
    elif not os.path.isdir(cwd or home):
        yield _directory_gone(desk, home, request)
    else:
        command = adapter.resume(transcript, cwd or home, duplicated=located.copies > 1)
        yield desk.commands.launch(adapter, cwd or home, command, continues=transcript, attaches=bool(rival))


def fork(desk: Desk, id: str, agent: str, home: str = "") -> Iterator[Effect]:
    """Continues a copy of the conversation in the same directory."""
    adapter = desk.commands.agent(agent)
    located = recover(desk, adapter, checked_id(id))
    cwd = home if os.path.isdir(home) else desk.here.cwd
    yield from fork_into(desk, adapter, located, Move(home, cwd, cwd))


def fork_into(desk: Desk, agent: Agent[Any], located: Located | None, move: Move) -> Iterator[Effect]:
    """If there is nothing to fork, or the copy fails, a fresh session starts and the user is told why."""
    notice = NOT_FOUND
    if located:
        try:
            if located.error:
                raise located.error
            command = agent.fork(located.transcript, move)
        except OSError as error:
            notice = Notice(f"starting a fresh session, as the copy failed: {cause(error)}", "WARN")
        else:
            yield desk.commands.launch(agent, move.cwd, command, continues=located.transcript)
            if command.id and move.branch:  # A copy has had its successful turns, and a new worktree no pin.
                desk.store.pin(move.cwd, (agent.name, command.id))
            return
    yield desk.commands.launch(agent, move.cwd, agent.new())
    yield notice


def recover(desk: Desk, agent: Agent[Any], id: str) -> Located | None:
    """Locates a session, having put back from its kept copy whatever the agent has pruned."""
    located = locate(agent, id)
    if not desk.keeper.holds(agent, id):
        return located
    desk.keeper.restore(agent, id, pruned=located is None)
    located = located or locate(agent, id)
    if located is None and (in_the_way := transcript_paths(agent, id)):
        raise LoomError(f"an emptied transcript is in the kept copy's way; move {in_the_way[0]}")
    return located


def next_waiting(desk: Desk) -> Iterator[Effect]:
    """Goes to the longest-waiting agent, other than the one that the user is at."""
    waiting = sorted(desk.here.waiting, key=lambda block: block.buffer == desk.here.buffer)
    if waiting:
        yield from go_to(desk, waiting[0].id, waiting[0].agent, waiting[0].cwd)
    else:
        yield Notice("no agent is waiting")


def go_to(desk: Desk, id: str, agent: str, home: str) -> Iterator[Effect]:
    """Takes the user to a session of the board, wherever it runs. One that has ended is resumed."""
    block = next((block for block in desk.here.blocks if block.key == (agent, id)), None)
    presence = (desk.agents[agent].presences(desk.processes, fresh=True) or {}).get(id)
    if block and block.buffer and block.alive:
        yield Focus(block.buffer)
    elif block and presence and presence.alive and not presence.daemon:
        whereabouts = Whereabouts(presence.pid, desk.processes, desk.paths.env)
        if not whereabouts.go():
            yield Notice(f"{block.product} runs {whereabouts.describe()}, in {desk.paths.shorten(home)}")
    elif block and not block.resumable:
        raise LoomError("no conversation is known for this list")
    else:
        yield from resume(desk, id, agent, home)


def _resume_by_id(desk: Desk, start: str) -> Iterator[Effect]:
    pins = {key: directory for directory, key in desk.store.pins().items() if key[1].startswith(start)}
    keys = sessions_starting(desk.agents.values(), desk.paths, start) or list(pins)
    if len(keys) == 1:
        yield from resume(desk, keys[0][1], keys[0][0], home=pins.get(keys[0], ""))
    elif keys:
        choices = [Choice(f"{agent} {id}", "resume", {"agent": agent, "id": id}) for agent, id in keys[:20]]
        yield Ask(f"{len(keys)} sessions start with {start}", choices)
    elif FULL_ID.fullmatch(start):
        agent = desk.commands.default()
        yield desk.commands.launch(agent, desk.here.cwd, agent.new(), stands_for=start)
        yield NOT_FOUND
    else:
        raise LoomError(f"no session id starts with {start}; look for it with :LoomSessions!")


def _rival(desk: Desk, agent: Agent[Any], transcript: Transcript) -> Presence | None:
    """The process that has the session open, or may have it."""
    presences = agent.presences(desk.processes, fresh=True)
    if presences is not None:
        presence = presences.get(transcript.id)
        return presence if presence and presence.state != "stopped" else None
    ours = {terminal.pid for terminal in desk.here.terminals if terminal.buffer in desk.here.sessions}
    for pid, cwd in desk.processes.running(agent.name).items():
        arguments = desk.processes.arguments(pid)
        wrote_it = cwd == transcript.cwd and desk.processes.lives(pid, started_by=transcript.updated_at)
        if (transcript.id in arguments or wrote_it) and ours.isdisjoint(desk.processes.lineage(pid)):
            return Presence("unknown", pid=pid)
    return None


def _running_elsewhere(desk: Desk, rival: Presence, request: dict[str, Any]) -> Ask:
    session = {name: request[name] for name in ("id", "agent", "home")}
    where = Whereabouts(rival.pid, desk.processes, desk.paths.env).describe()
    choices = [
        Choice("Fork it here", "fork", session),
        Choice("Fork it into a worktree", "worktree", session),
    ]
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
        for directory in dict.fromkeys([desk.here.cwd, parent])
    ]
    return Ask(f"The directory {desk.paths.shorten(home)} is gone", [*choices, CANCEL])
