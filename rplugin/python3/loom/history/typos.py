"""The words that a mistyped one may have been meant as."""

import sqlite3

from loom.history.query import Correction, Term

_ALPHABETS = ("abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщъыьэюяєіґ", "αβγδεζηθικλμνξοπρστυφχψω")
_LENGTHS = range(4, 25)
_HALF_TYPED_LENGTH = 6  # From here on, a word that is nowhere may be the mistyped start of a longer one.
_RARE = 2  # A word in more sessions than this is taken as meant.
_CANDIDATE_LIMIT = 30
_LENGTH_LIMIT = 100  # FTS5 cuts the longest words short, even in the middle of a character.


def correction(db: sqlite3.Connection, term: Term, sessions: int, passages: int) -> Correction | None:
    """The more common words that are one slip away from a word found in so few sessions and passages."""
    word = term.words[0]
    if term.needs_check or term.closed or sessions > _RARE or len(word) not in _LENGTHS or not word.isalpha():
        return None
    slips = sorted(_slips(word))
    half_typed = not passages and len(word) >= _HALF_TYPED_LENGTH
    found = db.execute(
        f"""SELECT term FROM (VALUES {", ".join(["(?)"] * len(slips))}) CROSS JOIN vocabulary
        ON {"term >= column1 AND term <= column1 || char(1114111)" if half_typed else "term = column1"}
        WHERE doc > ? AND length(term) < {_LENGTH_LIMIT} GROUP BY term ORDER BY max(doc) DESC LIMIT ?""",
        (*slips, passages, _CANDIDATE_LIMIT),
    ).fetchall()
    return Correction([word for (word,) in found]) if found else None


def _slips(word: str) -> set[str]:
    """With a letter left out, added, changed, or swapped with the next."""
    letters = next((alphabet for alphabet in _ALPHABETS if word[0] in alphabet), word)
    slips: set[str] = set()
    for at in range(len(word) + 1):
        left, right = word[:at], word[at:]
        slips.update((left + right[1:], left + right[1:2] + right[:1] + right[2:]))
        slips.update(left + letter + rest for letter in letters for rest in (right, right[1:]))
    return slips - {word}
