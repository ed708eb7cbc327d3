"""The index's file: its schema, and what happens when it is damaged.

`files` has a row for each transcript. Its text is in `passages`, in runs of whole messages.
The full-text table `words` knows only which passages hold a word, which keeps it small and fast; a
phrase is checked against the passage itself.

`facts` holds numbers: the `total` bytes of the update under way (0 without one) and those `done`, whether
deleted text has left `residue` in the file, and a stamp for each agent's file of names.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from loom import files
from loom.errors import LoomError, cause

VERSION = 3  # Of the schema and of `words.tokens`: a passage is removed by making its tokens again.

# A passage's id is its file's id, shifted, plus its number. The first two are not conversation.
SHIFT = 20
NUMBER = (1 << SHIFT) - 1
TITLE, LABELS, FIRST_PASSAGE = 0, 1, 2

# `Writer` does the merging: FTS5's own is wasted on a large build, and lets small commits pile up.
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, stamp INTEGER, agent TEXT, session TEXT,
    rank TEXT, current INTEGER, kind TEXT, title TEXT, cwd TEXT, branch TEXT, model TEXT,
    updated_at REAL, modified_at REAL, context_tokens INTEGER, skipped INTEGER, error TEXT
);
CREATE INDEX sessions ON files (session);
CREATE TABLE readings (id INTEGER PRIMARY KEY, edited TEXT, transcript BLOB);
CREATE TABLE passages (id INTEGER PRIMARY KEY, checksum INTEGER, text BLOB);
CREATE TABLE facts (name TEXT PRIMARY KEY, value INTEGER);
CREATE VIRTUAL TABLE words USING fts5 (
    tokens, content = '', columnsize = 0, detail = none, tokenize = ascii, prefix = '1 2'
);
INSERT INTO words (words, rank)
    VALUES ('hashsize', 16777216), ('automerge', 0), ('usermerge', 2), ('crisismerge', 64);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_NOT_DAMAGE = ("locked", "full", "readonly", "unable to open", "I/O", "fts5: syntax", "no such module")


class DamagedIndexError(LoomError):
    def __init__(self, text: str, inode: int) -> None:
        super().__init__(text)
        self.inode = inode  # Tells the damaged index from one that another editor has rebuilt since.


class Index:
    def __init__(self, path: str) -> None:
        self.path = path
        self.update_lock = f"{path}.lock"  # Held by whoever is bringing the index up to date.

    def connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA synchronous = OFF")  # It is a cache: what a power cut damages is rebuilt.
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA cache_size = -512")  # In KiB. The system caches the file anyway.
        return db

    def inode(self) -> int:
        """Changes when the index is rebuilt; 0 while there is none."""
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return 0

    def prepare(self, damaged: int | None) -> None:
        """Makes an empty index unless a sound one of this version exists. It needs the update lock."""
        if self.inode() not in (0, damaged):
            with closing(self.connect()) as db:
                if db.execute("PRAGMA user_version").fetchone() == (VERSION,):
                    return
        # Made under another name, so that no reader meets it without its tables.
        draft = Index(f"{self.path}.new")
        draft.discard()
        files.create(draft.path)
        with closing(draft.connect()) as db:
            db.executescript(_SCHEMA)
        self.discard()
        os.replace(draft.path, self.path)

    def discard(self) -> None:
        for suffix in ("", "-wal", "-shm", "-journal"):
            with suppress(FileNotFoundError):
                os.unlink(self.path + suffix)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Tells damage, which a rebuild mends, from a disk that can't be written."""
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError, OSError) as error:
            if isinstance(error, OSError) or any(sign in str(error) for sign in _NOT_DAMAGE):
                raise LoomError(f"cannot use the index: {cause(error)}") from error
            raise DamagedIndexError(f"the index is damaged: {cause(error)}", self.inode()) from error


def fact(db: sqlite3.Connection, name: str) -> int:
    row = db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return int(row[0]) if row else 0


def set_fact(db: sqlite3.Connection, name: str, value: int) -> None:
    db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))


def passage_range(file: int) -> tuple[int, int]:
    """The first and the last id that a file's conversation can have."""
    return (file << SHIFT) + FIRST_PASSAGE, ((file + 1) << SHIFT) - 1
