"""Conversations as the index holds them: passages of whole messages."""

import re
import sqlite3
import unicodedata
import zlib
from collections.abc import Iterable, Iterator

from loom.history.index import passage_range
from loom.history.words import AGENT, USER

_PASSAGE_CHARACTERS = 16_000
_OPENER = re.compile(f"[{USER}{AGENT}]")


def pack(text: str) -> bytes:
    return unicodedata.normalize("NFC", text).encode(errors="replace")


def pack_messages(messages: Iterable[tuple[bool, str]]) -> Iterator[bytes]:
    parts: list[str] = []
    size = 0
    for from_user, text in messages:
        parts += USER if from_user else AGENT, text.replace(USER, " ").replace(AGENT, " ")
        size += len(text)
        if size >= _PASSAGE_CHARACTERS:
            yield pack("".join(parts))
            parts, size = [], 0
    if parts:
        yield pack("".join(parts))


def load(db: sqlite3.Connection, id: int) -> bytes:
    """A passage's text; empty if there is none."""
    return dict(between(db, id, id)).get(id, b"")


def between(db: sqlite3.Connection, first: int, last: int) -> Iterator[tuple[int, bytes]]:
    """Each one's id and text. SQLite checks its own structures, but not what they hold."""
    query = "SELECT id, checksum, text FROM passages WHERE id BETWEEN ? AND ?"
    for id, checksum, text in db.execute(query, (first, last)):
        if zlib.crc32(text) != checksum:
            raise sqlite3.DatabaseError("a passage has changed")
        yield id, text


def store(db: sqlite3.Connection, texts: list[tuple[int, bytes]]) -> None:
    db.executemany(
        "INSERT INTO passages VALUES (?, ?, ?)", [(id, zlib.crc32(text), text) for id, text in texts]
    )


def last_id(db: sqlite3.Connection, file: int) -> int | None:
    query = "SELECT max(id) FROM passages WHERE id BETWEEN ? AND ?"
    id: int | None = db.execute(query, passage_range(file)).fetchone()[0]
    return id


def messages(text: str) -> list[tuple[bool, str]]:
    """Whether the user said it, and the text, for each message of a passage."""
    return [
        (opener == USER, body)
        for opener, body in zip(_OPENER.findall(text), _OPENER.split(text)[1:], strict=True)
    ]
