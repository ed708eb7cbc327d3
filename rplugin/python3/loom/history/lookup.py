"""Where a term is, in one state of the index. It remembers the last terms, as a keystroke repeats most."""

import json
import sqlite3
import time
from bisect import bisect_left
from typing import NamedTuple

from loom.history import catalog, passages, typos, words
from loom.history.index import FIRST_PASSAGE, NUMBER, SHIFT, TITLE
from loom.history.query import Term
from loom.history.words import Text

_KEPT_TERMS = 16
_KEPT_PASSAGES = 40
_KEPT_CHARACTERS = 32_000


class OutOfTimeError(Exception):
    """Checking phrases has used up the time. What was checked is remembered, so asking again goes further."""


class Place(NamedTuple):
    """Where in a conversation a term is."""

    passage: int
    text: str  # The passage's.
    start: int
    end: int


class Postings:
    """The passages that hold all of a term's words, in any order, and what was learnt of them since."""

    def __init__(self, ids: list[int], current: dict[int, int]) -> None:
        self.ids = ids
        self.sessions = {id >> SHIFT for id in ids}  # By their current files.
        self.sessions.update([current[old] for old in self.sessions & current.keys()])
        self.titles = {id >> SHIFT for id in ids if id & NUMBER == TITLE}
        self.ruled_out: set[int] = set()  # Passages that have the words in another order.
        self.ruled_out_sessions: set[int] = set()
        self.with_correction: list[Term] = []

    def of(self, file: int) -> list[int]:
        return self.ids[bisect_left(self.ids, file << SHIFT) : bisect_left(self.ids, (file + 1) << SHIFT)]


class Lookup:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._current = catalog.earlier_files(db)
        self._earlier: dict[int, list[int]] = {}
        for old, new in self._current.items():
            self._earlier.setdefault(new, []).append(old)
        self._postings: dict[str, Postings] = {}
        self._texts: dict[int, Text] = {}
        self._seconds = float("inf")

    def begin(self, terms: list[Term], seconds: float) -> None:
        """Starts on a query, whose phrases may be checked for so long."""
        self._seconds = seconds
        kept = {term.key for term in terms}.union(list(self._postings)[-_KEPT_TERMS:])
        self._postings = {key: postings for key, postings in self._postings.items() if key in kept}

    def postings(self, term: Term) -> Postings:
        if term.key not in self._postings:
            # As one string, the ids reach Python in half the time that rows take.
            query = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
            (ids,) = self._db.execute(query, (term.expression,)).fetchone()
            postings = Postings(sorted(json.loads(f"[{ids or ''}]")), self._current)
            for key, shorter in self._postings.items():
                if term.key.startswith(key):  # What lacks the start of a phrase lacks the phrase.
                    postings.ruled_out |= shorter.ruled_out
                    postings.ruled_out_sessions |= shorter.ruled_out_sessions
            self._postings[term.key] = postings
        return self._postings[term.key]

    def with_correction(self, term: Term) -> list[Term]:
        postings = self.postings(term)
        if not postings.with_correction:
            correction = typos.correction(self._db, term, len(postings.sessions), len(postings.ids))
            postings.with_correction = [term, correction] if correction else [term]
        return postings.with_correction

    def in_title(self, term: Term, file: int) -> bool:
        if file not in self.postings(term).titles:
            return False
        return not term.needs_check or bool(self._place_in((file << SHIFT) + TITLE, term))

    def in_session(self, term: Term, file: int) -> bool:
        postings = self.postings(term)
        if not term.needs_check:
            return file in postings.sessions
        if file in postings.ruled_out_sessions:
            return False
        if self._seconds < 0:
            raise OutOfTimeError
        started = time.monotonic()
        if self.place(term, file, start=TITLE):
            return True
        postings.ruled_out_sessions.add(file)
        self._seconds -= time.monotonic() - started
        return False

    def place(self, term: Term, file: int, start: int = FIRST_PASSAGE) -> Place | None:
        """The first one in any of the session's files, from the passage with that number on."""
        postings = self.postings(term)
        for each in (file, *self._earlier.get(file, ())):
            for id in postings.of(each):
                if id & NUMBER >= start and (place := self._place_in(id, term)):
                    return place
        return None

    def _place_in(self, id: int, term: Term) -> Place | None:
        """The first one in a passage. One that has none is not looked at again."""
        ruled_out = self.postings(term).ruled_out
        if id in ruled_out:
            return None
        text = self._texts.pop(id, None) or words.text_of(passages.load(self._db, id))
        if not (span := next(term.places(text), None)):
            ruled_out.add(id)
            return None
        if len(text.plain) < _KEPT_CHARACTERS:  # The next keystroke will show much the same rows.
            self._texts[id] = text
        if len(self._texts) > _KEPT_PASSAGES:
            del self._texts[next(iter(self._texts))]
        return Place(id, text.plain, *span)
