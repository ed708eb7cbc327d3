"""Finding and ranking the sessions that match a query."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loom.history import catalog
from loom.history.catalog import Session
from loom.history.lookup import Lookup, Place
from loom.history.query import Query, Term


class Hit(NamedTuple):
    session: Session
    terms: list[Term]  # As they matched, so perhaps corrected.
    in_title: bool = False
    corrected: bool = False


class Search:
    """Over one state of the index."""

    def __init__(self, db: sqlite3.Connection, home: str) -> None:
        self.db = db
        self._home = home
        self._lookup = Lookup(db)
        self._order: tuple[object, list[int]] = None, []

    def hits(self, query: Query, scope: tuple[str, ...], seconds: float) -> Iterator[Hit]:
        """Title matches, then the others, then both again with typos corrected; each newest first."""
        self._lookup.begin(query.terms, seconds)
        if self._order[0] != (filters := (query.filters, query.since, scope)):
            self._order = filters, catalog.newest_first(self.db, query, scope, self._home)
        seen = set()
        for corrected in (False, True):
            choices = [self._lookup.with_correction(term) if corrected else [term] for term in query.terms]
            if corrected and all(len(choice) == 1 for choice in choices):
                return
            for file, terms, in_title in self._matches(choices):
                if file not in seen and (session := catalog.session(self.db, file)):
                    seen.add(file)
                    yield Hit(session, terms, in_title, corrected)

    def place(self, hit: Hit) -> Place | None:
        """The first place of the rarest term that the conversation holds, and the title doesn't."""
        file, lookup = hit.session.file, self._lookup
        for term in sorted(hit.terms, key=lambda t: (lookup.in_title(t, file), len(lookup.postings(t).ids))):
            if place := lookup.place(term, file):
                return place
        return None

    def _matches(self, choices: list[list[Term]]) -> Iterator[tuple[int, list[Term], bool]]:
        """The sessions that hold one term of each choice. Those with all in their title come up twice."""
        lookup = self._lookup
        titled: Iterable[int] = self._order[1]
        found: Iterable[int] = self._order[1]
        for choice in choices:
            postings = [lookup.postings(term) for term in choice]
            if not any(each.ids for each in postings):
                return
            titled = filter(set().union(*(each.titles for each in postings)).__contains__, titled)
            found = filter(set().union(*(each.sessions for each in postings)).__contains__, found)
        for files, holds in ((titled, lookup.in_title), (found, lookup.in_session)):
            for file in files:
                terms = [next((term for term in choice if holds(term, file)), None) for choice in choices]
                if all(terms):
                    yield file, list(filter(None, terms)), files is titled
