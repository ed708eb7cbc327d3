"""`loom-nvim sessions`."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace
from typing import TYPE_CHECKING

from loom.cli import output
from loom.history import results
from loom.history.history import History
from loom.history.index import DamagedIndexError
from loom.paths import Paths
from loom.views.items import session_item
from loom.views.sessions import Row, session_lines

if TYPE_CHECKING:
    from loom.launch.marks import Marks

_DEFAULT_LIMIT = 30


def sessions(arguments: Namespace, paths: Paths) -> None:
    limit = arguments.limit if arguments.limit is not None else 0 if arguments.json else _DEFAULT_LIMIT
    history = History(paths)
    try:
        rows, everywhere = _find(history, arguments, paths, limit)
    except DamagedIndexError as error:
        history.close()
        rows, everywhere = _find(history, arguments, paths, limit, error.inode)
    shown = rows[: limit or None]
    if arguments.json:
        output.show_json([session_item(row.hit.session) for row in shown])
        return
    output.show(session_lines(shown, output.columns() - 1, time.time(), output.MARKS, projects=everywhere))
    if not shown:
        output.show([[("No sessions found", "")]])
    elif len(rows) > len(shown) and arguments.limit is None:
        sys.stdout.flush()
        print("There are more; --limit 0 lists them all.", file=sys.stderr)


def _find(
    history: History, arguments: Namespace, paths: Paths, limit: int, damaged: int | None = None
) -> tuple[list[Row], bool]:
    """One row more than the limit, to tell whether there are more; and whether they are from any project."""
    project = history.project(_directory())
    progress = _Progress()
    try:
        history.refresh(project, progress.show, damaged=damaged)
    finally:
        progress.clear()
    with history.index.explained():
        if not (search := history.search()):
            raise DamagedIndexError("the index vanished while it was being read; try again", 0)
        scope = () if arguments.all else project
        found = results.find(
            search, " ".join(arguments.query), scope, limit + 1 if limit else None, lambda: _marks(paths)
        )
        rows = [Row(hit, None if arguments.json else results.snippet(search, hit), []) for hit in found.hits]
        return rows, found.everywhere


def _directory() -> str:
    """Empty if it has been deleted, as in Neovim."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def _marks(paths: Paths) -> Marks:
    from loom import agents
    from loom.cli.tasks import current_board
    from loom.launch.marks import Marks

    marks = Marks(agents.adapters(paths), paths, time.time())
    marks.see(current_board(paths, "1h").known)
    return marks


class _Progress:
    def __init__(self) -> None:
        self._shown = False
        self._quiet_until = time.monotonic() + 0.3

    def show(self, fraction: float) -> None:
        if sys.stderr.isatty() and time.monotonic() > self._quiet_until:
            print(f"\rIndexing… {fraction:.0%}", end="", file=sys.stderr, flush=True)
            self._shown = True

    def clear(self) -> None:
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
