"""The index as an editor holds it: read on the main thread while it is refreshed on another."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from loom.editor.host import Host, Reporter
from loom.errors import LoomError
from loom.history import background
from loom.history.history import History
from loom.history.index import DamagedIndexError
from loom.history.search import Search
from loom.paths import Paths

T = TypeVar("T")

_FIRST_LOOK_SECONDS = 0.01
_SLOWEST_LOOK_SECONDS = 0.25


class Indexing:
    def __init__(self, host: Host, history: History, paths: Paths, changed: Callable[[], None]) -> None:
        self.awaited = True  # The editor has no rows to show yet.
        self._host = host
        self._history = history
        self._paths = paths
        self._changed = changed
        self._reporter = Reporter(host)
        self._cwd = ""
        self._damaged: int | None = None
        self._refreshes = 0

    @property
    def under_way(self) -> bool:
        return self._refreshes > 0

    def refresh(self, cwd: str, damaged: int | None = None) -> None:
        """Brings the index up to date, and calls `changed` whenever it has more to show."""
        self._cwd, self._damaged = cwd, damaged
        self._refreshes += 1

        def work() -> None:
            with self._reporter.reporting():
                background.refresh(self._paths, cwd, damaged=damaged)
            self._host.soon(done)

        def done() -> None:
            self._refreshes -= 1
            self._changed()

        # A query comes with each refresh. It is answered sooner if the thread starts after it.
        self._host.later(0.002, lambda: self._host.apart(work))
        if self._refreshes == 1:
            self._watch(_FIRST_LOOK_SECONDS, self.read(lambda search: search))

    def read(self, read: Callable[[Search], T]) -> T | None:
        """None while there is no index. A damaged one is rebuilt."""
        try:
            with self._history.index.explained():
                search = self._history.search()
                return read(search) if search else None
        except DamagedIndexError as error:
            self._history.close()
            if not self.under_way and error.inode != self._damaged:  # Or a failed rebuild would loop.
                self.refresh(self._cwd, error.inode)
            return None

    def _watch(self, delay: float, before: Search | None) -> None:
        """Looks at an index that is being built, and less often once there are rows to show."""

        def look() -> None:
            if not self.under_way:
                return
            search = before
            with suppress(LoomError), self._history.index.explained():  # The refresh reports it.
                search = self._history.search()
            if search is not before:
                self._changed()
            self._watch(min(delay * (1.1 if self.awaited else 2), _SLOWEST_LOOK_SECONDS), search)

        self._host.later(delay, look)
