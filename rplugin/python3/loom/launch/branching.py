"""The worktree actions: continuing a conversation in a new one, and removing one."""

import os
from collections.abc import Iterator

from loom.agents.adapter import Move
from loom.effects import CANCEL, Ask, Choice, Effect, Input, Notice
from loom.errors import LoomError
from loom.launch import worktrees
from loom.launch.desk import Desk
from loom.launch.locate import checked_id
from loom.launch.resume import fork_into, recover
from loom.paths import rebase, within

_NAMED_FILES = 8


def worktree(desk: Desk, branch: str = "", id: str = "", agent: str = "", home: str = "") -> Iterator[Effect]:
    """Forks the given session, else this terminal's, else this directory's pinned or newest one."""
    here = desk.here
    terminal = next((each for each in here.terminals if each.buffer == here.buffer and each.agent), None)
    if not agent and terminal:
        agent, id = here.sessions.get(here.buffer, (terminal.agent, ""))
        home = terminal.cwd
    elif not agent:
        agent, id = here.sessions.get(here.buffer) or desk.pinned() or desk.newest() or ("", "")
    adapter = desk.commands.agent(agent) if agent else desk.commands.default()
    located = recover(desk, adapter, checked_id(id)) if id else None
    home = os.path.realpath(
        next(filter(os.path.isdir, (located.transcript.cwd if located else "", home)), here.cwd)
    )
    source = worktrees.Source(home)
    if not branch:
        yield Input("New branch: ", "worktree", {"id": id, "agent": adapter.name, "home": home}, "branch")
        return

    path = source.place_for(branch)
    yield Notice(f"making worktree {os.path.basename(path)}…")
    nested = source.fork(branch, path, desk.store)
    cwd = rebase(home, source.top, path)
    os.makedirs(cwd, exist_ok=True)  # Git has no empty or ignored folders.
    ready = f"worktree ready: {desk.paths.shorten(path)}"
    yield Notice(
        f"worktree ready, without submodules or nested repositories: {', '.join(nested)}" if nested else ready
    )
    if not id:
        yield desk.commands.launch(adapter, cwd, adapter.new())
        return
    yield from fork_into(desk, adapter, located, Move(source.top, path, cwd, branch))


def remove_worktree(
    desk: Desk, id: str = "", agent: str = "", home: str = "", accepted: list[str] | None = None
) -> Iterator[Effect]:
    """Removes the worktree around `home`, once the user has `accepted` the loss of its ignored files."""
    repository = worktrees.repository_of(home or desk.here.cwd)
    made = desk.store.worktrees(repository.git_dir)
    ours = [path for path in repository.checkouts() if made.get(path) is False and os.path.isdir(path)]
    path = repository.checkout
    if path not in ours:
        if home or not ours:
            raise LoomError(f"not a worktree that loom made: {desk.paths.shorten(path)}")
        yield Ask(
            "Remove which worktree?",
            [Choice(desk.paths.shorten(p), "remove_worktree", {"home": p}) for p in ours],
        )
        return
    name = os.path.basename(path)
    if any(within(directory, path) for directory in _busy_directories(desk)):
        raise LoomError(f"an agent is running in {name}; quit it first")
    ignored = worktrees.losses(path)
    if accepted is not None and set(ignored) <= set(accepted):
        worktrees.remove(path, desk.store)
        yield Notice(f"removed {name}; its branch and conversations stay")
        return
    # Single files first: an edited .env matters more than a cache folder.
    named = sorted(ignored, key=lambda each: each.endswith("/"))[:_NAMED_FILES]
    more = f" and {len(ignored) - len(named)} more" if len(ignored) > len(named) else ""
    loss = f" These ignored files go with it: {', '.join(named)}{more}" if ignored else ""
    confirm = Choice("Remove it", "remove_worktree", {"home": path, "accepted": ignored})
    yield Ask(f"Remove {name}?{loss}", [confirm, CANCEL])


def _busy_directories(desk: Desk) -> Iterator[str]:
    yield from (block.cwd for block in desk.here.blocks if block.alive)
    yield from (terminal.cwd for terminal in desk.here.terminals if terminal.agent)
    for name in desk.options.agents:
        running = desk.processes.running(name).items()
        yield from (
            cwd for pid, cwd in running if not desk.agents[name].is_daemon(desk.processes.arguments(pid))
        )
