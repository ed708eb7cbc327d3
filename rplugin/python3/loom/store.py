"""What the user has stored: dismissals, pins, and the worktrees that loom made."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from loom import files
from loom.errors import LoomError

FORMAT = 1
_SCHEMA = (
    "CREATE TABLE dismissals (agent TEXT, id TEXT, revision REAL, at REAL, PRIMARY KEY (agent, id))",
    "CREATE TABLE pins (directory TEXT PRIMARY KEY, agent TEXT, id TEXT)",
    "CREATE TABLE worktrees (path TEXT PRIMARY KEY, repository TEXT, removed INTEGER)",
    f"PRAGMA user_version = {FORMAT}",
)

Key = tuple[str, str]  # As in `model`, which would cost a search from the shell the import of msgspec.


class Store:
    """Each call is a transaction on a connection of its own, so any thread and any editor may make one."""

    def __init__(self, path: str) -> None:
        self._path = path

    def dismissals(self) -> dict[Key, tuple[float, float]]:
        """For each dismissed session, its last update at that moment, and the moment."""
        rows = self._read("SELECT agent, id, revision, at FROM dismissals")
        return {(agent, id): (revision, at) for agent, id, revision, at in rows}

    def dismiss(self, revisions: dict[Key, float], at: float) -> None:
        rows = [(*key, revision, at) for key, revision in revisions.items()]
        self._write("REPLACE INTO dismissals VALUES (?, ?, ?, ?)", rows)

    def lift(self, keys: Iterable[Key]) -> None:
        self._write("DELETE FROM dismissals WHERE agent = ? AND id = ?", keys)

    def pins(self) -> dict[str, Key]:
        return {directory: (agent, id) for directory, agent, id in self._read("SELECT * FROM pins")}

    def pin(self, directory: str, key: Key) -> None:
        self._write("REPLACE INTO pins VALUES (?, ?, ?)", [(directory, *key)])

    def unpin(self, folder: str) -> None:
        """Drops the pins of a folder and of its subdirectories."""
        self._write("DELETE FROM pins WHERE instr(directory || '/', ?) = 1", [(f"{folder}/",)])

    def worktrees(self, repository: str, *, removed: bool = False) -> list[str]:
        """Those that loom made of a repository."""
        query = "SELECT path FROM worktrees WHERE repository = ? AND removed = ?"
        return [path for (path,) in self._read(query, repository, removed)]

    def past_worktrees(self, repository: str) -> list[str]:
        """They only widen the picker's scope, so a damaged store has none."""
        with suppress(LoomError):
            return self.worktrees(repository, removed=True)
        return []

    def note_worktree(self, path: str, repository: str, *, removed: bool) -> None:
        self._write("REPLACE INTO worktrees VALUES (?, ?, ?)", [(path, repository, removed)])

    def _read(self, query: str, *values: object) -> list[Any]:
        if not os.path.exists(self._path):
            return []
        with self._transaction("BEGIN") as (db, empty):
            return [] if empty else db.execute(query, values).fetchall()

    def _write(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        files.create(self._path)
        with self._transaction("BEGIN IMMEDIATE") as (db, empty):
            for step in _SCHEMA if empty else ():
                db.execute(step)
            db.executemany(statement, rows)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[tuple[sqlite3.Connection, bool]]:
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as db, db:
                db.execute(begin)
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise LoomError("a newer loom saved your pins and dismissals; update this one")
                yield db, version == 0
        except sqlite3.Error as error:
            raise LoomError(f"{error}: pins and dismissals, in {self._path}") from error
