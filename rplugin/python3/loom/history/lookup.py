"""Where a term is, in one state of the index. It remembers the last terms, as a keystroke repeats most."""

import json
import sqlite3
import time
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache

from loom.history import catalog, passages, words
from loom.history.index import NUMBER, SHIFT, TITLE
from loom.history.query import Term
from loom.history.words import Text

_KEPT_PASSAGES = 40
_KEPT_CHARACTERS = 32_000


class OutOfTimeError(Exception):
    """Checking phrases has used up the time. What was checked is remembered, so asking again goes further."""


class Postings:
    """The passages that hold all of a term's words, in any order."""

    def __init__(self, ids: list[int], current: dict[int, int]) -> None:
        self.ids = ids
        files = {id >> SHIFT for id in ids}
        self.sessions = files | {current[old] for old in files & current.keys()}  # By their current files.

    @cached_property
    def titles(self) -> set[int]:
        return {id >> SHIFT for id in self.ids if id & NUMBER == TITLE}

    def of(self, file: int) -> list[int]:
        return self.ids[bisect_left(self.ids, file << SHIFT) : bisect_left(self.ids, (file + 1) << SHIFT)]


class Lookup:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._current = catalog.earlier_files(db)
        self._earlier: dict[int, list[int]] = {}
        for old, new in self._current.items():
            self._earlier.setdefault(new, []).append(old)
        self._matching = lru_cache(16)(self._match)
        self._texts: dict[int, Text] = {}
        self._lacking: dict[str, set[int]] = {}
        self._seconds = float("inf")

    def allow(self, seconds: float) -> None:
        """How long phrases may be checked for from now on."""
        self._seconds = seconds

    def postings(self, term: Term) -> Postings:
        return self._matching(term.expression)

    def passages(self, term: Term, file: int) -> Iterator[int]:
        """Those of all the session's files."""
        postings = self.postings(term)
        for each in (file, *self._earlier.get(file, ())):
            yield from postings.of(each)

    def passage(self, id: int) -> Text:
        """The rows of one keystroke are mostly those of the last, so the ordinary ones are kept a while."""
        text = self._texts.pop(id, None) or words.text_of(passages.load(self._db, id))
        if len(text.plain) < _KEPT_CHARACTERS:
            self._texts[id] = text
        if len(self._texts) > _KEPT_PASSAGES:
            del self._texts[next(iter(self._texts))]
        return text

    def in_title(self, term: Term, file: int) -> bool:
        title = (file << SHIFT) + TITLE
        return file in self.postings(term).titles and (not term.needs_check or self._check(term, title))

    def in_session(self, term: Term, file: int) -> bool:
        if not term.needs_check:
            return file in self.postings(term).sessions
        lacking = self._known_to_lack(term)
        if file in lacking:
            return False
        if self._seconds < 0:
            raise OutOfTimeError
        started = time.monotonic()
        if any(self._check(term, id) for id in self.passages(term, file)):
            return True
        lacking.add(file)
        self._seconds -= time.monotonic() - started
        return False

    def _check(self, term: Term, id: int) -> bool:
        return any(term.places(self.passage(id)))

    def _known_to_lack(self, term: Term) -> set[int]:
        """A session that lacks the start of a phrase lacks the phrase."""
        if term.key not in self._lacking:
            recent = list(self._lacking.items())[-8:]
            inherited = set().union(*(files for key, files in recent if term.key.startswith(key)))
            self._lacking = dict([*recent, (term.key, inherited)])
        return self._lacking[term.key]

    def _match(self, expression: str) -> Postings:
        # As one string, the ids reach Python in half the time that rows take.
        query = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
        (ids,) = self._db.execute(query, (expression,)).fetchone()
        return Postings(sorted(json.loads(f"[{ids or ''}]")), self._current)
