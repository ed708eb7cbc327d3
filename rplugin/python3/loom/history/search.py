"""Finding and ranking the sessions that match a query."""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from loom.history import catalog, passages, typos, words
from loom.history.catalog import Session
from loom.history.index import FIRST_PASSAGE, SHIFT, TITLE
from loom.history.query import Query, Term

_CACHED = 16
_NUMBER = (1 << SHIFT) - 1


class Hit(NamedTuple):
    session: Session
    terms: list[Term]  # As they matched, so perhaps corrected.
    in_title: bool = False
    corrected: bool = False


class Place(NamedTuple):
    """Where in a conversation a term is."""

    passage: int
    text: str  # The passage's.
    start: int
    end: int


class _Postings(NamedTuple):
    passages: list[int]  # In order.
    sessions: set[int]  # By their current files.


class Search:
    """Remembers the last terms and filters until the index changes, since each keystroke repeats most."""

    def __init__(self, db: sqlite3.Connection, home: str) -> None:
        self.db = db
        self._home = home
        self._version = 0
        self._current: dict[int, int] = {}
        self._earlier: dict[int, list[int]] = {}
        self._postings: dict[str, _Postings] = {}
        self._order: tuple[object, list[int]] = None, []

    def changed(self) -> bool:
        """Whether the index has changed since the last search."""
        return self._data_version() != self._version

    def hits(self, query: Query, scope: tuple[str, ...]) -> Iterator[Hit]:
        """Title matches, then the others, then both again with typos corrected; each newest first."""
        if self.changed():
            self._version = self._data_version()
            self._current, self._earlier = catalog.earlier_files(self.db), {}
            for old, new in self._current.items():
                self._earlier.setdefault(new, []).append(old)
            self._postings, self._order = {}, (None, [])
        if self._order[0] != (filters := (query.filters, query.since, scope)):
            self._order = filters, catalog.newest_first(self.db, query, scope, self._home)
        order = self._order[1]
        seen = set()
        for corrected in (False, True):
            choices = [self._choices(term) if corrected else [term] for term in query.terms]
            if corrected and all(len(choice) == 1 for choice in choices):
                return
            for file, terms, in_title in self._matches(order, choices):
                if file not in seen and (session := catalog.session(self.db, file)):
                    seen.add(file)
                    yield Hit(session, terms, in_title, corrected)

    def place(self, hit: Hit) -> Place | None:
        """The first place of the rarest term that the conversation holds, and the title doesn't."""

        def interest(term: Term) -> tuple[bool, int]:
            titled = next(self._passages(term, hit.session.file), 0) == (hit.session.file << SHIFT) + TITLE
            return titled, len(self._lookup(term).passages)

        for term in sorted(hit.terms, key=interest) if len(hit.terms) > 1 else hit.terms:
            for id in self._passages(term, hit.session.file):
                text = passages.load(self.db, id) if id & _NUMBER >= FIRST_PASSAGE else b""
                if text and (span := term.place(words.fold(text).decode())):
                    return Place(id, text.decode(), *span)
        return None

    def _matches(self, order: list[int], choices: list[list[Term]]) -> Iterator[tuple[int, list[Term], bool]]:
        """The sessions that hold one term of each choice. Those with all in their title come up twice."""
        if not choices:
            yield from ((file, [], False) for file in order)
            return
        found = set(order)
        for choice in choices:
            found &= set().union(*(self._lookup(term).sessions for term in choice))
        titled = set(found)
        for choice in choices:
            ids = (id for term in choice for id in self._lookup(term).passages)
            titled &= {id >> SHIFT for id in ids if id & _NUMBER == TITLE}
        for files, in_title in ((titled, True), (found, False)):
            for file in filter(files.__contains__, order):
                terms = [
                    next((t for t in choice if self._holds(t, file, in_title)), None) for choice in choices
                ]
                if all(terms):
                    yield file, list(filter(None, terms)), in_title

    def _holds(self, term: Term, file: int, in_title: bool) -> bool:
        ids = [id for id in self._passages(term, file) if not in_title or id == (file << SHIFT) + TITLE]
        if not term.needs_check:
            return bool(ids)
        return any(any(term.places(words.fold(passages.load(self.db, id)).decode())) for id in ids)

    def _passages(self, term: Term, file: int) -> Iterator[int]:
        ids = self._lookup(term).passages
        for each in (file, *self._earlier.get(file, ())):
            yield from ids[bisect_left(ids, each << SHIFT) : bisect_left(ids, (each + 1) << SHIFT)]

    def _choices(self, term: Term) -> list[Term]:
        postings = self._lookup(term)
        correction = typos.correction(self.db, term, len(postings.sessions), len(postings.passages))
        return [term, correction] if correction else [term]

    def _lookup(self, term: Term) -> _Postings:
        postings = self._postings.pop(term.expression, None)
        if postings is None:
            rows = self.db.execute(
                "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid", (term.expression,)
            )
            ids = [id for (id,) in rows]
            files = {id >> SHIFT for id in ids}
            postings = _Postings(ids, files | {self._current[old] for old in files & self._current.keys()})
        self._postings[term.expression] = postings
        if len(self._postings) > _CACHED:
            del self._postings[next(iter(self._postings))]
        return postings

    def _data_version(self) -> int:
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])
