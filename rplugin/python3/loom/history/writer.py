"""Every change to the index's tables."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from loom.history import passages, words
from loom.history.index import LABELS, SHIFT, TITLE, passage_range, set_fact

_TIDIED_PAGES = 200  # About 15 ms of work.
_COLUMNS = [
    "path",
    "stamp",
    "agent",
    "session",
    "rank",
    "kind",
    "title",
    "cwd",
    "branch",
    "model",
    "updated_at",
    "modified_at",
    "context_tokens",
    "skipped",
]
_INSERT = f"INSERT INTO files (current, {', '.join(_COLUMNS)}) VALUES (1, :{', :'.join(_COLUMNS)})"
_UPDATE = (
    f"UPDATE files SET error = NULL, {', '.join(f'{name} = :{name}' for name in _COLUMNS)} WHERE path = :path"
)


class Entry(Struct):
    """What was read from one file, as far as it was read."""

    row: dict[str, Any]
    anew: bool  # What the index has from this file no longer holds.
    headings: tuple[bytes, bytes]  # Its title, and its id, directory and branch.
    passages: list[bytes]
    edited: str
    transcript: bytes


class Writer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._removed: list[tuple[int, bytes]] = []
        self._added: dict[int, bytes] = {}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._removed, self._added = [], {}
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield
            # FTS5 writes a segment whenever ids go backwards, so it gets them last, and in order.
            self._flush_removed()
            self._db.executemany(
                "INSERT INTO words (rowid, tokens) VALUES (?, ?)", _tokens(self._added.items())
            )

    def put(self, entry: Entry) -> None:
        db, row = self._db, entry.row
        if old := db.execute("SELECT id, session FROM files WHERE path = ?", (row["path"],)).fetchone():
            file, former_session = old
            self._update(file, entry)
            self._choose_current(row["agent"], former_session)
        else:
            file = db.execute(_INSERT, row).lastrowid or 0
            self._add((file << SHIFT) + TITLE, [*entry.headings, *entry.passages])
        db.execute("REPLACE INTO readings VALUES (?, ?, ?)", (file, entry.edited, entry.transcript))
        self._choose_current(row["agent"], row["session"])

    def fail(self, path: str, error: str) -> None:
        """Notes why a file can't be read, and leaves it to be tried again. What was read before stays."""
        self._db.execute(
            "INSERT INTO files (path, error) VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET error = ?",
            (path, error, error),
        )

    def rename(self, agent: str, names: dict[str, str]) -> None:
        rows = self._db.execute("SELECT id, session, title FROM files WHERE agent = ?", (agent,)).fetchall()
        for file, session, title in rows:
            if (name := names.get(session)) and name != title:
                self._db.execute("UPDATE files SET title = ? WHERE id = ?", (name, file))
                self._replace_passage((file << SHIFT) + TITLE, passages.pack(name))

    def remove(self, path: str) -> None:
        query = "SELECT id, agent, session FROM files WHERE path = ?"
        file, agent, session = self._db.execute(query, (path,)).fetchone()
        self._remove_passages(file << SHIFT, passage_range(file)[1])
        self._db.execute("DELETE FROM files WHERE id = ?", (file,))
        self._db.execute("DELETE FROM readings WHERE id = ?", (file,))
        set_fact(self._db, "residue", 1)
        self._choose_current(agent, session)

    def tidy(self) -> None:
        """Merges a few segments. Each commit adds one, and each slows every query."""
        self._db.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (_TIDIED_PAGES,))

    def compact(self) -> None:
        """Merges all of FTS5's segments, and gives back the log's room."""
        self._merge_segments()
        self._empty_log()

    def scrub(self) -> None:
        """Takes deleted text out of FTS5's segments, the pages' unused bytes and the log."""
        self._merge_segments()
        self._db.execute("VACUUM")  # `secure_delete` misses the copies that rows leave when pages are split.
        if self._empty_log():
            set_fact(self._db, "residue", 0)

    def _merge_segments(self) -> None:
        self._db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def _empty_log(self) -> bool:
        """Returns whether the readers let it."""
        return not self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def _update(self, file: int, entry: Entry) -> None:
        first, last = passage_range(file)
        self._db.execute(_UPDATE, entry.row)
        if entry.anew:
            self._remove_passages(first, last)
            set_fact(self._db, "residue", 1)
        for number, heading in zip((TITLE, LABELS), entry.headings, strict=True):
            self._replace_passage((file << SHIFT) + number, heading)
        self._add((passages.last_id(self._db, file) or first - 1) + 1, entry.passages)

    def _choose_current(self, agent: str, session: str) -> None:
        query = "SELECT id, current FROM files WHERE session = ? AND agent = ? ORDER BY rank DESC, path"
        for place, (file, current) in enumerate(self._db.execute(query, (session, agent)).fetchall()):
            if current != (place == 0):
                self._db.execute("UPDATE files SET current = ? WHERE id = ?", (place == 0, file))

    def _add(self, first_id: int, new: list[bytes]) -> None:
        rows = list(enumerate(new, first_id))
        passages.store(self._db, rows)
        self._added.update(rows)

    def _replace_passage(self, id: int, passage: bytes) -> None:
        if self._db.execute("SELECT text FROM passages WHERE id = ?", (id,)).fetchone() != (passage,):
            self._remove_passages(id, id)
            self._add(id, [passage])

    def _remove_passages(self, first: int, last: int) -> None:
        """A table without content forgets a row only when it is given the row's tokens again."""
        for id, text in passages.between(self._db, first, last):
            if self._added.pop(id, None) is None:
                self._removed.append((id, text))
            if len(self._removed) >= 256:
                self._flush_removed()
        self._db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", (first, last))

    def _flush_removed(self) -> None:
        self._db.executemany(
            "INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)", _tokens(self._removed)
        )
        self._removed = []


def _tokens(texts: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    return ((id, words.tokens(text)) for id, text in sorted(texts))
