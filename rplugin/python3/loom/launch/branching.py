"""The worktree actions: continuing a conversation in a new one, and removing one."""

import os
from collections.abc import Iterator

from loom.agents.adapter import Move
from loom.effects import CANCEL, Ask, Choice, Effect, Input, Notice
from loom.errors import LoomError
from loom.launch import worktrees
from loom.launch.desk import Desk
from loom.launch.forks import Fork, plan_fork
from loom.launch.locate import checked_id
from loom.launch.rivals import busy_directories
from loom.paths import rebase, within

_NAMED_FILES = 8


def worktree(desk: Desk, branch: str = "", id: str = "", agent: str = "", home: str = "") -> Iterator[Effect]:
    """Forks the given session, else this terminal's, else this directory's pinned or newest one."""
    if not agent:
        agent, id, home = _session_at_hand(desk)
    adapter = desk.commands.agent(agent)
    located = desk.recover(adapter, checked_id(id)) if id else None
    home = os.path.realpath(desk.here.existing(located.transcript.cwd if located else "", home))
    source = worktrees.Source(home)
    if not branch:
        yield Input("New branch: ", "worktree", {"id": id, "agent": adapter.name, "home": home}, "branch")
        return

    path = source.place_for(branch)
    name = os.path.basename(path)
    yield Notice(f"making worktree {name}…")
    nested = source.fork(branch, path, desk.store)
    cwd = rebase(home, source.top, path)
    os.makedirs(cwd, exist_ok=True)  # Git has no empty or ignored folders.
    if id:
        yield Notice(f"copying the conversation to {name}…")
        plan = plan_fork(desk, adapter, located, Move(source.top, path, cwd, branch))
    else:
        plan = Fork(desk.commands.fresh(adapter, cwd))
    if plan.copied:  # It has had its successful turns.
        desk.store.pin(cwd, (plan.launch.agent, plan.launch.id))
    yield plan.launch

    # One notice, as a second would replace the first.
    warnings = [plan.warning.text] if plan.warning else []
    if nested:
        warnings.append(f"{name} lacks submodules and nested repositories: {', '.join(nested)}")
    ready = f"worktree ready: {desk.paths.shorten(path)}{'' if id else '; no conversation to fork'}"
    yield Notice("; ".join(warnings), "WARN") if warnings else Notice(ready)


def remove_worktree(
    desk: Desk, id: str = "", agent: str = "", home: str = "", accepted: list[str] | None = None
) -> Iterator[Effect]:
    """Removes the worktree around `home`, once the user has `accepted` the loss of its ignored files."""
    if home and not os.path.isdir(home):
        raise LoomError(f"the directory is gone already: {desk.paths.shorten(home)}")
    terminal = desk.here.current_terminal()
    repository = worktrees.repository_of(home or (terminal.cwd if terminal else desk.here.directory))
    made = desk.store.worktrees(repository.git_dir)
    ours = [path for path in repository.checkouts() if path in made and os.path.isdir(path)]
    path = repository.checkout
    if path not in ours:
        if home or not ours:
            raise LoomError(f"not a worktree that loom made: {desk.paths.shorten(path)}")
        choices = [Choice(desk.paths.shorten(each), "remove_worktree", {"home": each}) for each in ours]
        yield Ask("Remove which worktree?", [*choices, CANCEL])
        return
    name = os.path.basename(path)
    if any(within(directory, path) for directory in busy_directories(desk)):
        raise LoomError(f"an agent is running in {name}; quit it first")
    ignored = worktrees.losses(path)
    if accepted is not None and set(ignored) <= set(accepted):
        worktrees.remove(path, desk.store)
        yield Notice(f"removed {name}; its branch and conversations stay")
    else:
        confirm = Choice("Remove it", "remove_worktree", {"home": path, "accepted": ignored})
        yield Ask(f"Remove {name}?{_warning(ignored)}", [confirm, CANCEL])


def _session_at_hand(desk: Desk) -> tuple[str, str, str]:
    """Its agent, id and directory, each empty if unknown."""
    key = desk.here.sessions.get(desk.here.buffer)
    if terminal := desk.here.current_terminal():
        return terminal.agent, key[1] if key else "", terminal.cwd
    return *(key or desk.pinned() or desk.newest() or ("", "")), ""


def _warning(ignored: list[str]) -> str:
    # Single files first: an edited .env matters more than a cache folder.
    named = sorted(ignored, key=lambda each: each.endswith("/"))[:_NAMED_FILES]
    more = f" and {len(ignored) - len(named)} more" if len(ignored) > len(named) else ""
    return f" These ignored files go with it: {', '.join(named)}{more}" if ignored else ""
