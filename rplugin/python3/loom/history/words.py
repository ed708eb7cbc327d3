"""What a word is, for the index and for a query alike."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

# These open a message of the user and of the agent in a passage. No phrase reaches across them.
USER, AGENT = "\x1e", "\x1f"

_ASCII = bytes(range(128))
_FOLD_ASCII = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in (USER, AGENT) else 32 for byte in range(256)
).lower()
# The same, with one space for each wide character: its first byte becomes that, and the others are dropped.
_FOLD_TO_ASCII = _FOLD_ASCII[:128].ljust(256), bytes(range(128, 192))
# Scripts that put no spaces between words: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. Emoji too.
_UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x3007),
    (0x3041, 0x30FA),
    (0x30FC, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0xF900, 0xFAFF),
    (0x1F300, 0x3FFFF),
)
# Turns ASCII into its pattern of cases: `A` for a capital, `a` for a small letter and `0` for a digit.
_CASES = (
    "".join(
        "A" if char.isupper() else "a" if char.islower() else "0" if char.isdigit() else " "
        for char in _ASCII.decode()
    )
    .ljust(256)
    .encode()
)
# In that pattern, the capital that starts a later part of a name, as in userName or HTTPServer but not in
# URLs, and the rest of the name. Beginning with a literal makes the search fast.
_HUMP = re.compile(rb"A(?:(?<=[a0]A)|(?<=AA)(?=aa))(?=([aA0]{0,60}))")


class Text(NamedTuple):
    """A place is the same in both forms, as folding makes one character of each."""

    plain: str
    folded: str


def text_of(data: bytes) -> Text:
    return Text(data.decode(), _fold(data, _wide_characters(data)).decode())


def tokens(text: bytes) -> bytes:
    """What to index: the words, the later parts of camelCase names, and unspaced text in pairs."""
    wide = _wide_characters(text)
    folded = _fold(text, wide)
    if any(map(is_unspaced, map(_fold_character, wide))):
        folded = _unspaced_run().sub(lambda run: f" {' '.join(pairs(run[0]))} ", folded.decode()).encode()
    humps = [text[hump.start() : hump.end(1)] for hump in _HUMP.finditer(text.translate(_CASES))]
    return b" ".join([folded, *humps])


def is_hump(text: str, at: int) -> bool:
    """Whether a later part of a camelCase name starts there."""
    return bool(_HUMP.match(text[at - 1 : at + 3].encode("ascii", "replace").translate(_CASES), 1))


def pairs(run: str) -> list[str]:
    """Each character with the next one, and the last alone, so that any piece of the run can be found."""
    return [run[at : at + 2] for at in range(len(run))]


def split(text: str) -> list[str]:
    """The words of a query. A run of an unspaced script counts as one."""
    folded = text_of(unicodedata.normalize("NFC", text).encode(errors="replace")).folded
    return (folded if folded.isascii() else _unspaced_run().sub(r" \g<0> ", folded)).split()


@cache
def is_unspaced(char: str) -> bool:
    return any(low <= ord(char) <= high for low, high in _UNSPACED)


@cache
def _unspaced_run() -> re.Pattern[str]:
    return re.compile("[" + "".join(f"{chr(low)}-{chr(high)}" for low, high in _UNSPACED) + "]+")


def _fold(text: bytes, wide: set[str]) -> bytes:
    """Lower case without accents, and a space for all that is no part of a word."""
    if all(_fold_character(char) == " " for char in wide):
        return text.translate(*_FOLD_TO_ASCII)
    folded = text.translate(_FOLD_ASCII)
    changes = {char: new for char in wide if (new := _fold_character(char)) != char}
    if not changes:
        return folded
    decoded = folded.decode()
    if len(changes) > 40:  # Up to here, a pass for each is faster than str.translate.
        return decoded.translate(str.maketrans(changes)).encode()
    for char, new in changes.items():
        decoded = decoded.replace(char, new)
    return decoded.encode()


def _wide_characters(text: bytes) -> set[str]:
    return set() if text.isascii() else set(text.translate(None, _ASCII).decode())


@cache
def _fold_character(char: str) -> str:
    if is_unspaced(char):
        return char
    if unicodedata.category(char)[0] not in "LNM" or "\ufe00" <= char <= "\ufe0f":
        return " "
    base = unicodedata.normalize("NFKD", char)[0]
    # Past Cyrillic, a mark makes another letter and not an accented one.
    plain = base if base.isalnum() and (base < "\u0530" or is_unspaced(base)) else char
    return plain.casefold() if len(plain.casefold()) == 1 else plain.lower()[0]
