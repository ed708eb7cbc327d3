"""The indexed sessions, and which of them pass a scope and a query's filters."""

import os
import sqlite3
from functools import cache
from typing import NamedTuple

from loom.history.query import Query
from loom.paths import within

HIDDEN_KINDS = ("headless", "archived", "unresumable")
MARKS = ("running", "pinned", "kept", "expiring")


class Session(NamedTuple):
    file: int
    agent: str
    id: str
    path: str
    kind: str
    title: str
    cwd: str
    branch: str
    model: str
    updated_at: float
    modified_at: float
    context_tokens: int


_SESSION = f"SELECT id, agent, session, {', '.join(Session._fields[3:])}"


def session(db: sqlite3.Connection, file: int) -> Session | None:
    row = db.execute(f"{_SESSION} FROM files WHERE id = ?", (file,)).fetchone()
    return Session(*row) if row else None


def session_by_id(db: sqlite3.Connection, agent: str, id: str) -> Session | None:
    row = db.execute(
        f"{_SESSION} FROM files WHERE session = ? AND agent = ? AND current", (id, agent)
    ).fetchone()
    return Session(*row) if row else None


def newest_in(db: sqlite3.Connection, directory: str) -> tuple[str, str] | None:
    query = (
        "SELECT agent, session FROM files WHERE cwd = ? AND current AND kind = '' ORDER BY updated_at DESC"
    )
    key: tuple[str, str] | None = db.execute(query, (as_recorded(directory),)).fetchone()
    return key


def as_recorded(directory: str) -> str:
    """As a transcript has it, with U+FFFD for bytes that are not UTF-8."""
    return os.fsencode(directory).decode(errors="replace")


def edited_files(db: sqlite3.Connection, file: int) -> list[str]:
    row = db.execute("SELECT edited FROM readings WHERE id = ?", (file,)).fetchone()
    return row[0].split("\n") if row and row[0] else []


def earlier_files(db: sqlite3.Connection) -> dict[int, int]:
    """For each file that is not its session's current one, the one that is."""
    query = """SELECT old.id, new.id FROM files old JOIN files new USING (agent, session)
        WHERE old.current = 0 AND new.current"""
    return dict(db.execute(query))


def newest_first(db: sqlite3.Connection, query: Query, scope: tuple[str, ...], home: str) -> list[int]:
    """The current files of the sessions that pass. An empty scope is everywhere, and `dir:` replaces it."""
    directories = [home.casefold() + each[1:] if each[0] == "~" else each for each in query.values("dir")]

    @cache
    def is_here(cwd: str) -> bool:
        if directories:
            return any(each.rstrip("/") in cwd.casefold() for each in directories)
        return any(within(cwd, folder) for folder in scope)

    db.create_function("is_here", 1, is_here)
    db.create_function("holds", 2, lambda text, part: part in text.casefold())
    kinds = _named(query, HIDDEN_KINDS) or [""]
    conditions = ["current", "updated_at >= ?"]
    values: list[object] = [query.since]
    for condition, alternatives in (
        ("kind = ?", kinds),
        ("instr(agent, ?) = 1", query.values("agent")),
        ("holds(branch, ?)", query.values("branch")),
    ):
        if alternatives:
            conditions.append(f"({' OR '.join([condition] * len(alternatives))})")
            values += alternatives
    if scope or directories:
        conditions.append("is_here(cwd)")
    for part in query.values("file"):
        conditions.append("holds((SELECT edited FROM readings WHERE id = files.id), ?)")
        values.append(part)
    if not all(map(_full_name, query.values("is"))):
        return []
    rows = db.execute(
        f"SELECT id FROM files WHERE {' AND '.join(conditions)} ORDER BY updated_at DESC, id", values
    )
    return [file for (file,) in rows]


def wanted_marks(query: Query) -> list[str]:
    return _named(query, MARKS)


def _named(query: Query, names: tuple[str, ...]) -> list[str]:
    return [name for name in map(_full_name, query.values("is")) if name in names]


def _full_name(start: str) -> str:
    """`is:head` counts as `is:headless`, so that the list holds still while the rest is typed."""
    return next((name for name in (*MARKS, *HIDDEN_KINDS) if name.startswith(start)), "")
