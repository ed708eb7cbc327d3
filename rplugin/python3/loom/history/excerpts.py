"""The parts of a conversation that the picker shows."""

import sqlite3
from typing import NamedTuple

from loom.history import passages
from loom.history.index import SHIFT, passage_range
from loom.history.lookup import Place
from loom.history.words import AGENT, USER

_REACH = 3000  # Characters on each side of a preview's place.
_SNIPPET_BEFORE, _SNIPPET_AFTER = 40, 200


class Snippet(NamedTuple):
    """Some of a message, in two parts that meet at the start of a match."""

    before: str
    after: str


def snippet(place: Place) -> Snippet:
    text = place.text
    message = max(text.rfind(USER, 0, place.start), text.rfind(AGENT, 0, place.start)) + 1
    start = max(message, place.start - _SNIPPET_BEFORE)
    after = text[place.start : place.start + _SNIPPET_AFTER].partition(USER)[0].partition(AGENT)[0]
    return Snippet(("…" if start > message else "") + text[start : place.start], after)


def around(db: sqlite3.Connection, file: int, place: Place | None) -> tuple[str, str]:
    """The conversation before a place, or before its end, and from there on. Both keep their openers."""
    first, _ = passage_range(place.passage >> SHIFT if place else file)
    id = place.passage if place else passages.last_id(db, file)
    if id is None:
        return "", ""
    text = place.text if place else passages.load(db, id).decode()
    before, after = (text[: place.start], text[place.start : place.start + _REACH]) if place else (text, "")
    for earlier in range(id - 1, first - 1, -1):
        if len(before) >= _REACH:
            break
        before = passages.load(db, earlier).decode() + before
    if place and len(after) < _REACH:
        after = (after + passages.load(db, id + 1).decode())[:_REACH]
    if len(before) > _REACH:
        cut = len(before) - _REACH
        speaker = USER if before.rfind(USER, 0, cut) > before.rfind(AGENT, 0, cut) else AGENT
        before = f"{speaker}…{before[cut:]}"
    return before, after


def run(db: sqlite3.Connection, file: int, start: int, count: int) -> list[str]:
    """So many of a conversation's passages, or fewer at its end."""
    first = passage_range(file)[0] + start
    return [text for id in range(first, first + count) if (text := passages.load(db, id).decode())]
