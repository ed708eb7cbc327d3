"""Making any text safe to show, and fitting it to a number of screen cells."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

# Terminal escapes, and the marks that reorder text or join emoji, whose width no two screens agree on.
_DROPPED = (
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    "|[\r\u200d\u202a-\u202e\u2066-\u2069\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff]"
)
_CONTROL = "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"
_BEYOND_LATIN = re.compile("[^\0-\xac\xae-\u02ff\u2010-\u2027]")  # And its dashes, quotes and ellipsis.


def clean(text: str) -> str:
    """Keeps line feeds and tabs, and nothing else that a buffer or a terminal would act on."""
    if text.isprintable() and _is_narrow(text):
        return text
    return re.sub(_CONTROL, " ", re.sub(_DROPPED, "", text))


def one_line(text: str) -> str:
    return " ".join(clean(text[:2000]).split())


def width(text: str) -> int:
    return len(text) if _is_narrow(text) else sum(map(_cells, text))


def clip(text: str, cells: int) -> str:
    """At most so wide, with an ellipsis for what was cut."""
    if width(text) <= cells:
        return text
    return text[: _fitting(text, cells - 1)].rstrip() + "…" if cells > 0 else ""


def clip_left(text: str, cells: int) -> str:
    return clip(text[::-1], cells)[::-1]


def pad(text: str, cells: int) -> str:
    """Exactly so wide."""
    text = clip(text, cells)
    return text + " " * (cells - width(text))


def wrap(text: str, cells: int) -> list[str]:
    lines = []
    for line in clean(text).expandtabs(4).split("\n"):
        while (end := max(_fitting(line, cells), 1)) < len(line):
            end = line.rfind(" ", 1, end + 1) + 1 or end
            lines.append(line[:end].rstrip())
            line = line[end:]
        lines.append(line)
    return lines


def age(seconds: float) -> str:
    for unit, length in (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return f"{max(int(seconds), 0)}s"


def short_ids(ids: list[str]) -> dict[str, str]:
    """The first 8 characters of each id, or as many more as tell it from the others."""
    lengths = dict.fromkeys(ids, 8)
    ordered = sorted(lengths)
    for one, other in pairwise(ordered):
        if one[:8] == other[:8]:
            shared = next(
                (at for at, pair in enumerate(zip(one, other, strict=False)) if len(set(pair)) > 1), len(one)
            )
            lengths[one], lengths[other] = max(lengths[one], shared + 1), shared + 1
    return {id: id[:length] for id, length in lengths.items()}


def _fitting(text: str, cells: int) -> int:
    """How many characters fit."""
    if _is_narrow(text):
        return min(cells, len(text))
    for count, char in enumerate(text):
        cells -= _cells(char)
        if cells < 0:
            return count
    return len(text)


def _is_narrow(text: str) -> bool:
    """A quick test that holds for most text: each character takes one cell."""
    return text.isascii() or not _BEYOND_LATIN.search(text)


@cache
def _cells(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Mc", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
