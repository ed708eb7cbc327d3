"""Conversations as the index holds them: passages of whole messages."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loom.compat import zstd
from loom.history import words
from loom.history.index import passage_range
from loom.history.words import AGENT, USER

_PASSAGE_CHARACTERS = 16_000
_COMPRESSOR = zstd.ZstdCompressor(1)  # Making one costs more than compressing a title.
_OPENER = re.compile(f"[{USER}{AGENT}]")


class Passage(NamedTuple):
    text: bytes  # Compressed.
    tokens: bytes


def pack(text: str) -> Passage:
    data = unicodedata.normalize("NFC", text).encode(errors="replace")
    return Passage(_COMPRESSOR.compress(data, _COMPRESSOR.FLUSH_FRAME), words.tokens(data))


def pack_messages(messages: Iterable[tuple[bool, str]]) -> Iterator[Passage]:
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


def stored_tokens(text: bytes) -> bytes:
    return words.tokens(zstd.decompress(text))


def load(db: sqlite3.Connection, id: int) -> bytes:
    """A passage's text; empty if there is none."""
    row = db.execute("SELECT text FROM passages WHERE id = ?", (id,)).fetchone()
    return zstd.decompress(row[0]) if row else b""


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
