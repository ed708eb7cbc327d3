"""Running the user's actions away from the main thread, and passing on their effects as they come."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from loom.editor.host import Host, Reporter
from loom.effects import Effect, Notice
from loom.launch import branching, forks, keeping, resume, task_files, visits
from loom.launch.desk import Desk
from loom.log import logger

# A session is always passed as `agent`, `id` and `home`, whichever of them its action needs.
ACTIONS: dict[str, Callable[..., Iterator[Effect]]] = {
    "new": resume.new,
    "toggle": resume.toggle,
    "resume": resume.resume,
    "fork": forks.fork,
    "go_to": visits.go_to,
    "next": visits.next_waiting,
    "worktree": branching.worktree,
    "remove_worktree": branching.remove_worktree,
    "toggle_keep": keeping.toggle_keep,
    "unkeep": keeping.unkeep,
    "delete_tasks": task_files.delete_tasks,
}


def tell(host: Host, effect: Effect) -> None:
    """From an action's thread."""
    if isinstance(effect, Notice) and effect.level != "INFO":
        logger.warning("%s", effect.text)
    host.soon(partial(host.emit, "effect", effect))


def perform(host: Host, desk: Desk, action: str, params: dict[str, Any], done: Callable[[], None]) -> None:
    def work() -> None:
        with Reporter(host).reporting():
            for effect in ACTIONS[action](desk, **params):
                tell(host, effect)
        host.soon(done)

    host.apart(work, must_finish=True)  # Half a fork, or half a removal, is worse than either end.
