"""The index as its users see it: bring it up to date, and search it."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from loom import agents, files
from loom.history.catalog import as_recorded
from loom.history.index import DamagedIndexError, Index, fact
from loom.history.scan import Scan
from loom.history.search import Search
from loom.paths import Paths
from loom.repository import find_repository
from loom.store import Store

if TYPE_CHECKING:
    from loom.history.update import Update


class History:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._layouts = agents.layouts(paths)
        # Editors that see other agent folders would each take the other's sessions for deleted.
        roots = ascii([paths.kept, *(layout.root for layout in self._layouts)])
        self.index = Index(f"{paths.cache}/index-{zlib.crc32(roots.encode()):08x}.sqlite")
        self._search: Search | None = None
        self._db: sqlite3.Connection | None = None
        self._version: object = None
        self._inode = 0

    def project(self, directory: str) -> tuple[str, ...]:
        """The folders whose sessions belong with `directory`: its repository's checkouts, past ones too.

        A working directory that has been deleted has no name, and no project to narrow a search to.
        """
        if not directory:
            return ()
        repository = find_repository(directory)
        if repository is None:
            return (as_recorded(directory),)
        past = Store(self._paths.store).past_worktrees(as_recorded(repository.git_dir))
        return *map(as_recorded, repository.checkouts()), *past

    def refresh(
        self, project: tuple[str, ...], progress: Callable[[float], None], *, damaged: int | None = None
    ) -> None:
        """Brings the index up to date, the project first. It may fork, so no search may be open.

        `damaged` is the inode of an index that must be rebuilt.
        """
        self._refresh(project, lambda update: update.completely(progress), damaged)

    def refresh_briefly(
        self, project: tuple[str, ...], seconds: float, *, damaged: int | None = None
    ) -> bool:
        """Works on that for about so long, and returns whether it is done."""
        return self._refresh(project, lambda update: update.briefly(seconds), damaged)

    def search(self) -> Search | None:
        """The same one for as long as the index is unchanged; None while there is no index."""
        if (inode := self.index.inode()) != self._inode:
            self.close()
            self._db, self._inode = self.index.connect() if inode else None, inode
        if self._db and (version := self._db.execute("PRAGMA data_version").fetchone()) != self._version:
            self._search, self._version = Search(self._db, self._paths.home), version
        return self._search

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = self._search = self._version = None
        self._inode = 0

    def _refresh(self, project: tuple[str, ...], work: Callable[[Update], bool], damaged: int | None) -> bool:
        try:
            with self.index.explained(), files.locked(self.index.update_lock):
                self.index.prepare(damaged)
                with closing(self.index.connect()) as db:
                    scan = Scan(db, self._layouts, self._paths)
                    if not (scan or fact(db, "residue") or fact(db, "total")):
                        return True
                from loom.history.update import Update  # Only now are the adapters needed.

                return work(Update(self.index, scan, self._layouts, project))
        except DamagedIndexError as error:
            if damaged is not None:
                raise
            return self._refresh(project, work, error.inode)
