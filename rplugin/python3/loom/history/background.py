"""Indexing for an editor. A large job gets a process of its own, which ends when the editor's host does."""

import os
import subprocess
import sys
from collections.abc import Callable

from loom.errors import LoomError
from loom.history.history import History
from loom.history.orphans import end_with
from loom.paths import MAIN, Paths

_FIRST_ROWS_SECONDS = 0.015


def refresh(
    paths: Paths, directory: str, *, damaged: int | None = None, slow: Callable[[], None] = lambda: None
) -> None:
    """Returns when the index is up to date. The first rows are in it after a few milliseconds.

    `slow` is called if the rest takes a process of its own.
    """
    history = History(paths)
    if history.refresh_briefly(history.project(directory), _FIRST_ROWS_SECONDS, damaged=damaged):
        return
    slow()
    argv = [sys.executable, "-I", MAIN, "--index", directory, str(os.getpid())]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env=paths.env, check=False)
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise LoomError(last or "indexing was interrupted; open the picker again to go on")


def serve() -> None:
    directory, parent = sys.argv[2:]
    end_with(int(parent))
    history = History(Paths(os.environ))
    try:
        history.refresh(history.project(directory), lambda _: None)
    except LoomError as error:
        sys.exit(str(error))
    os._exit(0)  # Python's own exit drops the timer's handler, and its next signal would be fatal.
