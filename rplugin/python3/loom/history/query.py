"""What the user typed, as terms and filters. No input is an error."""

import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from loom.history import words

FILTERS = ("agent", "branch", "dir", "file", "is", "since")

_PART = re.compile(rf'(?:({"|".join(FILTERS)}):)?(?:["“]([^"”]*)(["”]?)|([^\s"“]+))?', re.IGNORECASE)
_UNITS = {"m": 60, "h": 3600, "d": 86400, "": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_NARROWING_TOKENS = 24
_PART_LIMIT = 100  # Of terms, and of filters.


class Term:
    """Words that must follow each other. Unless a quote closed them, the last may be a word's start."""

    def __init__(self, parts: list[str], *, closed: bool = False) -> None:
        self.words = parts
        self.closed = closed
        self.key = " ".join(parts) + '"' * closed
        tokens = []
        for word in parts:
            if words.is_unspaced(word[0]):
                tokens += [f'"{pair}"' for pair in words.pairs(word)[:-1]] or [f'"{word}"*']
            else:
                tokens.append(f'"{word}"')
        if not closed and not words.is_unspaced(parts[-1][0]):
            tokens[-1] += "*"
        self.expression = " AND ".join(tokens[:_NARROWING_TOKENS])
        self.needs_check = len(tokens) > 1  # The index doesn't know the order of words.

    def places(self, text: words.Text) -> Iterator[tuple[int, int]]:
        """Where it occurs at the start of a word, or of a part of a camelCase name."""
        plain, folded = text
        unspaced = words.is_unspaced(self.words[0][0])
        match = self.pattern.search(folded)
        while match:
            start, end = match.span()
            starts_well = (
                unspaced
                or _is_gap(folded[start - 1 : start])
                or (plain[start].isupper() and words.is_hump(plain, start))
            )
            if starts_well and (
                not self.closed or _is_gap(folded[end : end + 1]) or _is_gap(folded[end - 1])
            ):
                yield start, end
            match = self.pattern.search(folded, start + 1)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        pattern = self.words[0]
        for before, word in zip(self.words, self.words[1:], strict=False):
            pattern += (" *" if words.is_unspaced(before[0]) or words.is_unspaced(word[0]) else " +") + word
        return re.compile(pattern)  # Folded words hold nothing that needs escaping.


class Correction(Term):
    """Any of the words that a mistyped one may have been meant as."""

    def __init__(self, candidates: list[str]) -> None:
        super().__init__(candidates[:1])
        self.expression = " OR ".join(f'"{word}"' for word in candidates)
        self.key = f"({self.expression})"  # Unlike a phrase's, it is the start of no other.
        self.pattern = re.compile("|".join(sorted(candidates, key=len, reverse=True)))


class Query(NamedTuple):
    terms: list[Term]
    filters: tuple[tuple[str, str], ...]
    since: float

    def values(self, name: str) -> list[str]:
        return [value for key, value in self.filters if key == name]


def parse(text: str, now: float) -> Query:
    terms = {}
    filters = []
    since = 0.0
    for name, quoted, closing, bare in _PART.findall(text.encode(errors="replace").decode()):
        name, value = name.lower(), quoted or bare
        if name == "since" and (start := _start(value.lower(), now)) is not None:
            since = start
        elif name and name != "since":
            filters += [(name, value.casefold())] if value else []
        elif parts := words.split(value):
            term = Term(parts, closed=bool(closing))
            terms[term.key] = term
    return Query(list(terms.values())[:_PART_LIMIT], tuple(dict.fromkeys(filters))[:_PART_LIMIT], since)


def _start(text: str, now: float) -> float | None:
    if (match := re.fullmatch(r"([0-9]{1,6})([a-z]*)", text)) and match[2] in _UNITS:
        return (now - int(match[1]) * _UNITS[match[2]]) // 60 * 60
    year, month, day = time.localtime(now)[:3]
    if match := re.fullmatch(r"(2[0-9]{3})-([0-9]{1,2})(?:-([0-9]{1,2}))?", text):
        year, month, day = int(match[1]), int(match[2]), int(match[3] or 1)
    elif text not in ("today", "yesterday"):
        return None
    return time.mktime((year, month, day - (text == "yesterday"), 0, 0, 0, 0, 0, -1))


def _is_gap(char: str) -> bool:
    return char <= " " or words.is_unspaced(char)
